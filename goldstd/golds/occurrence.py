"""Whether a keyword occurs in a study at all, so that an edit of a typing slip is not a success."""

from collections.abc import Iterable, Iterator

from django.db.models import Q

from annotator.text import normalise
from goldstd.golds.edits import edits_of
from goldstd.golds.tasks import count_golds
from goldstd.golds.voting import counted_as
from goldstd.jobs.derived import last_build
from goldstd.models import Answer, Output, Study, TextGold
from goldstd.storable import made_storable


def found_nowhere(study: Study, typed: Iterable[str]) -> set[str]:
    """The normal forms of those that are in no answer, caption, alt text or system's list."""
    edits = edits_of(study)
    missing = {normalise(made_storable(word)) for word in typed} - {"", *edits, *edits.values()}
    if counted := last_build(study, count_golds):
        missing -= {row[0] for row in counted.data["keywords"]}
    # Only a word that was typed, and is not in the list of keywords, costs a pass over the study.
    lists = _word_lists(study)
    while missing and (words := next(lists, None)) is not None:
        missing.difference_update(words)
    untagged = study.items.exclude(pk__in=TextGold.objects.values("item"))
    return {
        word
        for word in missing
        if not untagged.filter(Q(caption__icontains=word) | Q(alt__icontains=word)).exists()
    }


def _word_lists(study: Study) -> Iterator[Iterable[str]]:
    for caption, alt in TextGold.objects.filter(item__study=study).values_list("caption", "alt"):
        yield caption + alt
    for typed in Answer.objects.filter(ballot__study=study).values_list("keywords", flat=True):
        yield counted_as(typed, {})
    yield from Output.objects.filter(run__study=study).values_list("words", flat=True).iterator()
