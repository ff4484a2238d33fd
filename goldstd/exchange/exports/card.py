"""The README of a folder export."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import write_text

_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$]")
_MOST_LICENCES = 50
SIMULATED = "**Simulated answers.** A program made this study's answers. No person gave them."
GOLDS = {
    "intuition": "the keywords that people gave, seeing only the image",
    "context": "the systems' words that people ticked beside the image",
    "caption": "the words of the caption",
    "alt": "the words of the alt text",
}


def write_card(source: Source, folder: Path, parts: Sequence[str], front_matter: str = "") -> None:
    """`parts` are paragraphs of Markdown about the format's files."""
    study = source.study
    licences = Counter(item.licence for item in source.items).items()
    commonest = sorted(licences, key=lambda row: (-row[1], row[0]))[:_MOST_LICENCES]
    edits = f"Keywords merged into another or struck out by the researcher: {len(source.edits):,}."
    paragraphs = [
        f"{front_matter}# {plain(study.title)}",
        SIMULATED if study.simulated else "",
        *parts,
        "## Gold rules",
        table(["gold", "made of", "rule"], ([g, GOLDS[g], source.rules[g]] for g in GOLDS)),
        f"People per image and task: {study.people_per_item}. {edits}",
        source.descriptions_notice,
        *source.warnings,
        "## Licences",
        "Each item keeps its own licence and credit, which are given with it. Check them before "
        "you share this.",
        table(["licence", "items"], ([name or "not stated", n] for name, n in commonest)),
    ]
    write_text(folder / "README.md", "\n\n".join(filter(None, paragraphs)) + "\n")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [columns, ["---"] * len(columns), *([plain(str(c)) for c in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plain(text: str) -> str:
    """Text that stays text in Markdown, on one line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
