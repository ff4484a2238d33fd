"""Small studies whose figures can be worked out by hand."""

from django.utils import timezone

from goldstd.reports.build import build_report
from goldstd.reports.choices import Choices
from goldstd.reports.render.drawing import draw
from goldstd.reports.render.output import files
from goldstd.results.reading import read_evidence
from tests.factories import add_item, add_items, add_run, answer, open_context

# The union is dog (5 votes), ball (3), grass (2), park and sky.
TYPED = [["Dogs", "ball"], ["dog", "ball"], ["dog", "ball", "grass"], ["dog", "grass"]]
TYPED.append(["dog", "park", "sky"])
# The union is dog (5 votes), ball (3) and bench; nobody ticks owner.
POOL = ["ball", "bench", "dog", "owner"]
TICKED = [["dog", "ball"], ["dog", "ball"], ["dog", "ball"], ["dog", "bench"], ["dog"]]


def same_for(items, *words):
    return {item: list(words) for item in items}


def typed_study(study, count=2):
    items = add_items(study, count)
    for item in items:
        answer(item, "intuition", *TYPED)
    add_run(study, "sem", same_for(items, "dog", "owner", "ball"), built_in="sem")
    add_run(study, "tfidf", same_for(items, "owner", "dog"), built_in="tfidf")
    return items


def ticked_study(study, count=2):
    items = add_items(study, count)
    runs = [
        add_run(study, "sem", same_for(items, "dog", "ball"), built_in="sem"),
        add_run(study, "tfidf", same_for(items, "dog", "bench", "owner"), built_in="tfidf"),
    ]
    study.rounds.create(number=1, depth=20).runs.set(runs)
    open_context(study, same_for(items, *POOL))
    for item in items:
        answer(item, "context", *TICKED)
    return items


def stop_an_import(study):
    return study.jobs.create(
        title="Importing answers", state="failed", finished=timezone.now(), unsettled=True
    )


def typed_report(study, gold, **choices):
    return build_report(read_evidence(study, Choices(gold, **choices)))


def report_of(study, gold, **choices):
    """As JSON, which is what users' programs read."""
    return typed_report(study, gold, **choices).as_json()


def text_of(report, name):
    return files(report, draw)[name]().decode("utf-8-sig")


def score_of(report, system, k=10, field="scores"):
    return next(s for s in report[field] if (s["system"], s["k"]) == (system, k))


def counts(score):
    return score["correct"], score["proposed"], score["relevant"]


def warning(report, kind):
    return " ".join(entry["text"] for entry in report["warnings"] if entry["kind"] == kind)


PAGE = "The dog chased a ball. Children play near a pond.\n\nA red kite flew over the owner."


def analysed_study(study):
    """Two items of one book and one of another, with both golds. At k = 2, by design:

    mine finds dog on the first two; says automobile for car; has ball third; passes
    over the candidate pond; and can pick neither "red", an adjective, nor sky, which is absent.
    """
    items = [
        add_item(study, key, title="", text=PAGE, extra={"book": book})
        for key, book in (("a", "art"), ("b", "art"), ("c", "biology"))
    ]
    a, b, c = items
    for item in (a, b):
        answer(item, "intuition", *[["dog", "car", "ball", "pond", "red", "sky"]] * 5)
    answer(c, "intuition", *[["dog", "kite"]] * 5)
    mine = {**same_for([a, b], "dog", "automobile", "ball"), c: ["owner", "poodle"]}
    theirs = {a: ["ball", "pond"], b: ["ball", "owner"], c: ["kite", "owner"]}
    runs = [add_run(study, "mine", mine), add_run(study, "tfidf", theirs, built_in="tfidf")]
    study.rounds.create(number=1, depth=20).runs.set(runs)
    open_context(study, {item: sorted({*mine[item], *theirs[item]}) for item in items})
    for item, ticks in zip(
        items, (["dog", "automobile"], ["dog", "automobile"], ["owner"]), strict=True
    ):
        answer(item, "context", *[ticks] * 5, first_person=5)
    return items
