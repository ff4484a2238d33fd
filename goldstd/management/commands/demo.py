from goldstd.management.commands import serve
from goldstd.models import Link, Task
from goldstd.recruit.links import default_link, join_url
from goldstd.studies.demo.studies import build_demo


class Command(serve.Command):
    help = "Build the sample studies, then serve them."

    def prepare(self, *, has_workers: bool) -> None:
        study = build_demo(lambda job: self.wait_for(job, own_workers=0 if has_workers else 1))
        for task in Task:
            link = default_link(study, task, Link.Kind.OPEN)
            self.stdout.write(f"Try the {task.value} task at {join_url(link)}")
