"""A model ticks the words that people would be shown, each once for each image (rule 21)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.utils import timezone

from annotator.document import Document
from annotator.systems import get_system
from annotator.text.replies import NotUnderstood, verdicts
from annotator.vision.embeddings import ModelUnavailable
from annotator.vlm import Question, local
from annotator.vlm.prompts import JUDGE_PROMPT, question_on
from goldstd.collect.ballots import items_to_show
from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Refusal, made_storable
from goldstd.core.options import option
from goldstd.core.wording import counted
from goldstd.golds.edits import spellings
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.queue import Steps, enqueue, key_of
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Gold, Job, Judge, Output, Reply, Study
from goldstd.runs import replies
from goldstd.runs.current import current_runs
from goldstd.runs.endpoints import check_allowed
from goldstd.runs.labels import fingerprint
from goldstd.runs.request import VLM, with_defaults

_ENOUGH = 0.95
"""The share of the words that a judge needs, to displace one that has more."""


def _as_for_vlm(name: str, label: str, about: str = "") -> Any:
    its = get_system(VLM).parameters[name]
    return option(its.default, about or its.help, label=label, least=its.least, most=its.most)


@dataclass(frozen=True)
class JudgeOptions:
    endpoint: str = option("", "With none, the model runs here.", longest=500)
    model: str = option("", "By default, the endpoint's own.", longest=200)
    max_tokens: int = _as_for_vlm(
        "max_tokens", "Most tokens in a reply", "0 is the endpoint's own."
    )
    concurrency: int = _as_for_vlm("concurrency", "Requests at once")
    timeout: float = _as_for_vlm("timeout", "Time limit")


@dataclass(frozen=True)
class Ask:
    """All that a judge sees of an item (rule 8), and the normal form of each word as spelt."""

    item: int
    document: Document
    words: Mapping[str, str]


@dataclass(frozen=True)
class JudgeRow:
    """How far a judge is with the current runs' words. Only the current one is in the summary."""

    name: str
    is_current: bool
    images: int
    words: int
    unjudged: int
    failures: list[dict[str, str]]
    """Each an "item" and its "error"."""
    error: str
    prompt_tokens: int | None
    reply_tokens: int | None


def depth(study: Study) -> int:
    """A pool's, so that the judge sees the list that people see, and serves the summary's k."""
    return int(max(study.pool_depth, min(study.cutoffs)))


def words_due(study: Study, item_ids: Sequence[int] = ()) -> dict[int, set[str]]:
    """The current runs' top words, for each item that people are shown, or each of those."""
    items = items_to_show(study).filter(pk__in=item_ids) if item_ids else items_to_show(study)
    outputs = Output.objects.filter(run__in=current_runs(study, Gold.CONTEXT), item__in=items)
    words, most = defaultdict(set), depth(study)
    for item, ranked in outputs.exclude(words=[]).values_list("item", "words"):
        words[item].update(ranked[:most])
    return words


def check_ready(study: Study) -> None:
    check_settled(study)
    if not words_due(study):
        raise Refusal(
            "A judge ticks the systems' words, and no current run has any for an image that "
            "people annotate. Run a system first."
        )


def settings_of(study: Study, given: JudgeOptions) -> dict[str, Any]:
    """Those of `vlm`, with the question that people are asked."""
    settings = with_defaults(study, get_system(VLM).settings(asdict(given) | {"reply": "list"}))
    if not settings["endpoint"]:
        return settings | {"prompt": local.JUDGE_PROMPT, "max_tokens": 1}
    prompt = JUDGE_PROMPT.format(language=study.language.name)
    return settings | {"prompt": prompt, "sees": "both" if study.show_text else "image"}


def begin(study: Study, name: str, settings: dict[str, Any], decisive: list[Any]) -> Judge:
    """The judge that these make, new or not. The items on which it failed get another go."""
    check_ready(study)
    with study_transaction(study.pk, changes_results=False):
        judge, _ = study.judges.update_or_create(
            fingerprint=fingerprint(decisive),
            defaults={"name": name[:200], "parameters": settings, "error": ""},
        )
        judge.judgements.exclude(error="").update(error="")
    return judge


def begin_model(study: Study, settings: dict[str, Any]) -> Judge:
    decisive = [settings[name] for name in ("endpoint", "model", "prompt", "sees")]
    return begin(study, settings["model"] or "an endpoint's default model", settings, decisive)


def left(judge: Judge, item_ids: Sequence[int] = ()) -> list[Ask]:
    """What it has neither judged nor failed on in this go, of those items or of all."""
    due, spelt, asks = words_due(judge.study, item_ids), spellings(judge.study), []
    judged = judge.judgements.filter(item__in=item_ids) if item_ids else judge.judgements.all()
    for each in judged:
        due[each.item_id] = set() if each.error else due[each.item_id] - each.fits.keys()
    for pk, item in sorted(judge.study.items.in_bulk([pk for pk in due if due[pk]]).items()):
        # People see no title or caption, and the text only if the study shows it.
        document = replace(item.document(), title="", caption="")
        if judge.parameters["sees"] == "image":
            document = Document("", "", picture=document.picture)
        by_lot = sorted((fingerprint(item.image_sha256, word), word) for word in due[pk])
        asks.append(Ask(pk, document, {spelt(word): word for _, word in by_lot}))
    return asks


def foretold(judge: Judge, asks: Sequence[Ask]) -> str:
    words = counted(sum(len(ask.words) for ask in asks), "new word")
    return f"Asking {judge.name} about {words} on {counted(len(asks), 'image')}."


