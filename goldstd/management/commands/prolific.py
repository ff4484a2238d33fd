import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from goldstd.core.errors import Refusal
from goldstd.core.options import add_flags, filled
from goldstd.core.wording import counted
from goldstd.management.base import GoldstdCommand
from goldstd.models import Link, PaymentList, Study, Task
from goldstd.recruit import payments
from goldstd.recruit.links import default_link
from goldstd.recruit.prolific import approvals, places, statuses
from goldstd.recruit.prolific.client import check_token
from goldstd.recruit.prolific.returns import prolific_token, sync_if_able

Options = dict[str, Any]


class Command(GoldstdCommand):
    help = "Recruit and pay through Prolific's API, with the token in PROLIFIC_TOKEN."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, about: str) -> ArgumentParser:
            added = actions.add_parser(name, help=about, description=about)
            added.add_argument("study")
            if name != "draft":
                added.add_argument("--link", type=int, metavar="ID", help="only this link")
            return added

        draft = action("draft", "make a link and an unpublished study on Prolific")
        draft.add_argument("task", choices=Task.values)
        draft.add_argument("--images", type=int, required=True, metavar="N", help="for one person")
        add_flags(draft, places.DraftTerms)
        draft.add_argument("--comprehension-check", action="store_true")
        draft.add_argument("--attention-checks", type=int, default=0, metavar="N")

        sync = action("sync", "read every submission's status; it pays nothing")
        source = sync.add_mutually_exclusive_group().add_argument
        source("--export", type=Path, metavar="FILE", help="Prolific's; needs no token")
        source("--prolific-study", metavar="ID", help="one that is not found otherwise")
        sync.add_argument("--places", type=int, metavar="N", help="of the export's study, in total")

        add = action("add-places", "buy the places that are still needed")
        approve = action("approve", "pay those who earned the completion code")
        again = "resend approvals that Prolific has not confirmed"
        approve.add_argument("--again", action="store_true", help=again)
        for spending in (add, approve):
            spending.add_argument("--yes", action="store_true", help="do not ask first")

        timed_out = action("partial-pay", "print what is owed to those who ran out of time")
        add_flags(timed_out, payments.PartialPayList, without=["part"])
        bonuses = action("bonuses", "print the bonuses that are still owed")
        add_flags(bonuses, payments.BonusList, without=["part"])
        paid = action("paid", "show the lists that were printed or downloaded, or mark one as paid")
        paid.add_argument("list", type=int, nargs="?", help="its number")
        paid.add_argument("--undo", action="store_true", help="it was marked by mistake")

    def handle(self, *args: Any, **options: Any) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        act = getattr(self, "_" + options["action"].replace("-", "_"))
        act(self.settled_study(options["study"]), given)

    def _draft(self, study: Study, given: Options) -> None:
        terms = filled(places.DraftTerms, given)
        check_token()
        checks = {name: given[name] for name in ("comprehension_check", "attention_checks")}
        link = default_link(study, given["task"], Link.Kind.PROLIFIC, given["images"], **checks)
        address, summary, warnings = places.draft(link, terms)
        self.tell(*warnings)
        self.stdout.write(f"{summary} Check it and publish it at\n{address}")

    def _sync(self, study: Study, given: Options) -> None:
        links = _links(study, given)
        if "places" in given and ("export" not in given or not 0 < given["places"] < 2**31):
            raise Refusal("--places goes with --export, and is the study's number of places.")
        if path := given.get("export"):
            with path.open("rb") as file:
                links = [statuses.read_export(links, file, path.name, given.get("places"))]
        else:
            statuses.sync(study, [given["prolific_study"]] if "prolific_study" in given else [])
        for link in links:
            self._report(link)

    def _report(self, link: Link) -> None:
        now = approvals.overview(link)
        lines = [f"{_name(link)}: {now.summary}", f"Places still needed: {now.places_needed:,}"]
        for label, owed in [("To approve", now.owed), ("Approved, unconfirmed", now.unconfirmed)]:
            if owed.submissions:
                lines.append(f"{label}: {len(owed.submissions):,}, for {owed.price}")
        if timed_out := payments.owed_partial_pay(payments.accounts(link)):
            lines.append(f"Owed partial pay: {len(timed_out):,}")
        lines += [f"To decide on Prolific: {n:,} who {why}" for why, n in now.to_decide.items()]
        self.stdout.write("\n  ".join(lines))
        self.tell(*now.warnings)

    def _add_places(self, study: Study, given: Options) -> None:
        links = _links(study, given)
        statuses.sync(study)
        for link in reversed(links):  # Of two links into one task, the newer gets the places.
            if not (offer := places.offer(link)):
                needed = approvals.overview(link).places_needed
                why = "no open study there can take more" if needed else "none is needed"
                self.stdout.write(f"{_name(link)}: no place was added, as {why}.")
                continue
            _confirm(f"{_name(link)}: buy {counted(offer.more, 'place')} for {offer.price}?", given)
            self.stdout.write(places.add_places(link, offer))

    def _approve(self, study: Study, given: Options) -> None:
        links, again = _links(study, given), given["again"]
        statuses.sync(study)
        for link in links:
            if not (owed := approvals.owed(payments.accounts(link), again=again)).submissions:
                self.stderr.write(f"{_name(link)}: there is nothing to approve.")
                self._report(link)
                continue
            people = counted(len(owed.submissions), "person", "people")
            _confirm(f"{_name(link)}: pay {owed.price} in rewards to {people}?", given)
            self.stdout.write(approvals.approve(link, owed, again=again))

    def _partial_pay(self, study: Study, given: Options) -> None:
        self._print_lists(study, given, filled(payments.PartialPayList, given))

    def _bonuses(self, study: Study, given: Options) -> None:
        self._print_lists(study, given, filled(payments.BonusList, given))

    def _print_lists(self, study: Study, given: Options, terms: payments.ListTerms) -> None:
        links = _links(study, given)
        sync_if_able(study)
        for link in links:
            people = payments.accounts(link, terms.prolific_study)
            lines = payments.hand_over(link, terms.kind, terms.lines(people))
            self.stdout.write(lines, ending="")
            for each in people:
                if why := payments.why_apart(each):
                    self.tell(f"Set apart: {each.enrolment.participant.platform_id}, who {why}.")
            self.tell(payments.unknown_payments(people))
            if lines and not prolific_token():
                self.stderr.write("Once you have paid this list, mark it with `prolific paid`.")

    def _paid(self, study: Study, given: Options) -> None:
        lists = PaymentList.objects.filter(link__in=_links(study, given)).order_by("pk")
        if "list" in given and not lists.filter(pk=given["list"]).update(paid=not given["undo"]):
            raise Refusal(f"The study has no list {given['list']}.")
        for each in lists:
            total = f", {each.total} in all" if each.total else ""
            self.stdout.write(
                f"{each}, of {each.downloaded:%Y-%m-%d %H:%M} UTC: "
                f"{counted(each.people, 'person', 'people')}{total}, "
                + ("marked as paid" if each.paid else "not marked")
            )


def _links(study: Study, given: Options) -> list[Link]:
    links = study.links.filter(kind=Link.Kind.PROLIFIC).order_by("pk")
    if chosen := [link for link in links if given.get("link") in (None, link.pk)]:
        return chosen
    number = f" {given['link']}" if "link" in given else ""
    raise Refusal(f"The study has no Prolific link{number}. `prolific draft` makes one.")


def _name(link: Link) -> str:
    return f"Link {link.pk} ({link.task})"


def _confirm(question: str, given: Options) -> None:
    if given["yes"]:
        return
    if not sys.stdin.isatty():
        raise Refusal(f"{question} Nothing was sent. Add --yes to do it.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Refusal("Nothing was sent.")
