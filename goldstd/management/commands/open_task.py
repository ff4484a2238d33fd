from argparse import ArgumentParser
from typing import Any

from goldstd.management.base import GoldstdCommand
from goldstd.models import Link, Task
from goldstd.recruit.links import default_link, join_url
from goldstd.recruit.planning import plan
from goldstd.recruit.tasks import open_task


class Command(GoldstdCommand):
    help = "Open a task to participants. The last line printed is the link to hand out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("task", choices=Task.values)
        parser.add_argument(
            "--link",
            choices=["generic", "prolific", "open", *Link.Platform.values],
            default=Link.Kind.GENERIC.value,
            help="generic (the default): an id in, a code out; open: volunteers, with no id",
        )
        parser.add_argument(
            "--images", type=int, metavar="N", help="images a person (default: no set number)"
        )
        parser.add_argument(
            "--id-parameter", default="", metavar="NAME", help="where a platform puts the id"
        )
        parser.add_argument(
            "--return-url",
            default="",
            metavar="URL",
            help="where people go with their code; {id} and {code} are filled",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        study, task = self.settled_study(options["study"]), options["task"]
        kind, terms = options["link"], {n: options[n] for n in ("id_parameter", "return_url")}
        if kind in Link.Platform.values:
            kind, terms["platform"] = Link.Kind.GENERIC, kind
        link = default_link(study, task, kind, options["images"], **terms)
        if summary := self.wait_for(open_task(study, task)).get("summary"):
            self.stderr.write(summary)
        if link.state == Link.State.PAUSED:
            self.stderr.write("This link is paused. Resume it on the study's Collect page.")
        if link.images_per_person:
            self.stdout.write(f"Places needed: {plan(study, task, link.images_per_person).places}")
        if link.kind == Link.Kind.PROLIFIC:
            self.stdout.write(f"Completion code: {link.completion_code}")
            self.stdout.write(f"Code for no consent: {link.no_consent_code}")
        self.stdout.write(join_url(link))
