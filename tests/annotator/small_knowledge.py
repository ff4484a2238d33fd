"""A knowledge base small enough to work with by hand.

Every article has two words, once each, so all weights are equal and the ESA cosine of two words
is Cij / sqrt(Ci · Cj).
"""

import json

from annotator.knowledge import Knowledge, build_knowledge

ARTICLES = [
    *("dog poodle", "dog cat", "dogs and cats", "dog leash"),
    *("bank loan", "loan debt"),
    *("horse pony", "pony foal"),
]
DOCUMENT_COUNTS = {"the": 1000, "dog": 100, "dogs": 50, "cat": 100, "bank": 500, "poodle": 10}


def json_lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


def small_knowledge(folder, texts=ARTICLES):
    (folder / "articles.jsonl").write_text(json_lines(texts))
    (folder / "counts.tsv").write_text("".join(f"{w}\t{n}\n" for w, n in DOCUMENT_COUNTS.items()))
    build_knowledge(folder / "articles.jsonl", folder / "base", frequencies=folder / "counts.tsv")
    return Knowledge(folder / "base")
