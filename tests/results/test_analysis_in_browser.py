"""Following a weak score down to an image, on real pages."""

import json
import shutil
from collections import Counter, defaultdict

from playwright.sync_api import expect

from annotator.knowledge import load_knowledge
from annotator.systems import get_system
from annotator.systems.base import Setup
from benchmarks.manifest import examples, read_manifest
from tests.accessibility import faults_of
from tests.outside import shared

LONG = {"timeout": 180_000}


def with_books(source, folder):
    rows = [json.loads(line) for line in source.read_text().splitlines()]
    (folder / "images").mkdir()
    for row in rows:
        shutil.copy(source.parent / row["image"], folder / row["image"])
    lines = [json.dumps(row | {"book": row["id"].split("-")[0]}) for row in rows]
    (folder / "items.jsonl").write_text("\n".join(lines))
    return folder / "items.jsonl"


def recount(manifest):
    """Lex's F at 10 against alt, and its misses, by book: with none of the app's code."""
    lex, setup, books = get_system("lex"), Setup(load_knowledge()), defaultdict(list)
    for item in read_manifest(manifest):
        for example in examples([item], "test", "alt"):
            top = set(lex.rank(example.document, setup).words[:10])
            books[item.id.split("-")[0]].append((top, example.keywords))
    f = {
        book: 2 * sum(len(t & g) for t, g in pairs) / sum(len(t) + len(g) for t, g in pairs)
        for book, pairs in books.items()
    }
    return f, {book: Counter(w for t, g in pairs for w in g - t) for book, pairs in books.items()}


def test_from_lexs_weakest_book_to_its_commonest_miss_and_an_image(live, page, tmp_path):
    source = shared("data/openstax/items-180.jsonl")
    live.run("import_items", "books", with_books(source, tmp_path))
    live.run("run_systems", "books", "--system=lex")
    live.serve("--workers=1")
    f, misses = recount(source)
    live.sign_up(page)
    page.goto(f"{live.url}/studies/books/results/?gold=alt")

    page.get_by_role("link", name="Where do they go wrong?").click()
    page.get_by_role("link", name="Subsets").click()
    page.get_by_label("Group by").select_option("book", **LONG)
    rows = page.locator("#table-groups tbody tr")
    expect(rows).to_have_count(len(f), **LONG)
    cells = [text.split() for text in rows.all_inner_texts()]
    shown = {row[0]: row[-1] for row in cells}
    assert shown == {book: f"{100 * value:.2f}" for book, value in f.items()}
    weakest = min(shown, key=lambda book: float(shown[book]))
    assert faults_of(page) == []

    rows.get_by_role("link", name=weakest, exact=True).click()
    page.get_by_role("link", name="Where do they go wrong?").click()
    first = page.locator("#table-missed-lex tbody tr").first
    expect(first).to_be_visible(**LONG)
    word, times = first.locator("th, td").all_inner_texts()[:2]
    assert int(times) == misses[weakest][word] == max(misses[weakest].values())
    assert faults_of(page) == []

    first.get_by_role("link").first.click()
    expect(page.locator(".thumbnails li")).to_have_count(int(times))
    assert faults_of(page) == []
    page.locator(".thumbnails a").first.click()
    expect(page.locator("table.words")).to_contain_text(word, **LONG)
    assert page.locator(".picture img").evaluate("image => image.naturalWidth") > 0
