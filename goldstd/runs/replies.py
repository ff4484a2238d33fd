"""A model's replies, for a run, a try or a judge. Each is stored, so none is paid for twice."""

import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, replace
from statistics import mean
from typing import Any, TypeVar, cast

from django.db.models import QuerySet, Sum
from filelock import FileLock, Timeout

from annotator import vlm
from annotator.cache import cache_folder
from annotator.document import WordClasses
from annotator.systems import get_system
from annotator.systems.base import MAX_KEYWORDS
from annotator.text import Language
from annotator.text.replies import NotUnderstood
from annotator.vision.embeddings import ModelUnavailable
from annotator.vlm import Fault, NoReply, Question
from annotator.vlm.local import BATCH
from annotator.vlm.prompts import ask, keywords_of, question_about
from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Refusal, made_storable
from goldstd.core.wording import counted
from goldstd.jobs.execution import Progress, Superseded, job_kind, progress_of
from goldstd.jobs.queue import enqueue, key_of
from goldstd.models import CaptionMode, Item, Job, Output, Reply, Run, Split, Study
from goldstd.runs.annotating import document_of, items_left, readable, store, system_of
from goldstd.runs.endpoints import stored_key
from goldstd.runs.labels import fingerprint
from goldstd.runs.request import VLM, RunRequest, allowed, checked

Outcomes = Mapping[Question, Reply | str]
"""A reply, or why there is none."""
Asker = TypeVar("Asker", Run, RunRequest)


def by_model(askers: Iterable[Asker]) -> list[list[Asker]]:
    groups = defaultdict(list)
    for each in askers:
        groups[each.parameters["endpoint"], each.parameters["model"]].append(each)
    return list(groups.values())


def _bare_key(question: Question) -> str:
    """A server that takes no schema has answered the bare question. That reply serves for both."""
    return replace(question, schema="").key


def _stored(replies: QuerySet[Reply], questions: Iterable[Question]) -> dict[Question, Reply]:
    keys = {question: (question.key, _bare_key(question)) for question in questions}
    stored = {
        reply.key: reply
        for some in batches({key for both in keys.values() for key in both}, 500)
        for reply in replies.filter(key__in=some)
    }
    return {q: found for q, (a, b) in keys.items() if (found := stored.get(a) or stored.get(b))}


def replies_to(
    study: Study,
    questions: Sequence[Question],
    settings: Mapping[str, Any],
    progress: Progress,
    fault: Fault = lambda *_: "",
    is_proven: bool = False,
    keep: Callable[[Question, Reply | str], None] = lambda *_: None,
) -> Outcomes:
    """The stored replies, and new ones for the rest. It raises if the model cannot be used.

    Call it with the model's `turn`. `keep` gets each outcome, in the transaction that stores it.
    """
    known = _stored(study.replies.all(), questions)
    outcomes: dict[Question, Reply | str] = {**known}
    for each in known.items():
        keep(*each)
    # By hash, so that the first few, on which an endpoint is judged, are a fair sample.
    if not (new := sorted(set(questions) - known.keys(), key=lambda question: question.key)):
        return outcomes
    is_proven = is_proven or any(not fault(q, r.text, r.cut_off) for q, r in known.items())
    stage = f"Replies from {settings['model'] or 'the model'}"
    secret = stored_key(settings["endpoint"])
    with _stopping_gently(lambda: progress(stage, len(outcomes), len(known) + len(new))) as go_on:
        for question, reply in ask(new, settings, go_on, fault, is_proven=is_proven, key=secret):
            with study_transaction(study.pk, changes_results=False):
                outcomes[question] = _store(study, question, reply)
                keep(question, outcomes[question])
    return outcomes


def _store(study: Study, question: Question, reply: vlm.Reply | NoReply) -> Reply | str:
    if isinstance(reply, NoReply):
        return made_storable(str(reply))
    texts = {"text": made_storable(reply.text), "model": made_storable(reply.model)}
    key = question.key if "{" in reply.text else _bare_key(question)
    return study.replies.get_or_create(key=key, defaults=vars(reply) | texts)[0]


@contextmanager
def _stopping_gently(report: Callable[[], None]) -> Iterator[Callable[[], bool]]:
    """Stop and Ctrl-C wait for the replies that are on their way. A second Ctrl-C does not."""
    reasons: list[BaseException] = []

    def go_on() -> bool:
        try:
            report()
        except Superseded as stopped:
            reasons.append(stopped)
        return not reasons

    def interrupted(*_: object) -> None:
        reasons.append(KeyboardInterrupt())
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    hears = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if hears := hears and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, interrupted)
    try:
        yield go_on
    finally:
        if hears:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if reasons:
        raise reasons[0]


