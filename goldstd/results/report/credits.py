"""Every pair of different words that lenient matching counted as one."""

from collections import defaultdict

from annotator.text._relations import equivalence
from evaluation.matching import matchings
from goldstd.results.report.analysis_types import Credit
from goldstd.results.report.marking import Marking


def credited(marking: Marking) -> list[Credit]:
    """At any k up to the largest, since curves and MAP rest on those too. Commonest first."""
    if not marking.matches:
        return []
    systems: dict[tuple[str, str], set[str]] = defaultdict(set)
    images: dict[tuple[str, str], set[str]] = defaultdict(set)
    for item in marking.evidence.items:
        for system in marking.labels.keys() & item.ranked.keys():
            words = marking.top(item, system, max(marking.choices.cutoffs))
            steps = matchings(words, item.gold, marking.matches)
            pairs = {pair for gained, holder in steps if gained for pair in holder.items()}
            for gold, word in pairs:
                if word != gold:
                    systems[word, gold].add(system)
                    images[word, gold].add(item.key)
    return [
        Credit(
            *pair,
            relation=equivalence(*pair) or "",
            systems=[system for system in marking.labels if system in systems[pair]],
            images=sorted(images[pair]),
        )
        for pair in sorted(images, key=lambda pair: (-len(images[pair]), pair))
    ]
