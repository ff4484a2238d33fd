from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from goldstd.core.addresses import address_warning, public_url
from goldstd.management.base import GoldstdCommand
from goldstd.site import server
from goldstd.site.supervisor import DEFAULT_WORKERS, workers
from goldstd.studies.accounts import first_sign_up_path


class Command(GoldstdCommand):
    help = "Serve the site, with Celery workers beside it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--port", type=int, default=8000)
        add("--host", default="127.0.0.1", help="the address to listen on")
        add("--processes", type=int, default=1, help="web processes")
        add("--workers", type=int, default=DEFAULT_WORKERS, help="Celery workers")
        add("--no-worker", action="store_true", help="leave jobs to `goldstd worker`")
        tunnel = "get a public address from cloudflared's quick tunnel, for as long as this runs"
        add("--share", action="store_true", help=tunnel)

    def handle(self, *args: Any, **options: Any) -> None:
        self.check()
        host, port = options["host"], options["port"]
        address = server.claimed_address(host, port, share=options["share"])
        with address, workers(0 if options["no_worker"] else options["workers"]):
            lines = [*self.prepare(), f"goldstd is at {settings.GOLDSTD_URL}/ (Ctrl-C stops it)"]
            if options["share"]:
                own = server.own_address(host, port)
                lines += [address_warning(), f"The tunnel takes 100 MB. Upload more at {own}/"]
            lines.append(f"Its data is in {settings.GOLDSTD_HOME}")
            if path := first_sign_up_path():
                lines.append(f"Create the first account, once, at {public_url(path)}")

            def announce() -> None:
                self.stdout.write("\n".join(lines))
                self.stdout.flush()

            server.serve(host, port, max(1, options["processes"]), announce)

    def prepare(self) -> list[str]:
        """Work to do before the site opens. Returns the lines to print once it has."""
        return []
