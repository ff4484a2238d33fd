import os
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from goldstd.reports.render.drawing import draw
from goldstd.reports.render.exhibits import FORMS, Bar, BarChart, LineChart, Series

PROMPTS = [f"vlm-name-the-things-in-the-picture-{ending}" for ending in ("briefly", "fully")]
BARS = BarChart("f", "F (%)", tuple(Bar(p, 21.5, "21.50", (20.0, 23.0)) for p in PROMPTS), 23)
LINES = LineChart("curve", "F (%)", "k", tuple(Series(f"_{p}", (1.0, None, 3.5)) for p in PROMPTS))


@pytest.mark.parametrize("chart", [BARS, LINES])
def test_a_long_label_is_wrapped_and_never_cut(chart):
    written = "".join(
        text.text or "" for text in ElementTree.fromstring(draw(chart)).iterfind(".//{*}text")
    )
    assert all(prompt in written for prompt in PROMPTS)


@pytest.mark.parametrize(("chart", "told"), [(BARS, "fully: 21.50"), (LINES, "from 1.00 to 3.50")])
def test_a_chart_tells_a_screen_reader_its_figures_and_has_no_inline_style(chart, told):
    root = ElementTree.fromstring(draw(chart))
    assert (root.get("role"), root.findtext("{*}title")) == ("img", "F (%)")
    assert told in root.findtext("{*}desc")
    assert not [e for e in root.iter() if "style" in e.attrib or e.tag.endswith("style")]


def test_a_chart_repeats_byte_for_byte_in_another_process_with_other_settings(tmp_path):
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\nfont.family: serif\n")
    script = (
        "import pickle, sys; from goldstd.reports.render.drawing import draw;"
        "pickle.dump([draw(*job) for job in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)"
    )
    jobs = [(chart, form) for chart in (BARS, LINES) for form in FORMS]
    settings = {"MATPLOTLIBRC": str(tmp_path), "SOURCE_DATE_EPOCH": "0", "PYTHONHASHSEED": "7"}
    other = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(jobs), env=os.environ | settings
    )
    assert pickle.loads(other) == [draw(*job) for job in jobs]
    assert draw(BARS, "pdf").startswith(b"%PDF")
    assert b"/Type3" not in draw(BARS, "pdf")
