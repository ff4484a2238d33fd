import pytest

from goldstd.runs.request import RunRequest
from goldstd.runs.tasks import start_runs


@pytest.fixture
def run_systems(study, work):
    def run(*systems, on=study, **request):
        return work(start_runs(on, RunRequest(list(systems), **request)))

    return run
