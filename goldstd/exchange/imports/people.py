"""The participants that a file names."""

import re

from goldstd.collect.participants import exclude, participant_for
from goldstd.models import Participant, Study

_PSEUDONYM = re.compile(r"P-[0-9a-f]{6}")


def person_named(study: Study, name: str, *, excluded: bool) -> Participant:
    """Found by pseudonym or id, or else created. Only a newcomer's standing comes from the file."""
    is_pseudonym = bool(_PSEUDONYM.fullmatch(name))
    if is_pseudonym and (known := study.participants.filter(pseudonym=name).first()):
        return known
    if known := study.participants.filter(platform_id=name).first():
        return known
    person = participant_for(study, name)
    if is_pseudonym:
        # So that the exports of both studies call them the same.
        person.pseudonym = name
        person.save(update_fields=["pseudonym"])
    if excluded:
        exclude(person)
    return person
