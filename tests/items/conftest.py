import pytest

from goldstd.items.importing import start_import
from goldstd.items.options import ImportOptions


@pytest.fixture
def bring(study, work):
    """Call it to import into the study. It gives the finished job."""

    def run(*sources, **options):
        job = work(start_import(study, sources, ImportOptions(**options)))
        assert job.state == "done", job.error
        return job

    return run
