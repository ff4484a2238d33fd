"""Building the two sample studies. Every step can be repeated, so a second start adds nothing."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from goldstd.collect.ballots import open_intuition
from goldstd.core.errors import Refusal
from goldstd.items.importing import start_import
from goldstd.models import Job, Study
from goldstd.runs.pools import open_context
from goldstd.runs.request import RunRequest
from goldstd.runs.tasks import start_runs
from goldstd.studies.demo.pages import write_manifest
from goldstd.studies.demo.simulation import simulate_answers
from goldstd.web.access import create_study

SYSTEMS = ["sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf"]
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
