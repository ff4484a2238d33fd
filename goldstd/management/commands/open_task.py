from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.models import Link, Task
from goldstd.recruit.links import default_link, join_url, language_warning
from goldstd.recruit.planning import plan
from goldstd.recruit.tasks import open_task


class Command(GoldstdCommand):
    help = "Open a task to participants. The last line printed is the link to hand out."

    def run(
        self,
        study: str,
        *,
        task: str = option(choices=Task.values, positional=True),
        kind: str = option(
            "generic",
            "generic: an id in, a code out; open: volunteers, with no id.",
            key="link",
            choices=["generic", "prolific", "open", *Link.Platform.values],
        ),
        images: int | None = option(None, "Images a person; else no set number.", metavar="N"),
        sample: int | None = option(None, "For context: so many random images.", metavar="N"),
        id_parameter: str = option("", "Where a platform puts the id.", metavar="NAME"),
        return_url: str = option("", "Where people go at the end; {id} and {code} are filled in."),
    ) -> None:
        found = self.settled_study(study)
        terms = {"id_parameter": id_parameter, "return_url": return_url}
        if kind in Link.Platform.values:
            kind, terms["platform"] = Link.Kind.GENERIC, kind
        self.tell(language_warning(found))
        link = default_link(found, task, kind, images, **terms)
        if summary := self.wait_for(open_task(found, task, sample)).get("summary"):
            self.stderr.write(summary)
        if link.state == Link.State.PAUSED:
            self.stderr.write("This link is paused. Resume it on the study's Collect page.")
        if link.images_per_person:
            self.stdout.write(f"Places needed: {plan(found, task, link.images_per_person).places}")
        if link.kind == Link.Kind.PROLIFIC:
            self.stdout.write(f"Completion code: {link.completion_code}")
            self.stdout.write(f"Code for no consent: {link.no_consent_code}")
        self.stdout.write(join_url(link))
