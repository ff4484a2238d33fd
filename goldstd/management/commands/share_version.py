from argparse import ArgumentParser
from typing import Any

from goldstd.core.addresses import address_warning
from goldstd.core.errors import Refusal
from goldstd.core.options import filled
from goldstd.management.base import GoldstdCommand
from goldstd.publish.releases import jobs
from goldstd.publish.releases.details import NewLink, add_release_flags, details_in
from goldstd.publish.releases.jobs import start_sharing
from goldstd.publish.versions import find_version
from goldstd.web.access import find_study


class Command(GoldstdCommand):
    help = "Print a link by which someone with no account can read a frozen version's release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_mutually_exclusive_group().add_argument
        add("--for", dest="whom", default="", help="a name for the link, which only you see")
        add("--list", action="store_true", help="print the version's links, and make none")
        add("--revoke", metavar="LINK", help="revoke the link with this address")
        add_release_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        version = find_version(find_study(options["study"]), options["name"])
        made = version.share_links.order_by("pk")
        if options["list"]:
            for link in made:
                self.stdout.write(f"{link.address} {link.name}".strip())
        elif options["revoke"] is not None:
            if not (named := [link for link in made if link.code in options["revoke"]]):
                raise Refusal("This version has no such link. --list prints those that it has.")
            jobs.revoke(named[0])
            self.stdout.write("The link is revoked.")
        else:
            whom = filled(NewLink, {"name": options["whom"]}).name
            link, job = start_sharing(version, details_in(options), whom)
            self.wait_for(job)
            self.tell(address_warning())
            self.stdout.write(link.address)
