import threading
import time

import pytest

from goldstd.core.errors import Refusal
from goldstd.files import parsing
from goldstd.files.parsing import parse_page
from tests.items.pictures import jpeg
from tests.items.samples import TEXT, notes, page, write

# Each paragraph reopens every unclosed element: 16 million of them.
UNCLOSED = f"<div>{''.join(f'<b id={n}>' for n in range(4000))}</div>{'<p>x</p>' * 4000}".encode()
NESTED = b"<div>" * 99_000 + b"x"


@pytest.mark.parametrize("html", [UNCLOSED, NESTED], ids=["unclosed", "nested"])
def test_a_tangled_page_is_refused_by_name_and_the_rest_go_in(bring, study, tmp_path, html):
    job = bring(write(tmp_path, {"a.html": html, "b.html": page("b.jpg"), "b.jpg": jpeg()}))
    (note,) = notes(job)
    assert note.startswith("a.html: its HTML is too tangled")
    assert study.items.get().key == "b"


def test_one_child_reads_page_after_page():
    parse_page(page())
    first = parsing._child.process
    with pytest.raises(Refusal, match="not HTML"):
        parse_page(bytes(10))
    assert parse_page(page()).text == TEXT
    assert parsing._child.process is first


def test_a_crash_costs_only_the_page_that_was_being_read(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_CPU_SECONDS", 60)
    parse_page(page())
    child = parsing._child
    idle = child.usage.cpu_times().user

    def crash_once_busy():
        while child.usage.cpu_times().user < idle + 0.05:
            time.sleep(0.01)
        child.usage.kill()

    threading.Thread(target=crash_once_busy, daemon=True).start()
    with pytest.raises(Refusal, match="parser crashed"):
        parse_page(NESTED)
    assert parse_page(page()).text == TEXT


def test_a_child_that_died_between_pages_costs_nothing():
    parse_page(page())
    parsing._child.usage.kill()
    parsing._child.process.wait()
    assert parse_page(page()).text == TEXT
