"""Rules 1 to 3 under random joins, answers, expiries, skips, exclusions and restores.

The test keeps its own record of what happened, and checks the database against that.
"""

from collections import defaultdict

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from goldstd.collect import participants
from goldstd.collect.assignments import skip
from goldstd.collect.ballots import open_intuition
from goldstd.models import Answer, Assignment, Ballot
from tests.collect.helpers import Person
from tests.factories import add_items, open_context

SEATS, PEOPLE = 5, 8
ACTIONS = ["take"] * 4 + ["answer"] * 7 + ["expire", "expire", "skip", "exclude", "restore"]
EVENTS = st.lists(
    st.tuples(
        st.sampled_from(ACTIONS),
        st.integers(0, PEOPLE - 1),
        st.sampled_from(["intuition", "intuition", "context"]),
        st.sampled_from([None, 2]),
    ),
    min_size=60,
    max_size=120,
)


class Record:
    def __init__(self, study):
        self.study, self.people = study, {}
        self.open = {}  # (person, task): (handout, ballot)
        self.leases = set()  # (person, task)
        self.answers = defaultdict(list)  # ballot: people, earliest first
        self.shown = defaultdict(set)  # person: ballots
        self.excluded = set()

    def counted(self, ballot):
        return [n for n in self.answers[ballot] if n not in self.excluded][:SEATS]

    def taken(self, ballot):
        return len(self.counted(ballot)) + sum(self.open[key][1] == ballot for key in self.leases)

    def take(self, n, task, images_left):
        handout = self.people[n].take(task, images_left)
        if (n, task) in self.open:
            assert handout == self.open[n, task][0]
        elif handout:
            ballot = Assignment.objects.get(pk=handout.id).ballot
            assert n not in self.excluded
            assert self.taken(ballot) < SEATS, "rule 1: a sixth seat"
            assert ballot not in self.shown[n], "rule 1: one answer each"
            assert not self.would_unblind(n, ballot), "rule 3"
            self.open[n, task] = handout, ballot
            self.leases.add((n, task))
            self.shown[n].add(ballot)
        elif n not in self.excluded:
            seen = {ballot.item_id for ballot in self.shown[n]}
            fresh = Ballot.objects.filter(task=task).exclude(item__in=seen)
            assert all(self.taken(ballot) >= SEATS for ballot in fresh), "a seat was withheld"

    def would_unblind(self, n, ballot):
        same_item = [other for other in self.shown[n] if other.item_id == ballot.item_id]
        if ballot.task == "intuition":
            return any(other.task == "context" for other in same_item)
        return any(n not in self.answers[other] for other in same_item)

    def do(self, action, n, task, images_left):
        person = self.people.setdefault(n, Person(self.study, f"p{n}"))
        if action in ("take", "answer"):
            self.take(n, task, images_left)
        if action in ("answer", "skip") and (n, task) in self.open:
            handout, ballot = self.open.pop((n, task))
            self.leases.discard((n, task))
            if action == "skip":
                skip(person.row, handout.id)
            else:
                assert [person.send(handout), person.send(handout)] == [True, False]
                self.answers[ballot].append(n)
        if action in ("expire", "exclude"):
            self.leases -= {(n, "intuition"), (n, "context")}
        if action == "expire":
            person.run_out_of_time()
        elif action == "exclude":
            participants.exclude(person.row)
            self.excluded.add(n)
        elif action == "restore":
            participants.restore(person.row)
            self.excluded.discard(n)

    def check(self):
        stored = defaultdict(list)
        rows = Answer.objects.order_by("pk")
        for ballot, who, status in rows.values_list("ballot", "participant__platform_id", "status"):
            stored[ballot].append((int(who[1:]), status))
        for ballot in Ballot.objects.all():
            counted = self.counted(ballot)
            assert stored[ballot.pk] == [
                (n, "counted" if n in counted else "excluded" if n in self.excluded else "surplus")
                for n in self.answers[ballot]
            ], "rules 1 and 2"
            assert ballot.answered == len(counted)


@pytest.fixture
def open_study(study):
    items = add_items(study, 2)
    open_intuition(study)
    open_context(study, dict.fromkeys(items, ("dog", "ball")))
    return study


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(EVENTS)
def test_no_sequence_of_events_breaks_rules_one_to_three(open_study, events):
    with transaction.atomic():
        record = Record(open_study)
        for event in events:
            record.do(*event)
            record.check()
        transaction.set_rollback(True)
