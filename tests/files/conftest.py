from tests.items.conftest import bring  # noqa: F401
