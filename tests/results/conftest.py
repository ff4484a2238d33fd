from tests.golds.conftest import ask, pets, visit  # noqa: F401
