"""Random studies, out and back in."""

import itertools

import pytest
from django.db import transaction
from django.db.models import DateTimeField
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from goldstd.collect import ballots, participants
from goldstd.collect.imported import OutsideAnswer, add_answers
from goldstd.golds import edits
from goldstd.golds.edits import set_rules
from goldstd.models import Answer, Gold, Study
from goldstd.publish.bundle_format import TABLES
from goldstd.reports.voting import Rule
from goldstd.web.access import create_study
from tests import factories
from tests.publish.helping import (
    add_item,
    answers_in,
    exported,
    report,
    restored,
    run_in,
    table,
)

WORDS = ["cat", "dog", "sore throat", "null", "007", "кот", "c++"]
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
TYPED = st.sampled_from([*WORDS, "Dogs", "=1+1", "'=x", 'a "b", c', " NA"]) | TEXT.filter(str.strip)
KEYS = st.sampled_from(["a", "007", "7", "=b", "c d", "é;,", "NA"])
RANKED = st.lists(st.sampled_from(WORDS), unique=True, max_size=4)
_names = itertools.count()


def empty_study(data):
    return create_study(f"Random {next(_names)}", **data)


def random_study(draw):
    setup = {"people_per_item": draw(st.integers(1, 3)), "cutoffs": [1, 3]}
    study = empty_study(setup)
    items = [
        add_item(
            study,
            key,
            draw(st.sampled_from([key, "shared"])),
            split=draw(st.sampled_from(["test", "test", "test", "dev"])),
            title=draw(TEXT),
            caption=draw(st.sampled_from(["", "A cat and a dog."])),
            alt=draw(st.sampled_from(["", "The dogs."])),
            credit=draw(TEXT),
            extra=draw(st.dictionaries(TEXT, st.none() | st.integers(0, 9) | TEXT, max_size=2)),
        )
        for key in draw(st.lists(KEYS, unique=True, min_size=1, max_size=3))
    ]
    for _ in range(draw(st.integers(1, 4))):
        factories.add_run(
            study,
            draw(st.sampled_from(["tfidf", "doctitle", "=a_b & 100%"])),
            {item: draw(RANKED) for item in items if item == items[0] or draw(st.integers(0, 3))},
            caption=draw(st.sampled_from(["seen", "seen", "withheld"])),
            learnt_from=draw(st.sampled_from(["", "", "alt", "intuition"])),
        )
    people = [participants.participant_for(study, f"p{n}") for n in range(5)]
    answers = []
    for item in items:
        for task, number in [("intuition", 1), ("context", 1), ("context", 2)]:
            pool = draw(st.none() | RANKED) if task == "context" else []
            if pool is not None:
                ballots.add_ballots(study, [ballots.new_ballot(study, item, task, pool, number)])
            for person in draw(st.permutations(people))[draw(st.integers(0, 5)) :]:
                is_typed = task == "intuition"
                keywords = draw(st.lists(TYPED, unique=True, max_size=3) if is_typed else RANKED)
                shown = None if is_typed else draw(st.none() | RANKED.map(sorted))
                answers.append(OutsideAnswer(item, person, task, keywords, shown, number))
    add_answers(study, draw(st.permutations(answers)), simulated=draw(st.booleans()))
    for person in draw(st.sets(st.sampled_from(people), max_size=2)):
        participants.exclude(person)
    if draw(st.booleans()):
        edits.merge(study, ["dog"], "cat")
    set_rules(study, {"context": Rule.parse(draw(st.sampled_from(["union", "dawid-skene"])))})
    study.refresh_from_db()
    return study, setup


def figures(study):
    """Scores and agreement, without the runs' labels."""
    found = {}
    for gold in Gold.values:
        whole = report(study, gold)
        scores = sorted(whole["scores"], key=lambda score: (score["system"], score["k"]))
        agreement = [whole["agreement"][name] for name in ("majority_share", "alpha", "overlap")]
        found[gold] = [whole["items"], agreement, [score | {"run": ""} for score in scores]]
    return found


def carried(study):
    """Each table's plain values, straight from the database. Of people's times, only the day."""
    found = {}
    for each in TABLES:
        plain = [
            f"{f.name}__date" if each.people_by and isinstance(f, DateTimeField) else f.name
            for f in each.fields
            if not f.is_relation and f.name != "image"
        ]
        if plain:
            rows = each.rows(study).order_by(each.people_by or "pk", "pk")
            found[each.name] = list(rows.values_list(*plain))
    return found


def each_random_study(test):
    # No shrinking: at a study a step, it would take many minutes.
    @pytest.mark.django_db
    @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.data())
    def run(data):
        with transaction.atomic():
            test(*random_study(data.draw))
            transaction.set_rollback(True)

    return run


@each_random_study
def test_a_bundle_brings_a_study_back_unchanged(study, setup):
    bundle, name = exported(study, "bundle"), study.name
    Study.objects.filter(pk=study.pk).update(name="the-original")
    copy = restored(bundle, name)
    assert carried(copy) == carried(study)
    assert exported(copy, "bundle") == bundle
    assert exported(copy, "json") == exported(study, "json")
    assert figures(copy) == figures(study)


@each_random_study
def test_answers_and_runs_come_back_with_the_same_scores(study, setup):
    copy = empty_study(setup)
    for item in study.items.order_by("pk"):
        texts = {"caption": item.caption, "alt": item.alt, "credit": item.credit}
        add_item(copy, item.key, split=item.split, **texts)
    if edits.edits_of(study):
        edits.merge(copy, ["dog"], "cat")
    set_rules(copy, {"context": Rule.parse(study.gold_rules.get().rule)})

    answers = exported(study, "answers")
    run_in(copy, exported(study, "runs"), "all", other_script=True)
    if Answer.objects.exists():
        answers_in(copy, answers, other_script=True)
        assert copy.simulated == study.simulated
    assert table(exported(copy, "answers")) == table(answers)
    assert figures(copy) == figures(study)
