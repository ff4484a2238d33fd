import pytest

from tests.exchange.helping import FIXTURE, restored


@pytest.fixture
def harbour(user):
    """A small study with every kind of row. test_bundle_fixture.py describes it."""
    return restored(FIXTURE.read_bytes(), "harbour", user)