def read(
    outcome: Reply | str, form: str, word_classes: str, language: Language
) -> tuple[list[str], str]:
    """The keywords, or else why there are none (rule 19)."""
    if isinstance(outcome, str):
        return [], outcome
    try:
        classes = cast(WordClasses, word_classes)
        words = keywords_of(outcome.text, outcome.cut_off, form, classes, language)
    except NotUnderstood as error:
        return [], explained(error, outcome.cut_off)
    return words[:MAX_KEYWORDS], ""


def explained(error: NotUnderstood, cut_off: bool) -> str:
    return f"{error} It was cut off: raise max_tokens." if cut_off else str(error)


def items_per_step(settings: Mapping[str, Any]) -> int:
    """Enough that an endpoint is seldom idle, or one batch of the model that runs here."""
    return 8 * int(settings["concurrency"]) if settings["endpoint"] else BATCH


def fill(runs: QuerySet[Run], item_ids: Collection[int], progress: Progress, retry_to: int) -> None:
    """Give these items their keywords, in runs of `vlm` that differ only in prompt and caption."""
    if not (first := runs.first()):
        return
    system_of(first)  # It refuses a run that another version began.
    study, settings = first.study, first.parameters
    with turn(study, settings, progress):
        # Only now, since whoever had the turn before may have found the model unusable.
        going = runs.exclude(state=Run.State.FAILED)
        wanted = _questions(list(going), item_ids, retry_to)
        failed = Output.objects.filter(run__in=going, pk__lte=retry_to).exclude(error="")
        for output in failed.select_related("reply"):
            if output.reply and output.item_id in item_ids:
                set_aside(output.reply)
        is_proven = going.filter(outputs__error="").exists()

        def fault(question: Question, text: str, cut_off: bool) -> str:
            form = wanted[question][0][0].parameters["reply"]
            return read(Reply(text=text, cut_off=cut_off), form, "content", study.language)[1]

        try:
            outcomes = replies_to(study, list(wanted), settings, progress, fault, is_proven)
        except ModelUnavailable as error:
            fatal = made_storable(str(error))
            # A run that is done stays so, and the items that it tried again have failed again.
            going.exclude(state=Run.State.DONE).update(state=Run.State.FAILED, error=fatal)
            outcomes = dict.fromkeys(wanted, fatal)
        # A command has no job, so nothing keeps its runs from being deleted meanwhile.
        for run in going.all():
            outputs = [
                _output(run, item_id, outcomes[question])
                for question, uses in wanted.items()
                for user, item_id in uses
                if user == run
            ]
            store(run, outputs)
            runs.filter(pk=run.pk).update(usage=_usage(run))


def set_aside(reply: Reply) -> None:
    """One that was not understood stays stored, under a key that lets it be asked again."""
    Reply.objects.filter(pk=reply.pk).update(key=fingerprint(reply.key, reply.pk))


def turn(
    study: Study, settings: Mapping[str, Any], progress: Progress
) -> AbstractContextManager[Any]:
    """Two askers at once would exceed the concurrency, and pay twice for the same question."""
    name = fingerprint(str(study.uid), settings["endpoint"], settings["model"])
    while True:
        with suppress(Timeout):
            return FileLock(cache_folder("turns") / name).acquire(timeout=0.5)
        progress("Waiting for another run of this model", 0, 0)


def _questions(
    runs: Sequence[Run], item_ids: Collection[int], retry_to: int
) -> dict[Question, list[tuple[Run, int]]]:
    wanted = defaultdict(list)
    for run in runs:
        left = set(items_left(run, max(item_ids, default=0), retry_to)).intersection(item_ids)
        for _, item in sorted(run.study.items.in_bulk(left).items()):
            document = document_of(item, run.caption)
            question = question_about(document, run.parameters, run.seed or 0)
            wanted[question].append((run, item.pk))
    return wanted


def _output(run: Run, item_id: int, outcome: Reply | str) -> Output:
    words, error = read(outcome, run.parameters["reply"], run.word_classes, run.study.language)
    reply = None if isinstance(outcome, str) else outcome
    raw = reply.text if reply else ""
    return Output(run=run, item_id=item_id, words=words, error=error, raw=raw, reply=reply)


