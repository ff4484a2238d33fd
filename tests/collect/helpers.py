from datetime import timedelta

from django.utils import timezone

from goldstd.collect.answers import store_answer
from goldstd.collect.assignments import next_assignment
from goldstd.collect.participants import participant_for
from goldstd.core.database import study_transaction
from goldstd.models import Assignment, Promise

FIVE = ["dog", "ball", "grass", "park", "bench"]


def submit(study_id, participant_id, handout, keywords):
    with study_transaction(study_id):
        return store_answer(participant_id, handout.task, handout.id, keywords)


class Person:
    def __init__(self, study, name):
        self.study, self.row = study, participant_for(study, name)

    def take(self, task="intuition", images_left=None):
        return next_assignment(self.study.pk, self.row.pk, task, images_left)

    def send(self, handout, keywords=None):
        if keywords is None:
            keywords = FIVE if handout.task == "intuition" else handout.candidates[:1]
        return submit(self.study.pk, self.row.pk, handout, keywords)

    def answer(self, task="intuition", keywords=None, images_left=None):
        if handout := self.take(task, images_left):
            self.send(handout, keywords)
        return handout

    def run_out_of_time(self):
        past = timezone.now() - timedelta(seconds=1)
        leases = Assignment.objects.filter(participant=self.row, lease_ends__isnull=False)
        leases.update(lease_ends=past)
        Promise.objects.filter(participant=self.row).update(lapses=past)


def crowd(study, count, prefix="p"):
    return [Person(study, f"{prefix}{n}") for n in range(count)]


def item_of(handout):
    return Assignment.objects.get(pk=handout.id).ballot.item