def record(judge: Judge, ask: Ask, fits: Mapping[str, bool], error: str) -> None:
    """The first verdict on a word stands."""
    assert ask.document.picture
    same = judge.study.items.filter(pk=ask.item, image_sha256=ask.document.picture.sha256)
    with study_transaction(judge.study_id, changes_results=bool(fits and judge.finished)):
        if same.exists():  # It may have been removed or replaced meanwhile.
            judged, _ = judge.judgements.get_or_create(item_id=ask.item)
            judged.fits = {ask.words[word]: fits[word] for word in fits} | judged.fits
            judged.error = error
            judged.save()


def ask_model(judge: Judge, progress: Progress, item_ids: Sequence[int] = ()) -> None:
    """A reply and its verdicts are stored as one, so after a kill no word is paid for again."""
    study, settings = judge.study, judge.parameters
    wanted: dict[Question, list[Ask]] = defaultdict(list)

    def read(question: Question, text: str, cut_off: bool) -> tuple[dict[str, bool], str]:
        fits = verdicts(text, question.words, study.language)
        if not (missing := len(question.words) - len(fits)):
            return fits, ""
        error = NotUnderstood(text, f"has no verdict on {counted(missing, 'word')}")
        return fits, replies.explained(error, cut_off)

    def fault(question: Question, text: str, cut_off: bool) -> str:
        fits, error = read(question, text, cut_off)
        return "" if fits else error

    def keep(question: Question, reply: Reply | str) -> None:
        fits, error = dict[str, bool](), str(reply)
        if isinstance(reply, Reply):
            fits, error = read(question, reply.text, reply.cut_off)
            judge.replies.add(reply)
            if error:
                replies.set_aside(reply)
        for ask in wanted[question]:
            record(judge, ask, fits, error)

    with replies.turn(study, settings, progress):
        # Only now, since whoever had the turn before may have found the model unusable.
        judge.refresh_from_db(fields=["error", "finished"])
        for ask in [] if judge.error else left(judge, item_ids):
            wanted[question_on(list(ask.words), ask.document, settings)].append(ask)
        is_proven = judge.judgements.exclude(fits={}).exists()
        try:
            replies.replies_to(study, list(wanted), settings, progress, fault, is_proven, keep)
        except ModelUnavailable as error:
            judge.error = made_storable(str(error))
            judge.save(update_fields=["error"])


def rows(study: Study) -> dict[Judge, JudgeRow]:
    due, current, found = words_due(study), Judge.current(study), {}
    for judge in study.judges.order_by("-pk"):
        judged = judge.judgements.order_by("item").values_list("item", "item__key", "fits", "error")
        known = [len(due.get(item, set()) & fits.keys()) for item, _, fits, _ in judged]
        found[judge] = JudgeRow(
            name=judge.name,
            is_current=judge == current,
            images=sum(map(bool, known)),
            words=sum(known),
            unjudged=sum(map(len, due.values())) - sum(known),
            failures=[
                {"item": key, "error": why} for pk, key, _, why in judged if why and pk in due
            ],
            error=judge.error,
            **replies.tokens(judge.replies.all()),
        )
    return found


def close(judge: Judge) -> dict[str, Any]:
    """It becomes the current judge, unless it failed, or much more often than the current one."""
    if judge.error:
        raise Refusal(judge.error)
    study, warnings = judge.study, []
    by_judge = rows(study)
    row = by_judge[judge]
    first = row.failures[0]["error"] if row.failures else ""
    if not row.words:
        raise Refusal(f"{judge.name} failed on every image, so nothing was judged. {first}")
    if row.failures:
        warnings.append(
            f"It failed on {counted(len(row.failures), 'image')}, leaving "
            f"{counted(row.unjudged, 'word')} unjudged. Judging again asks about just those. "
            f"The first was: {first}"
        )
    better = [each for each in by_judge.values() if each.is_current and each.words > row.words]
    if better and row.words < _ENOUGH * (row.words + row.unjudged):
        warnings.append(f"The summary keeps the earlier judge, {better[0].name}, which has more.")
    else:
        with study_transaction(study.pk):
            study.judges.filter(pk=judge.pk).update(finished=timezone.now())
    summary = f"{judge.name} has judged {counted(row.words, 'word')} on "
    summary += counted(row.images, "image")
    if None not in (row.prompt_tokens, row.reply_tokens):
        summary += f", using {row.prompt_tokens:,} input and {row.reply_tokens:,} output tokens"
    return {"summary": f"{summary}.", "warnings": warnings}


def start_judge(study: Study, given: JudgeOptions) -> Job:
    """Have a model tick the current runs' words. It is asked only about those that are new."""
    check_ready(study)
    asked = {"settings": settings_of(study, given)}
    check_allowed(asked["settings"])
    return enqueue(judge_job, study, key=key_of(judge_job, asked), **asked)


@job_kind("judge.all", "Judging the words")
def judge_job(job: Job, settings: dict[str, Any]) -> dict[str, Any] | Steps:
    judge = job.study.judges.filter(pk=job.result.get("judge")).first()
    judge = judge or begin_model(job.study, settings)
    Job.objects.filter(pk=job.pk).update(result={"judge": judge.pk})
    if judge.error or not (asks := left(judge)):
        return close(judge)
    chunks = list(batches([ask.item for ask in asks], replies.items_per_step(settings)))
    steps = [(judge_step, {"judge_id": judge.pk, "item_ids": chunk}) for chunk in chunks]
    return Steps(judge_step.title, steps, list(map(len, chunks)))


@job_kind("judge.some", "Asking the judge")
def judge_step(job: Job, judge_id: int, item_ids: list[int]) -> None:
    judge = job.study.judges.get(pk=judge_id)
    check_allowed(judge.parameters)  # The endpoint may have been removed since.
    ask_model(judge, progress_of(job), item_ids)