def _usage(run: Run) -> dict[str, Any]:
    replies = Reply.objects.filter(pk__in=run.outputs.values("reply"))
    return {
        "replies": replies.count(),
        **tokens(replies),
        "cut_off": replies.filter(cut_off=True).count(),
        "models": sorted(replies.values_list("model", flat=True).distinct()),
        "refused": sorted(set().union(*replies.values_list("refused", flat=True))),
        "without_keywords": run.outputs.filter(error="", words=[]).count(),
    }


def tokens(replies: QuerySet[Reply]) -> dict[str, Any]:
    return replies.aggregate(prompt_tokens=Sum("prompt_tokens"), reply_tokens=Sum("reply_tokens"))


IMAGES = 5


def start_try(study: Study, request: RunRequest) -> Job:
    """The job keeps the request as it was typed, so that its page can offer it for editing."""
    allowed(checked_try(study, request))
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
    asked = allowed(checked_try(job.study, RunRequest(**request)))
    return try_prompts(job.study, asked, progress_of(job))


def try_prompts(study: Study, request: RunRequest, progress: Progress) -> dict[str, Any]:
    """It makes no run. The replies are stored, so a run with the same settings reuses them."""
    variants, items = request.variants(), _sample(study, request)
    asked = [
        (variant, item, question_about(item.document(), variant.parameters, request.seed))
        for variant in variants
        for item in items
    ]
    outcomes: dict[Question, Reply | str] = {}
    for same in by_model(variants):
        settings, questions = same[0].parameters, [q for v, _, q in asked if v in same]
        try:
            with turn(study, settings, progress):
                outcomes |= replies_to(study, questions, settings, progress)
        except ModelUnavailable as error:  # The other models go on.
            outcomes |= dict.fromkeys(questions, made_storable(str(error)))
    if not any(isinstance(reply, Reply) for reply in outcomes.values()):
        raise Refusal("\n".join({q.endpoint: str(why) for q, why in outcomes.items()}.values()))
    rows = []
    for variant, item, question in asked:
        row = {"system": variant.name or VLM, "prompt": variant.parameters["prompt"]}
        reply = outcomes[question]
        words, fault = read(reply, variant.parameters["reply"], study.word_classes, study.language)
        text, cut_off = (reply.text, reply.cut_off) if isinstance(reply, Reply) else ("", False)
        row |= {"reply": text, "cut_off": cut_off, "keywords": words, "error": fault}
        rows.append({"item": item.key, **row})
    warning = (
        "These images are in the test split, since the study has no others. A prompt that is "
        "chosen on them is tuned on the test."
    )
    models = len(by_model(variants))
    prompts = counted(len(variants) // models, "prompt")
    prompts += f" with {models} models" if models > 1 else ""
    return {
        "summary": f"Tried {prompts} on {counted(len(items), 'image')}. No run was made.",
        "warnings": [warning] if items[0].split == Split.TEST else [],
        "replies": rows,
        "forecast": [
            _forecast(study, each, [outcomes[q] for v, _, q in asked if v is each])
            for each in variants
        ],
    }


def _forecast(study: Study, variant: RunRequest, tried: Sequence[Reply | str]) -> dict[str, Any]:
    """The requests that a run would send now, and their tokens at the mean of those tried."""
    settings = variant.parameters
    questions = {
        question_about(document_of(item, mode), settings, variant.seed)
        for mode in CaptionMode.values
        for item in study.items.filter(readable(get_system(VLM), settings, mode)).iterator()
    }
    # A run asks again where the reply has failed an item.
    failed = Output.objects.filter(run__study=study, reply__isnull=False).exclude(error="")
    stored = len(_stored(study.replies.exclude(pk__in=failed.values("reply")), questions))
    requests = len(questions) - stored
    row: dict[str, Any] = {"system": variant.name, "requests": requests, "stored": stored}
    for name in ("prompt_tokens", "reply_tokens"):
        counts = [n for reply in tried if (n := getattr(reply, name, None)) is not None]
        row[name] = round(mean(counts) * requests) if counts else None
    return row


def _sample(study: Study, request: RunRequest) -> list[Item]:
    """The same images each time, so that one try can be compared with the next."""
    items = study.items.filter(readable(get_system(VLM), request.parameters, CaptionMode.SEEN))
    originals = study.items.filter(split=Split.TEST).exclude(duplicate_of=None)
    outside = items.exclude(split=Split.TEST).exclude(pk__in=originals.values("duplicate_of"))
    for choice in (outside.filter(duplicate_of=None), items.exclude(split=Split.TEST), items):
        if found := list(choice.order_by("image_sha256", "pk")[:IMAGES]):
            return found
    raise Refusal("No item of this study has any text to read, so let the model see the image.")
