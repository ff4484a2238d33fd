"""People joining a study, and leaving it (rule 2)."""

import secrets

from goldstd.collect.erasures import remember_erased
from goldstd.collect.seats import let_go, settle
from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import Participant, Study, WithdrawalRequest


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
        remember_erased(participant)
        participant.delete()
        settle(ballot_ids)


def leave_task(participant: Participant, task: str) -> None:
    """Free the seat of someone who is finished with a task, without waiting for their lease."""
    with study_transaction(participant.study_id, changes_results=False):
        let_go(participant, task)


def _mark(participant: Participant, **flags: bool) -> None:
    with study_transaction(participant.study_id):
        Participant.objects.filter(pk=participant.pk).update(**flags)
        participant.refresh_from_db()
        if participant.withdrawn or not participant.excluded:
            WithdrawalRequest.objects.filter(participant=participant).delete()
        if participant.excluded:
            let_go(participant)
        settle(participant.answers.values_list("ballot", flat=True))
