"""A researcher on a link's page, and people who come from the stand-in."""

from decimal import Decimal
from urllib.parse import urlsplit

from django.urls import reverse

from goldstd.recruit.prolific.places import DraftTerms, draft
from tests.recruit.scripted import Visitor, opened

REWARD = 90  # Pence: six minutes at £9 an hour.


def published(study, prolific, items=2, images=2, places=None, **terms):
    """A link, and the id of its study on Prolific."""
    link = opened(study, items=items, kind="prolific", images_per_person=images, **terms)
    draft(link, DraftTerms(Decimal(6), Decimal(9), places))
    return link, prolific.publish()


class Worker(Visitor):
    def __init__(self, prolific, study_id, name):
        super().__init__()
        self.prolific = prolific
        self.submission, address = prolific.take(study_id, name)
        self.arrival = urlsplit(address)._replace(scheme="", netloc="").geturl()
        self.open(self.arrival)

    def start(self, answers=0):
        self.press("I agree").press("Start")
        for _ in range(answers):
            self.answer()
        return self

    def finish(self):
        if self.heading == "Before you take part":
            self.start()
        while self.heading.startswith("Image"):
            self.answer()
        return self.hand_in()

    def hand_in(self):
        assert self.code, self.text
        self.prolific.hand_in(self.submission, self.code)
        return self

    def leave(self, status):
        self.submission["status"] = status
        return self


def fill(prolific, study_id, prefix="p"):
    """People come and finish for as long as Prolific has a place."""
    people = []
    while prolific.open_places(study_id):
        people.append(Worker(prolific, study_id, f"{prefix}{len(people)}").finish())
    return people


class Researcher(Visitor):
    def __init__(self, link):
        super().__init__(user=link.study.owner)
        self.home = reverse("link", args=[link.study.name, link.pk])
        self.look()

    def look(self):
        return self.open(self.home)

    def read(self):
        return self.look().press("Read the statuses")

    @property
    def buttons(self):
        return [button.text() for button in self.page.css("main button")]

    def offers(self, start):
        return [label for label in self.buttons if label.startswith(start)]

    def download(self, name, **query):
        return self.client.get(f"{self.home}{name}/", query).text
