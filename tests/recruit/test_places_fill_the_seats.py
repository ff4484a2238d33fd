"""Exactly the planned places give every image five answers, however slowly people start.

People work in a random order while a clock runs, and some invitations are revoked on the way.
"""

import random
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from goldstd.collect.assignments import Handout
from goldstd.models import Answer, Assignment
from goldstd.recruit import links, steps
from goldstd.recruit.joining import join
from goldstd.recruit.planning import plan
from goldstd.recruit.visits import find_visit
from tests.recruit.scripted import WORDS, opened

IMAGES = 6
LEASE = timedelta(minutes=10)


class Volunteer:
    def __init__(self, link, name):
        links.invite(link.study, [name])
        self.invitation = link.study.invitations.get(name=name)
        self.token = join(link, self.invitation.code)
        self.open, self.sent, self.is_revoked, self.is_done = None, 0, False, False

    def step(self):
        """Send the image that is open, or else ask for one."""
        visit = find_visit(self.token)
        if self.open:
            steps.answer(visit, self.open.id, WORDS)
            self.open, self.sent = None, self.sent + 1
        elif isinstance(step := steps.next_step(visit), Handout):
            assert not self.is_revoked, "an image after the revocation"
            self.open = step
        else:
            self.is_done = True

    def finish(self):
        while not self.is_done:
            self.step()


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(
    each=st.sampled_from([2, 3, 5]),
    slow=st.integers(1, 3),
    minutes=st.sampled_from([1, 3.5, 9.5, 11, 600]),
    revocations=st.sampled_from([0, 0, 1, 3]),
    draw=st.randoms(use_true_random=True),
)
def test_the_planned_places_fill_every_seat(study, each, slow, minutes, revocations, draw):
    start = timezone.now()
    with transaction.atomic(), patch.object(timezone, "now", return_value=start) as clock:
        link = opened(study, items=IMAGES, kind="personal", images_per_person=each)
        assert plan(study, "intuition", each).places == IMAGES * 5 / each
        people = [Volunteer(link, f"v{n}") for n in range(IMAGES * 5 // each)]
        for person in people[:slow]:
            person.step()
        clock.return_value = start + timedelta(minutes=minutes)

        to_revoke = draw.sample(people, revocations)
        while working := [person for person in people[slow:] if not person.is_done]:
            draw.choice(working).step()
            if to_revoke and draw.random() < 0.1:
                revoked = to_revoke.pop()
                links.revoke(revoked.invitation)
                revoked.is_revoked = True
        for person in people[:slow]:
            person.finish()

        if any(person.is_revoked for person in people):
            clock.return_value += LEASE
            for n in range(plan(study, "intuition", each).places):
                people.append(Volunteer(link, f"further{n}"))
                people[-1].finish()
        else:
            assert [person.sent for person in people] == [each] * len(people)
            assert Assignment.objects.count() == IMAGES * 5
        assert [ballot.answered for ballot in study.ballots.all()] == [5] * IMAGES
        assert Answer.objects.count() == sum(person.sent for person in people), "rule 2"
        transaction.set_rollback(True)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("comes_back", [True, False])
def test_a_pause_longer_than_the_lease_leaves_no_image_short(study, seed, comes_back):
    random.seed(seed)
    with patch.object(timezone, "now", return_value=timezone.now()) as clock:
        link = opened(study, items=12, kind="personal", images_per_person=4)
        paused = Volunteer(link, "paused")
        paused.step()
        clock.return_value += timedelta(minutes=11)
        for n in range(14):
            Volunteer(link, f"v{n}").finish()
        (paused if comes_back else Volunteer(link, "replacement")).finish()
    assert [ballot.answered for ballot in study.ballots.all()] == [5] * 12
    assert Answer.objects.count() == 60
