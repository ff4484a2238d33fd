"""Random joins, timeouts, returns, edits of links and payments, against the stand-in.

What each submission earned is reckoned here from what its person saw and did, and what it was paid
is read from the stand-in's books. Neither comes from goldstd's tables.
"""

import random
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import floor

import pytest

from goldstd.collect.assignments import Handout
from goldstd.recruit import steps
from goldstd.recruit.joining import Closed, Submitted, join
from goldstd.recruit.links import default_link, join_url, save_link
from goldstd.recruit.payments import ApprovalList, BonusList, PartialPayList, accounts
from goldstd.recruit.prolific import approvals
from goldstd.recruit.prolific.places import DraftTerms, draft
from goldstd.recruit.prolific.statuses import sync
from goldstd.recruit.researcher.pay_views import list_file
from goldstd.recruit.visits import find_visit
from tests.recruit.scripted import WORDS, opened


@dataclass
class Stint:
    submission: dict
    token: str
    reward: int
    images: int
    answers: int = 0
    has_finished: bool = False

    def earned(self, pence_an_answer):
        if not self.answers or self.submission["status"] == "RETURNED":
            return 0
        if self.has_finished:
            return self.reward + pence_an_answer * self.answers
        return floor(Fraction(self.reward * self.answers, self.images) + Fraction(1, 2))


class Play:
    def __init__(self, study, prolific, draw):
        self.study, self.prolific, self.draw = study, prolific, draw
        first = opened(study, items=5, kind="prolific", images_per_person=3)
        draft(first, DraftTerms(Decimal(6), Decimal(9)))
        pilot = prolific.publish()
        second = default_link(study, "intuition", "prolific", 2)
        self.links = {pilot: first}
        for link, reward in [(first, 125), (second, 70)]:
            self.links[copy := prolific.duplicate(pilot, 9)] = link
            prolific.studies[copy] |= {"external_study_url": join_url(link), "reward": reward}
        self.stints, self.rate = [], 5
        self.unreported = []  # Lists that were pasted, and that Prolific has yet to pay.

    def at_work(self):
        return [each for each in self.stints if each.submission["status"] == "ACTIVE"]

    def arrive(self):
        study_id, name = self.draw.choice(list(self.links)), f"p{self.draw.randrange(12)}"
        if not self.prolific.may_take(study_id, name):
            return
        submission, _ = self.prolific.take(study_id, name)
        link, reward = self.links[study_id], self.prolific.studies[study_id]["reward"]
        # One submission on a link at a time, as a person has one pair of hands.
        busy = any(each.submission["participant_id"] == name for each in self.at_work())
        try:
            if not busy:
                token = join(link, name, came_by=Submitted(study_id, submission["id"]))
                self.stints.append(Stint(submission, token, reward, link.images_per_person))
                return
        except Closed:
            pass
        submission["status"] = "RETURNED"

    def work(self):
        if not self.at_work():
            return
        stint = self.draw.choice(self.at_work())
        for _ in range(self.draw.randint(1, 3)):
            visit = find_visit(stint.token)
            if isinstance(step := steps.next_step(visit), Handout):
                steps.answer(visit, step.id, WORDS)
                stint.answers += 1
            elif step is not steps.Halt.WAITING:
                stint.has_finished |= step is steps.Halt.FINISHED
                # Some forget to hand the code in.
                endings = (
                    ["AWAITING REVIEW"] * 4 + ["TIMED-OUT"] if stint.has_finished else ["RETURNED"]
                )
                stint.submission["status"] = self.draw.choice(endings)
                return
        stint.has_finished = stint.answers == stint.images

    def leave(self):
        if self.at_work():
            stint = self.draw.choice(self.at_work())
            name = stint.submission["participant_id"]
            is_only = sum(each.submission["participant_id"] == name for each in self.stints) == 1
            # A return withdraws the whole person, whose other work the reckoning would not follow.
            endings = ["TIMED-OUT", "TIMED-OUT", "RETURNED"] if is_only else ["TIMED-OUT"]
            stint.submission["status"] = self.draw.choice(endings)
            if stint.submission["status"] == "RETURNED":
                sync(self.study)

    def edit(self):
        link = self.draw.choice(list(self.links.values()))
        link.images_per_person = self.draw.randint(1, 6)
        save_link(link)

    def raise_bonus(self):
        self.rate += self.draw.randint(1, 4)

    def download(self, make, study_id):
        rate = {"per_answer": Decimal(self.rate) / 100} if make is BonusList else {}
        return list_file(self.links[study_id], make(prolific_study=study_id, **rate)).text

    def only_download(self):
        make = self.draw.choice([ApprovalList, BonusList, PartialPayList])
        self.download(make, self.draw.choice(list(self.links)))

    def paste(self, make=None, study_id=None):
        make = make or self.draw.choice([ApprovalList, BonusList, PartialPayList])
        study_id = study_id or self.draw.choice(list(self.links))
        lines = self.download(make, study_id)
        pay = self.prolific.approve if make is ApprovalList else self.prolific.pay_bonuses
        self.unreported.append((pay, study_id, lines))
        # Either they mark it, or they wait until Prolific has paid.
        if self.draw.random() < 0.5:
            lists = self.links[study_id].payment_lists
            lists.filter(paid=False).delete()  # So that the one to mark is the only one.
            assert self.download(make, study_id) == lines
            lists.update(paid=True)
        else:
            self.catch_up()

    def approve(self):
        link = self.draw.choice(list(self.links.values()))
        sync(self.study)
        owed = approvals.owed(accounts(link))
        approvals.approve(link, owed)

    def catch_up(self):
        while self.unreported:
            pay, study_id, lines = self.unreported.pop()
            pay(study_id, lines)
        self.prolific.catch_up()

    def earned(self):
        earned = Counter()
        for stint in self.stints:
            earned[stint.submission["participant_id"]] += stint.earned(self.rate)
        return earned


@pytest.mark.parametrize("seed", range(8))
def test_nobody_is_paid_twice_and_the_total_is_what_was_earned(study, prolific, seed):
    prolific.most_a_page, prolific.lists_bonuses = 100, True
    random.seed(seed)
    play = Play(study, prolific, draw := random.Random(seed))
    weights = {
        **{play.arrive: 8, play.work: 12, play.leave: 2, play.edit: 2, play.raise_bonus: 1},
        **{play.only_download: 1, play.paste: 4, play.approve: 1, play.catch_up: 1},
    }
    for act in draw.choices(list(weights), list(weights.values()), k=110):
        act()
        assert prolific.paid <= play.earned(), act.__name__

    for stint in play.at_work():
        stint.submission["status"] = "TIMED-OUT"
    for make in (ApprovalList, PartialPayList, BonusList):
        for study_id in play.links:
            play.paste(make, study_id)
    play.catch_up()
    assert prolific.paid == play.earned()
    assert prolific.paid.total() > 300, "too little happened to show anything"
