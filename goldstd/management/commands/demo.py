from goldstd.management.commands import serve
from goldstd.models import Link, Task
from goldstd.recruit.links import default_link, join_url
from goldstd.studies.demo.studies import build_demo


class Command(serve.Command):
    help = "Build the sample studies, then serve them."

    def prepare(self) -> list[str]:
        study = build_demo(self.wait_for)
        links = {task.value: default_link(study, task, Link.Kind.OPEN) for task in Task}
        return [f"Try the {task} task at {join_url(link)}" for task, link in links.items()]
