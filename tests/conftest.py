import gc
import shutil
import signal

import pytest
from django.db import connections
from hypothesis import settings
from playwright.sync_api import sync_playwright
from rest_framework.test import APIClient

from goldstd.models import Job
from goldstd.web.access import create_study
from goldstd.web.tokens import issue_token
from tests.commands import run_command
from tests.factories import do_jobs
from tests.installation import Installation, LiveInstallation
from tests.outside import missing
from tests.publish.helping import FIXTURE, restored

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The libraries' millions of objects would otherwise be swept again and again.
gc.set_threshold(50_000)


def pytest_configure(config):
    about = "of other browsers, proxies, real models or kills; `make test-slow` runs these"
    config.addinivalue_line("markers", f"slow: {about}")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files that start programs go first, so that no core is left with a slow one at the end."""
    starting = {"author", "browser", "installation", "live", "new_installation", "site"}
    slow = {item.path for item in items if starting.intersection(item.fixturenames)}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture
def user(db, django_user_model):
    return django_user_model.objects.create_user("researcher")


@pytest.fixture
def study(user):
    return create_study("Pets", user)


@pytest.fixture
def harbour(user):
    """A small study with every kind of row. test_bundle_fixture.py describes it."""
    return restored(FIXTURE.read_bytes(), "harbour", user)


@pytest.fixture
def researcher(client, user):
    """Django's test client, logged in as the study's owner."""
    client.force_login(user)
    return client


@pytest.fixture
def api(user):
    return APIClient(headers={"Authorization": f"Bearer {issue_token(user, 'tests')}"})


@pytest.fixture
def work(db):
    """Call it to do every queued job here and now, as a worker would."""

    def finished(job=None):
        do_jobs()
        return job and Job.objects.get(pk=job.pk)

    return finished


@pytest.fixture
def command(db):
    """`command("export", "pets", check=False)` gives `stdout`, `stderr` and `returncode`."""
    return run_command


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path / "installation").migrated() as installed:
        yield installed


@pytest.fixture
def live(transactional_db, settings, tmp_path):
    """For a real server or worker beside the test's own rows, commands and factories."""
    with LiveInstallation(tmp_path / "installation") as installed:
        settings.GOLDSTD_URL, settings.GOLDSTD_URL_IS_SET = installed.url, True
        yield installed


@pytest.fixture
def new_installation(tmp_path):
    """No command has run in it, and its home does not exist."""
    with Installation(tmp_path / "installation") as installed:
        yield installed


@pytest.fixture(scope="module")
def browser():
    """Per module: while Playwright's event loop runs, Django has other connections."""
    # The headless shell needs less than half the processor time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        missing("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield chromium
        chromium.close()
        connections.close_all()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()
