import bz2
import gzip
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from annotator.cache import built_once
from annotator.knowledge import Knowledge, KnowledgeError, build_knowledge, postings
from annotator.knowledge.build import _prose
from annotator.knowledge.postings import Postings, PostingsWriter
from tests.annotator.small_knowledge import ARTICLES, json_lines
from tests.outside import shared

LINES = json_lines(ARTICLES).encode()
DUMP = b"""<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">
<page><title>Dog</title><ns>0</ns>
  <revision><text>vandal</text></revision>
  <revision><text>{{Infobox|template}} A '''[[Canis|poodle]]'''&lt;ref&gt;footnote&lt;/ref&gt;
[[File:a.jpg|thumb|picture]] [[Category:Pets]]</text></revision></page>
<page><title>Hound</title><ns>0</ns><redirect title="Dog"/>
  <revision><text>#REDIRECT [[Dog]]</text></revision></page>
<page><title>Talk:Dog</title><ns>1</ns><revision><text>quarrel</text></revision></page>
</mediawiki>"""


def build(folder, name, content, **options):
    (folder / name).write_bytes(content)
    build_knowledge(folder / name, folder / f"{name}-base", **options)
    return Knowledge(folder / f"{name}-base")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl.gz", gzip.compress(LINES)),
        ("a.JSONL.bz2", bz2.compress(LINES)),
        ("windows.jsonl", b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n")),
    ],
    ids=["gzip", "bzip2", "windows"],
)
def test_the_same_articles_give_the_same_fingerprint(tmp_path, name, content):
    plain = build(tmp_path, "plain.jsonl", LINES).fingerprint
    assert build(tmp_path, name, content).fingerprint == plain
    assert build(tmp_path, "other.jsonl", LINES.replace(b"foal", b"colt")).fingerprint != plain


def test_a_dump_gives_only_the_prose_of_current_articles(tmp_path):
    in_two_streams = bz2.compress(DUMP[:200]) + bz2.compress(DUMP[200:])
    dump = build(tmp_path, "pages-articles1.xml-p1p9.bz2", in_two_streams)
    prose = build(tmp_path, "a.jsonl", b'{"title": "Dog", "text": "A poodle"}')
    assert dump.fingerprint == prose.fingerprint


def test_nested_footnotes_tables_and_pictures_stay_out_of_a_dumps_text():
    markup = (
        "== Breeds<ref>heading note</ref> ==\n<blockquote>A [[poodle|toy<ref>link note</ref>]] dog"
        "<ref>quoted note</ref>[[File:a.jpg|picture]]</blockquote><div>\n{|\n|cell\n|}\n</div>"
    )
    assert _prose(markup).split() == ["Breeds", "A", "toy", "dog"]


def test_a_real_dump_builds(tmp_path):
    build_knowledge(shared("data/knowledge/enwiki-sample.xml.bz2"), tmp_path / "base")
    cosines = Knowledge(tmp_path / "base").relatedness(["apollo"], ["moon", "algae"])
    assert cosines[0, 0] > cosines[0, 1]


def test_progress_reaches_the_end_of_every_stage(tmp_path):
    last = {}
    build(tmp_path, "a.jsonl", LINES, progress=lambda stage, *state: last.update({stage: state}))
    assert last["Reading articles"] == (len(LINES), len(LINES))
    assert all(done == total for done, total in last.values())


BAD_FILES = [
    ("a.jsonl", b"", "holds no article"),
    ("a.jsonl", b'{"text": "..."}', "holds no article"),
    ("a.jsonl", LINES[:-5], "line 8: not JSON"),
    ("a.jsonl", LINES + b'{"body": "dog"}', 'line 9: no "text"'),
    ("a.jsonl", b'[{"text": "dog"}]', 'line 1: no "text"'),
    ("a.jsonl", '{"text": "café"}'.encode("cp1252"), "line 1: not UTF-8"),
    ("a.jsonl", b" " * 1001, "line 1: longer than"),
    ("a.jsonl.gz", gzip.compress(LINES)[:-12], "cut short"),
    ("a.jsonl.gz", LINES, "cannot be read"),
    ("a.xml.bz2", bz2.compress(DUMP)[:-12], "cut short"),
    ("a.xml", DUMP[:-30], "cut short"),
    ("a.xml", b"", "not XML"),
    ("a.xml", b"<html></html>", "not a Wikipedia dump"),
    ("a.pdf", b"%PDF", "cannot tell what this is"),
    ("a.tsv", b"word\tdocuments\n", "lists no words"),
    ("a.tsv", b"dog\t3\ncat\tmany\n", "line 2: no count"),
    ("a.tsv", "dog\t3".encode("utf-16"), "not UTF-8"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD_FILES, ids=[bad[2] for bad in BAD_FILES])
def test_bad_input_is_named_and_leaves_nothing(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr("annotator.knowledge.build.LONGEST_LINE", 1000)
    with pytest.raises(KnowledgeError, match=f"{name}.*{cause}"):
        build(tmp_path, name, content)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(KnowledgeError, match=r"no file at .*nowhere\.jsonl"):
        build_knowledge(tmp_path / "nowhere.jsonl", tmp_path / "base")


def test_a_base_is_never_overwritten(tmp_path):
    fingerprint = build(tmp_path, "a.jsonl", LINES).fingerprint
    with pytest.raises(KnowledgeError, match="already exists"):
        build(tmp_path, "a.jsonl", b'{"text": "goat"}')
    assert Knowledge(tmp_path / "a.jsonl-base").fingerprint == fingerprint


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("index.json", json.dumps({"format": "0.1"}), "has format 0.1"),
        ("index.json", "{", "damaged"),
        ("concepts.weights", "", "missing or incomplete"),
    ],
)
def test_an_old_or_damaged_base_is_refused(tmp_path, name, content, cause):
    (tmp_path / "a.jsonl").write_bytes(LINES)
    build_knowledge(tmp_path / "a.jsonl", tmp_path / "base")
    (tmp_path / "base" / name).write_text(content)
    with pytest.raises(KnowledgeError, match=cause):
        Knowledge(tmp_path / "base")


@pytest.mark.parametrize("best", [None, 5])
def test_spilling_to_disk_gives_what_sorting_in_memory_would(tmp_path, monkeypatch, best):
    monkeypatch.setattr(postings, "RECORDS_IN_MEMORY", 40)
    draw = random.Random(0)
    everywhere, *terms = [draw.getrandbits(64) for _ in range(60)]
    documents = [
        {term: draw.randint(1, 4) for term in (everywhere, *draw.sample(terms, 6))}
        for _ in range(100)
    ]
    writer = PostingsWriter(tmp_path / "index", best=best)
    for document in documents:
        writer.add(document)
    list(writer.finish())

    index = Postings(tmp_path / "index")
    for term in (everywhere, *terms):
        having = [(-doc[term], number) for number, doc in enumerate(documents) if term in doc]
        kept = sorted(number for _, number in sorted(having)[:best])
        assert index.documents(term).tolist() == kept
        assert index.weights(term).tolist() == [documents[number][term] for number in kept]
    assert not list(tmp_path.glob("*.spill*"))


def test_a_cache_folder_is_built_once_and_seen_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("GOLDSTD_CACHE", str(tmp_path))
    (tmp_path / ".table.draft").mkdir()
    (tmp_path / ".table.draft" / "left by a killed build").touch()
    builds = []

    def slowly(folder):
        builds.append(folder)
        time.sleep(0.1)
        (folder / "done").touch()

    def contents(_):
        return [path.name for path in built_once("table", slowly).iterdir()]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(contents, range(4))) == [["done"]] * 4
    assert len(builds) == 1
