"""Knowing an erased person again, so that an import does not bring them back.

What is kept is a keyed hash. Its key is the installation's secret, which is in neither the database
nor a bundle, so these cannot be used to check a guess at the id.
"""

from django.utils.crypto import salted_hmac

from goldstd.collect.ids import tidy_id
from goldstd.models import Participant, Study


def remember_erased(person: Participant) -> None:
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
