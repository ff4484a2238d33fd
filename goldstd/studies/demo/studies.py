"""Building the two sample studies. Every step can be repeated, so a second start adds nothing."""

import json
import random
import shutil
import tempfile
import tomllib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from goldstd.collect.ballots import open_intuition
from goldstd.collect.imported import OutsideAnswer, add_answers
from goldstd.collect.participants import participant_for
from goldstd.core.errors import Refusal
from goldstd.items.importing import start_import
from goldstd.models import Job, Study, Task
from goldstd.runs.pools import open_context
from goldstd.runs.request import RunRequest
from goldstd.runs.tasks import start_runs
from goldstd.web.access import create_study

SYSTEMS = ["sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf"]
PEOPLE = 8
Wait = Callable[[Job], object]


def build_demo(wait: Wait) -> Study:
    """Returns the study that is left empty for the visitor to answer."""
    sample = _ready_for_answers("demo", "Demo: a finished study", wait)
    if not sample.simulated:
        simulate_answers(sample)
    return _ready_for_answers("demo-try", "Demo: try both tasks", wait)


def _ready_for_answers(name: str, title: str, wait: Wait) -> Study:
    study = Study.objects.filter(name=name).first() or create_study(title, name=name)
    if study.title != title:
        raise Refusal(
            f"You have a study of your own called “{name}”, which the demo leaves alone. "
            "Start with `goldstd serve`, or give the demo another GOLDSTD_HOME."
        )
    if not study.rounds.exists():
        with tempfile.TemporaryDirectory() as folder:
            wait(start_import(study, [write_manifest(Path(folder))]))
        wait(start_runs(study, RunRequest(SYSTEMS)))
        open_intuition(study)
        wait(open_context(study))
    return study


def demo_pages() -> list[dict[str, Any]]:
    text = Path(__file__).with_name("pages.toml").read_text(encoding="utf-8")
    return list(tomllib.loads(text)["page"])


def write_manifest(folder: Path) -> Path:
    """The pages are imported like anyone else's. Their photos come with installed packages."""
    manifest = folder / "items.jsonl"
    with manifest.open("w", encoding="utf-8") as rows:
        for page in demo_pages():
            package, _, path = page.pop("photo").partition(":")
            found = find_spec(package)  # Finding it is instant; importing it takes seconds.
            assert found
            image = page["id"] + Path(path).suffix
            shutil.copyfile(Path(str(found.origin)).parent / path, folder / image)
            del page["pictured"], page["related"]
            print(json.dumps({**page, "image": image}), file=rows)
    return manifest


def simulate_answers(study: Study) -> None:
    """For the dashboards. They say nothing about people or systems."""
    pages, normalise = {page["id"]: page for page in demo_pages()}, study.language.normalise
    people = [participant_for(study, f"simulated-{n + 1}") for n in range(PEOPLE)]
    answers = []
    for ballot in study.ballots.filter(item__key__in=pages).select_related("item").order_by("pk"):
        page, draw = pages[ballot.item.key], random.Random(f"{ballot.item.key} {ballot.task}")
        chances = {normalise(word): 0.45 for word in page["related"]}
        chances |= {normalise(word): 0.8 for word in page["pictured"]}
        for person in draw.sample(people, min(ballot.seats, PEOPLE)):
            if ballot.task == Task.INTUITION:
                # The nth most striking word is drawn with weight 1/n.
                times = {w: draw.expovariate(1 / n) for n, w in enumerate(page["pictured"], 1)}
                keywords = sorted(times, key=times.__getitem__)[: study.keywords_per_answer]
            else:
                keywords = [w for w in ballot.words or [] if draw.random() < chances.get(w, 0.02)]
            answers.append(OutsideAnswer(ballot.item, person, ballot.task, keywords))
    add_answers(study, answers, simulated=True)
