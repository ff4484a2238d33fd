"""Who the people in a file of answers are. Where their ids cannot tell, the researcher is asked."""

import re
from collections.abc import Sequence

from django.db.models import F

from goldstd.collect.imported import not_undone
from goldstd.collect.imports.tables import FileAnswer
from goldstd.collect.participants import Erased, exclude, folded_id, participant_for, tidy_id
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.files.findings import Findings
from goldstd.models import Participant, Study

NEW_PEOPLE_ADVICE = "If they are all new to the study, import it again and say so."
SERVER_ADVICE = "Import it again with the server's number: 1 for the first, 2 for another."
_PSEUDONYM = re.compile(r"P-[0-9a-f]{6}")


class People:
    """A study's people, by id or pseudonym. Those who are stored apart stay apart."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.known: dict[str, Participant] = {}
        self._spellings: dict[str, str] = {}
        for person in study.participants.order_by("pk"):
            for name in (person.platform_id, person.pseudonym):
                self.known.setdefault(name, person)
                self._spellings.setdefault(folded_id(name), person.platform_id)

    def id_of(self, name: str) -> str:
        """As it is stored, or else as the file first gave it."""
        if person := self.known.get(name) or self.known.get(tidy_id(name)):
            return person.platform_id
        return self._spellings.setdefault(folded_id(name), tidy_id(name))

    def person(self, name: str, *, excluded: bool) -> Participant:
        """Found, or else created. The file can exclude only a newcomer."""
        if name not in self.known:
            self.known[name] = person = participant_for(self._study, name)
            if _PSEUDONYM.fullmatch(name):  # So that both studies' exports call them the same.
                person.pseudonym = name
                person.save(update_fields=["pseudonym"])
            if excluded:
                exclude(person)
        return self.known[name]


def check_newcomers(study: Study, newcomers: Sequence[FileAnswer], name: str) -> None:
    """Refuse people who may be in the study already, or have left it, under no id that we know."""
    named = {a.participant for a in newcomers if not _PSEUDONYM.fullmatch(a.participant)}
    theirs = {(a.item_id, a.task) for a in newcomers if a.participant in named}
    without_id = study.participants.filter(platform_id=F("pseudonym"), undone_for=None)
    answered = not_undone(study).filter(participant__in=without_id)
    if named and (
        Erased(study).unknown
        or without_id.filter(withdrawn=True).exists()
        or not theirs.isdisjoint(answered.values_list("ballot__item", "ballot__task"))
    ):
        raise Refusal(
            f"Nothing was imported. {name} has {counted(len(named), 'person', 'people')} with an "
            "unknown id, and this study lacks the ids of some who answered, withdrew or were "
            "erased, as after restoring a bundle. So the same person could count twice, or count "
            f"again. {NEW_PEOPLE_ADVICE}"
        )


def check_one_server(study: Study, answers: Sequence[FileAnswer], findings: Findings) -> None:
    """Every Label Studio server numbers its users from 1, and no export names its server."""
    earlier = not_undone(study).filter(participant__platform_id__regex="^label-studio-[0-9]+$")
    columns = ("participant__platform_id", "ballot__item", "keywords")
    in_task = earlier.filter(ballot__task=answers[0].task).values_list(*columns)
    stored = {(person, item, tuple(words)) for person, item, words in in_task}
    # A later export of a project holds all that an earlier one did.
    if stored - {(a.participant, a.item_id, tuple(a.keywords)) for a in answers}:
        raise Refusal(
            f"Nothing was imported. This study has Label Studio answers that are not in "
            f"{findings.name}, which may be from another server, where the same user numbers are "
            f"other people. {SERVER_ADVICE}"
        )
    if not stored and earlier.exists():
        findings.note(
            "These users were taken to be those of the other task's Label Studio server. If they "
            "are not, undo this import and repeat it with 2 as the server's number."
        )
