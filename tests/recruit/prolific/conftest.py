import io

import pytest
from django.core.management import call_command

from goldstd.management.base import GoldstdCommand
from goldstd.recruit.prolific import client
from tests.recruit.prolific.stand_in import TOKEN, Prolific


@pytest.fixture(autouse=True)
def prolific(monkeypatch, settings):
    settings.GOLDSTD_URL = "https://keywords.example"
    with Prolific() as stand_in:
        monkeypatch.setenv("PROLIFIC_URL", stand_in.url)
        monkeypatch.setenv("PROLIFIC_TOKEN", TOKEN)
        monkeypatch.setattr(client._READ_AGAIN, "backoff_factor", 0)
        yield stand_in
        stand_in.shutdown()


@pytest.fixture
def command(study, work, monkeypatch):
    """Runs `goldstd prolific ACTION pets ...`, and returns all that it wrote."""
    monkeypatch.setattr("goldstd.management.base.prepare_database", lambda home: None)
    monkeypatch.setattr(GoldstdCommand, "wait_for", lambda self, job: work(job).result)

    def run(action, *arguments):
        out = io.StringIO()
        call_command("prolific", action, study.name, *map(str, arguments), stdout=out, stderr=out)
        return out.getvalue()

    return run
