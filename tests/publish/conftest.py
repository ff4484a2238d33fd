import pytest

from tests.golds.conftest import ask, pets, visit  # noqa: F401
from tests.installation import Installation
from tests.publish.releasing import DETAILS, frozen, furnish


@pytest.fixture
def version(study):
    furnish(study)
    return frozen(study)


@pytest.fixture(scope="session")
def author(tmp_path_factory):
    """The installation that `release` comes from."""
    with Installation(tmp_path_factory.mktemp("author")).migrated() as site:
        site.python(
            "from tests.publish.releasing import furnish_with_markup; furnish_with_markup()"
        )
        yield site


@pytest.fixture(scope="session")
def release(author):
    """A folder that the command made, which tests only read."""
    author.run("release", "pets", "v1", "--freeze", "--out", author.folder / "pets-v1", *DETAILS)
    return author.folder / "pets-v1"
