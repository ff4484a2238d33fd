"""A real installation, with a researcher in a browser."""

from benchmarks import installation
from benchmarks.installation import PASSWORD, eventually, free_port

__all__ = ["PASSWORD", "Installation", "eventually", "free_port"]


class Installation(installation.Installation):
    def sign_up(self, page, username="researcher"):
        """Create the first researcher in a browser page, which is then logged in."""
        page.goto(self.sign_up_link())
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.get_by_role("button", name="Log out").wait_for()
