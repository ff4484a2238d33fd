"""Small studies for tests, made directly in the database."""

import hashlib
import io
import random

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from goldstd.collect import ballots
from goldstd.collect.imported import OutsideAnswer, add_answers
from goldstd.collect.participants import participant_for
from goldstd.jobs.execution import execute, load_kinds
from goldstd.models import Job, Output


def jpeg(seed, size=(320, 280)):
    """A picture that is like no other seed's."""
    blocks = Image.frombytes("RGB", (8, 7), random.Random(str(seed)).randbytes(8 * 7 * 3))
    file = io.BytesIO()
    blocks.resize(size, Image.Resampling.BICUBIC).save(file, "JPEG")
    return file.getvalue()


def add_item(study, key, **fields):
    data = jpeg(key)
    name = default_storage.save(f"{study.folder}/images/picture.jpg", ContentFile(data))
    defaults = {
        "key_is_given": True,
        "image": name,
        "shown_image": name,
        "thumbnail": name,
        "image_name": f"{key}.jpg",
        "image_sha256": hashlib.sha256(data).hexdigest(),
        "width": 320,
        "height": 280,
        "title": "A dog in the park",
        "text": "The dog chased a ball across the grass.\n\nIts owner sat on a bench.",
    }
    item = study.items.create(key=key, **defaults | fields)
    study.touch()
    return item


def add_items(study, count, **fields):
    first = study.items.count()
    return [add_item(study, f"item{first + n}", **fields) for n in range(count)]


def add_run(study, system, words_by_item, **fields):
    """A finished run, from {item: [normalised words]}."""
    label = f"{system}-{study.runs.filter(system=system).count() + 1}"
    run = study.runs.create(
        system=system,
        label=label,
        fingerprint=label,
        state="done",
        covered=len(words_by_item),
        **fields,
    )
    Output.objects.bulk_create(
        Output(run=run, item=item, words=words) for item, words in words_by_item.items()
    )
    study.touch()
    return run


def open_context(study, pools):
    """Open the context task on {item: [words]}."""
    new = [ballots.new_ballot(study, item, "context", words) for item, words in pools.items()]
    ballots.add_ballots(study, new)
    ballots.offer(study, "context")


def answer(item, task, *answers, first_person=0):
    """Store one answer (a list of keywords) each from people p0, p1 and so on."""
    study = item.study
    add_answers(
        study,
        [
            OutsideAnswer(item, participant_for(study, f"p{n}"), task, list(keywords))
            for n, keywords in enumerate(answers, first_person)
        ],
    )


def do_jobs():
    """Do every queued job here and now, as a worker would."""
    load_kinds()
    while queued := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
        execute(queued.pk)
