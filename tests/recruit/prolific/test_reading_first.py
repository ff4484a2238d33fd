"""A return is a withdrawal, so what is published waits for the statuses."""

import io
from datetime import timedelta

import pytest
from django.db.models import F

from goldstd.core.errors import Refusal
from goldstd.recruit.prolific.returns import read_statuses_first, recorded_pay, statuses_note
from goldstd.recruit.prolific.statuses import read_export
from tests.recruit.prolific.people import REWARD, Worker, published


def test_with_a_token_the_statuses_are_read(study, prolific):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "stays").finish()
    Worker(prolific, study_id, "goes").finish().leave("RETURNED")
    read_statuses_first(study)
    assert [each.platform_id for each in study.participants.filter(withdrawn=True)] == ["goes"]
    assert "were last read on" in statuses_note(study)
    assert recorded_pay(link) == [{"reward": REWARD, "currency": "GBP", "images": 2}]


def test_without_one_it_takes_an_export_that_is_new(study, prolific, monkeypatch):
    link, study_id = published(study, prolific)
    monkeypatch.delenv("PROLIFIC_TOKEN")
    assert statuses_note(study) == ""
    read_statuses_first(study)
    worker = Worker(prolific, study_id, "p1").finish()

    def upload():
        read_export([link], io.BytesIO(prolific.export(study_id)), "export.csv")

    for _ in range(2):
        with pytest.raises(Refusal, match="read the statuses first"):
            read_statuses_first(study)
        upload()
        read_statuses_first(study)
        link.prolific_studies.update(read=F("read") - timedelta(hours=2))
        link.enrolments.update(consented=F("consented") - timedelta(hours=2))

    worker.leave("APPROVED")
    upload()
    link.prolific_studies.update(read=F("read") - timedelta(days=90))
    read_statuses_first(study)  # Nobody can return any more.
    assert statuses_note(study) == ""
