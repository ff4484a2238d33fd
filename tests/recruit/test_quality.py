import pytest

from goldstd.collect.participants import exclude
from goldstd.jobs import derived
from goldstd.models import Answer, Job
from goldstd.recruit import people as quality
from goldstd.recruit.people import select_people
from goldstd.recruit.planning import plan
from tests.factories import add_item, add_items, answer, do_jobs, open_context
from tests.recruit.scripted import POOL, WORDS


def review(study):
    derived.refresh(study, quality.review)
    do_jobs()
    return derived.last_build(study, quality.review)


def figures(build, column):
    people = build.study.participants.all()
    return {p.platform_id: each[column] for p in people for each in quality.figures_of(p, build)}


def test_agreement_is_the_mean_overlap_with_each_other_person_who_is_not_excluded(study):
    item = add_item(study, "dog")
    answer(item, "intuition", ["Dogs", "ball"], ["dog", "park"], ["cat", "mat"])
    build = review(study)
    # p0 and p1 share one word of two, and p2 shares none with either.
    assert figures(build, "agreement") == {"p0": 0.25, "p1": 0.25, "p2": 0}
    exclude(study.participants.get(platform_id="p2"))
    build = review(study)
    assert figures(build, "agreement") == {"p0": 0.5, "p1": 0.5, "p2": 0}
    assert select_people(study, build, "intuition-agreement")[0].platform_id == "p2"


def test_speeding_and_the_same_words_are_flagged_and_honest_work_is_not(study):
    for n, item in enumerate(add_items(study, 4)):
        honest = ["photo", *(f"{word}{n}" for word in WORDS[1:])]
        answer(item, "intuition", honest, honest, [*WORDS[:4], f"other{n}"], honest)
    Answer.objects.update(seconds=30)
    Answer.objects.filter(participant__platform_id="p1").update(seconds=9)
    Answer.objects.filter(participant__platform_id="p3").update(seconds=11)
    Answer.objects.filter(participant__platform_id="p0").update(seconds=60)
    answer(item, "intuition", honest, first_person=4)
    Answer.objects.filter(participant__platform_id="p4").update(seconds=31)
    build = review(study)
    # The median of all seventeen is 30 s, and a third of that is the line.
    assert figures(build, "flags") == {
        **{"p0": [], "p3": [], "p4": []},
        **{"p1": ["speeding"], "p2": ["same_words"]},
    }
    assert {person.platform_id for person in select_people(study, build, "flagged")} == {"p1", "p2"}
    assert [plan(study, "intuition", images).minutes_per_person for images in (3, 10)] == [1.5, 2]


@pytest.mark.parametrize(("size", "flagged"), [(10, True), (2, False)])
def test_ticking_everything_or_nothing_is_flagged_unless_few_words_were_shown(study, size, flagged):
    pools = {item: [f"{w}{item.pk}" for w in POOL[:size]] for item in add_items(study, 3)}
    open_context(study, pools)
    for item, pool in pools.items():
        answer(item, "context", pool, [], pool[:1])
    build = review(study)
    expected = {"p0": ["ticks_everything"] * flagged, "p1": ["ticks_nothing"] * flagged, "p2": []}
    assert figures(build, "flags") == expected


def test_a_worker_does_the_review_and_only_when_something_has_changed(study, work):
    answer(add_item(study, "dog"), "intuition", WORDS)
    study.refresh_from_db()
    assert derived.read(study, quality.review).build is None
    work()
    standing = derived.read(study, quality.review)
    assert standing.up_to_date
    assert figures(standing.build, "answers") == {"p0": 1}
    assert Job.objects.count() == 1


def test_one_character_keywords_count_in_full_and_raise_no_flag(study):
    study.language_tag = "zh"
    study.save()
    for item, words in zip(
        add_items(study, 3), ["狗球草人树", "猫床窗灯书", "船海山云鸟"], strict=True
    ):
        answer(item, "intuition", list(words), [*words[:4], "花"])
    build = review(study)
    assert figures(build, "flags") == {"p0": [], "p1": []}
    assert figures(build, "agreement") == pytest.approx({"p0": 0.8, "p1": 0.8})


def test_agreement_is_measured_in_the_studys_language(study):
    study.language_tag = "es"
    study.save()
    answer(add_item(study, "dog"), "intuition", ["mono", "flores"], ["moño", "flor"])
    assert figures(review(study), "agreement") == {"p0": 0.5, "p1": 0.5}
