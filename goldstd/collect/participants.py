"""People: when two ids are one person, joining a study, and leaving it (rule 2)."""

import secrets
import unicodedata

from django.utils.crypto import salted_hmac

from goldstd.collect.assignments import let_go, settle
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.models import Participant, Study, WithdrawalRequest


def tidy_id(given: str) -> str:
    """Without what copying and pasting adds: spaces around it, and invisible characters."""
    composed = unicodedata.normalize("NFC", given)
    return " ".join("".join(c for c in composed if unicodedata.category(c) != "Cf").split())


def folded_id(given: str) -> str:
    """The same for all the ways of writing one id."""
    return tidy_id(given).casefold()


def _remember_erased(person: Participant) -> None:
    """So that an import does not bring them back.

    What is kept is a keyed hash. Its key is the installation's secret, which is in neither the
    database nor a bundle, so these cannot be used to check a guess at the id.
    """
    study = person.study
    has_id = person.platform_id != person.pseudonym  # A restored person has none.
    study.erasures.create(
        id_hash=_hashed(study, tidy_id(person.platform_id)),
        pseudonym_hash=_hashed(study, person.pseudonym),
        key_check=_hashed(study, "") if has_id else "",
    )
    for stand_in in person.undone.all():  # An export names their undone answers by these.
        hashed = _hashed(study, stand_in.pseudonym)
        study.erasures.create(id_hash=hashed, pseudonym_hash=hashed, key_check=_hashed(study, ""))


class Erased:
    """`name in erased`, for an id or a pseudonym."""

    def __init__(self, study: Study) -> None:
        self._study = study
        rows = list(study.erasures.all())
        self._hashes = {each for row in rows for each in (row.id_hash, row.pseudonym_hash)}
        self.unknown = sum(row.key_check != _hashed(study, "") for row in rows)
        """How many cannot be known by their id here."""

    def __contains__(self, name: str) -> bool:
        # A stored hash may be of an imported id as it was written.
        forms = {name, tidy_id(name)} if self._hashes else ()
        return any(_hashed(self._study, form) in self._hashes for form in forms)


def _hashed(study: Study, name: str) -> str:
    # When it was made tells a study from the others, and stays the same in a restored copy.
    salt = f"goldstd erasure {study.created.timestamp()}"
    return salted_hmac(salt, name.casefold(), algorithm="sha256").hexdigest()


def participant_for(study: Study, platform_id: str) -> Participant:
    """The one person with this id in the study, created on first sight."""
    with study_transaction(study.pk, changes_results=False):
        known = study.participants.filter(platform_id=platform_id).first()
        return known or study.participants.create(
            platform_id=platform_id, pseudonym=_new_pseudonym(study)
        )


def stand_in_for(person: Participant) -> Participant:
    """A new row, which is no further person, to hold their answers from an undone import."""
    name = _new_pseudonym(person.study)
    return person.undone.create(study=person.study, platform_id=name, pseudonym=name, excluded=True)


def _new_pseudonym(study: Study) -> str:
    # Drawn at random: one derived from the id could be traced back, and a serial number could
    # pass from an erased person to the next.
    while True:
        pseudonym = f"P-{secrets.token_hex(3)}"
        if not study.participants.filter(pseudonym=pseudonym).exists():
            return pseudonym


def exclude(participant: Participant) -> None:
    """Stop counting their answers. Surplus answers move up, and the other seats reopen."""
    _mark(participant, excluded=True)


def withdraw(participant: Participant) -> None:
    """Exclude someone for good, at their own wish."""
    _mark(participant, excluded=True, withdrawn=True)


def restore(participant: Participant) -> None:
    """Count their answers again, in their original places, and turn down a request to withdraw."""
    participant.refresh_from_db()
    if participant.withdrawn:
        raise Refusal(f"{participant} withdrew from the study, so their answers cannot be used.")
    if participant.undone_for:
        raise Refusal(
            f"{participant} holds the answers of {participant.undone_for} from an import that was "
            "undone. Restore that import on the import page."
        )
    _mark(participant, excluded=False)


def erase(participant: Participant) -> None:
    """Delete a person with all that they sent. Nothing else ever deletes an answer."""
    with study_transaction(participant.study_id):
        let_go(participant)
        ballot_ids = list(participant.answers.values_list("ballot", flat=True))
        _remember_erased(participant)
        participant.delete()
        settle(ballot_ids)


def _mark(participant: Participant, **flags: bool) -> None:
    with study_transaction(participant.study_id):
        Participant.objects.filter(pk=participant.pk).update(**flags)
        participant.refresh_from_db()
        if participant.withdrawn or not participant.excluded:
            WithdrawalRequest.objects.filter(participant=participant).delete()
        if participant.excluded:
            let_go(participant)
        settle(participant.answers.values_list("ballot", flat=True))
