"""Scripted participants, through the API and through the pages without JavaScript."""

from decimal import Decimal

from django.test import Client
from rest_framework.test import APIClient
from selectolax.lexbor import LexborHTMLParser

from goldstd.collect.ballots import open_intuition
from goldstd.models import Link
from goldstd.recruit import payments
from goldstd.recruit.links import save_link
from tests.factories import add_items, open_context

WORDS = ["dog", "ball", "grass", "park", "bench"]
POOL = ["ball", "bench", "dog", "grass", "leash", "owner", "park", "sky", "stick", "tree"]


def opened(study, task="intuition", items=3, **terms):
    """A link to a task that is open on so many new items."""
    add_items(study, items)
    if task == "intuition":
        open_intuition(study)
    else:
        open_context(study, dict.fromkeys(study.items.all(), POOL))
    return save_link(Link(study=study, task=task, **terms))


def approval_list(link, part=1):
    owed = payments.ApprovalList().lines(payments.accounts(link))
    return payments.hand_over(link, "approval", owed, part)


def bonus_list(link, per_answer, after=0, part=1):
    owed = payments.BonusList(Decimal(per_answer), after).lines(payments.accounts(link))
    return payments.hand_over(link, "bonus", owed, part)


class Script:
    def __init__(self, link, participant):
        self.client = APIClient()
        self.joined = self.client.post(
            f"/api/v1/join/{link.code}/", {"participant": participant, "consent": True}, "json"
        )
        if self.joined.status_code == 200:
            self.token = self.joined.json()["token"]
            self.client.credentials(HTTP_AUTHORIZATION=f"Bearer {self.token}")

    def next(self):
        reply = self.client.post("/api/v1/assignments/")
        assert reply.status_code in (200, 204), reply.content
        return reply.json() if reply.status_code == 200 else None

    def put(self, assignment, keywords):
        address = f"/api/v1/assignments/{assignment['id']}/answer/"
        return self.client.put(address, {"keywords": keywords}, "json")

    def answer(self, keywords=None):
        """Do the next image, if there is one."""
        if assignment := self.next():
            usual = WORDS if assignment["task"] == "intuition" else ["dog"]
            assert self.put(assignment, usual if keywords is None else keywords).status_code == 200
        return assignment

    def answer_all(self):
        return list(iter(self.answer, None))

    def standing(self):
        return self.client.get("/api/v1/participation/").json()


class Visitor:
    """Fills in forms as a browser would. CSRF is checked, and no cookie may ever be set."""

    def __init__(self, link=None, participant=None, *, start=True, user=None):
        self.client = Client(enforce_csrf_checks=True)
        self.is_researcher = bool(user)
        if user:
            self.client.force_login(user)
        if link:
            self.open(f"/join/{link.code}/" + (f"?participant={participant}" * bool(participant)))
        if link and start:
            self.press("I agree")
            self.press("Start")

    def open(self, address):
        self.address = address
        return self._look(self.client.get(address, follow=True))

    def reload(self):
        return self.open(self.address)

    def post(self, address, fields=()):
        self.address = address
        return self._look(self.client.post(address, dict(fields), follow=True))

    def form(self, label, **entered):
        """The address and fields that pressing this button would send."""
        [(form, button)] = [
            (form, button)
            for form in self.page.css("form")
            for button in form.css("button")
            if button.text() == label
        ]
        fields = {}
        for control in [*form.css("[type=hidden], [type=text], [checked]"), button]:
            if name := control.attributes.get("name"):
                fields.setdefault(name, []).append(control.attributes.get("value") or "")
        return form.attributes.get("action") or self.address, fields | entered

    def press(self, label, **entered):
        return self.post(*self.form(label, **entered))

    def follow(self, label):
        [link] = [a for a in self.page.css("a") if a.text() == label]
        return self.open(link.attributes["href"])

    def answer(self):
        entered = {"tick": ["dog"]} if self.page.css(".pool") else {"keyword": WORDS}
        return self.press("Send", **entered)

    def check(self, *, passing):
        word = self.page.css_first(".order strong").text()
        if self.page.css(".pool"):
            return self.press("Send", **({"tick": [word]} if passing else {"none": "yes"}))
        return self.press("Send", keyword=[word.title()] if passing else WORDS)

    def values(self, selector):
        return [node.attributes.get("value") or "" for node in self.page.css(selector)]

    @property
    def code(self):
        node = self.page.css_first("#code")
        return node and node.text()

    def _look(self, response):
        assert self.is_researcher or not self.client.cookies
        if response.redirect_chain:
            self.address = response.redirect_chain[-1][0]
        self.status, self.html = response.status_code, response.content.decode()
        self.page = LexborHTMLParser(self.html)
        self.heading = self.page.css_first("h1").text()
        self.text = " ".join(self.page.body.text().split())
        return self
