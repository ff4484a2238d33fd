import pytest
from lxml import html

from tests.golds.conftest import ask, pets, visit  # noqa: F401


@pytest.fixture
def browse(researcher, work):
    def once_computed(address):
        researcher.get(address)
        work()
        reply = researcher.get(address, follow=True)
        assert reply.status_code == 200, reply.text
        page = html.fromstring(reply.text)
        page.make_links_absolute(address, handle_failures="ignore")
        return page

    return once_computed
