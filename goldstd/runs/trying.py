"""Trying prompts on five images, before a run pays for all of them."""

from dataclasses import asdict, replace
from typing import Any

from django.db.models import QuerySet

from annotator._vlm.asking import question_about
from annotator.systems import get_system
from annotator.vision.embeddings import ModelUnavailable
from goldstd.errors import Refusal
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.queue import enqueue, key_of
from goldstd.models import CaptionMode, Item, Job, Reply, Split, Study
from goldstd.runs.coverage import readable
from goldstd.runs.endpoints import check_allowed
from goldstd.runs.replies import read, replies_to, turn
from goldstd.runs.request import VLM, RunRequest, checked
from goldstd.storable import made_storable
from goldstd.wording import counted

IMAGES = 5


def start_try(study: Study, request: RunRequest) -> Job:
    """The job keeps the request as it was typed, so that its page can offer it for editing."""
    check_allowed(checked_try(study, request).parameters)
    asked = {"request": asdict(request)}
    return enqueue(try_job, study, key=key_of(try_job, asked), **asked)


def tries(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(kind=try_job.name).order_by("-pk")


def checked_try(study: Study, request: RunRequest) -> RunRequest:
    if set(request.systems) - {VLM}:
        raise Refusal(f"Only {VLM} has a prompt to try.")
    return checked(study, replace(request, systems=[VLM]))


@job_kind("runs.try", "Trying the prompts", page="model-tried")
def try_job(job: Job, request: dict[str, Any]) -> dict[str, Any]:
    asked = checked_try(job.study, RunRequest(**request))
    check_allowed(asked.parameters)
    return try_prompts(job.study, asked, progress_of(job))


def try_prompts(study: Study, request: RunRequest, progress: Progress) -> dict[str, Any]:
    """It makes no run. The replies are stored, so a run with the same settings reuses them."""
    settings, items = request.parameters, _sample(study, request)
    asked = [
        (variant, item, question_about(item.document(), variant.parameters, request.seed))
        for variant in request.variants()
        for item in items
    ]
    try:
        with turn(study, settings, progress):
            outcomes = replies_to(study, [question for *_, question in asked], settings, progress)
    except ModelUnavailable as error:
        raise Refusal(made_storable(str(error))) from None
    if not any(isinstance(reply, Reply) for reply in outcomes.values()):
        raise Refusal(str(next(iter(outcomes.values()))))
    rows = []
    for variant, item, question in asked:
        row = {"system": variant.name or VLM, "prompt": variant.parameters["prompt"]}
        reply = outcomes[question]
        words, fault = read(reply, variant.parameters["reply"], study.word_classes)
        text, cut_off = (reply.text, reply.cut_off) if isinstance(reply, Reply) else ("", False)
        row |= {"reply": text, "cut_off": cut_off, "keywords": words, "error": fault}
        rows.append({"item": item.key, **row})
    warning = (
        "These images are in the test split, since the study has no others. A prompt that is "
        "chosen on them is tuned on the test."
    )
    prompts = counted(len(request.variants()), "prompt")
    return {
        "summary": f"Tried {prompts} on {counted(len(items), 'image')}. No run was made.",
        "warnings": [warning] if items[0].split == Split.TEST else [],
        "replies": rows,
    }


def _sample(study: Study, request: RunRequest) -> list[Item]:
    """The same images each time, so that one try can be compared with the next."""
    items = study.items.filter(readable(get_system(VLM), request.parameters, CaptionMode.SEEN))
    tested = study.items.filter(split=Split.TEST)
    outside = items.exclude(split=Split.TEST).exclude(
        pk__in=tested.exclude(duplicate_of=None).values("duplicate_of")
    )
    for choice in (outside.filter(duplicate_of=None), items.exclude(split=Split.TEST), items):
        if found := list(choice.order_by("image_sha256", "pk")[:IMAGES]):
            return found
    raise Refusal("No item of this study has any text to read, so let the model see the image.")
