"""`tf`, `prior` and `fusion`, on made-up pages."""

import io
import os
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sklearn
from packaging.requirements import Requirement
from packaging.version import Version

from annotator import fusion
from annotator.document import Document, Example
from annotator.fusion import learner, ranker
from annotator.fusion.pages import meaning, read
from annotator.fusion.training import Page, cross_fitted, deal, kin_groups
from annotator.knowledge import load_knowledge
from annotator.model import Model
from annotator.systems import get_system
from annotator.systems.base import CannotLearn, Setup
from tests.annotator.lessons import EXAMPLES, lesson, page, picture

FUSION, PRIOR = get_system("fusion"), get_system("prior")
UNSEEN = page("Ms Okafor says that she owns the violin.", 100)


@pytest.fixture(scope="module")
def setup():
    return Setup(load_knowledge())


@pytest.fixture(scope="module")
def taught(setup):
    return replace(setup, model=FUSION.learn(lesson(EXAMPLES), setup))


def test_tf_counts_forms_together_and_breaks_ties_by_the_pages_order(setup):
    document = Document("", "The horse met a dog. The cat met the dogs.")
    ranking = get_system("tf").rank(document, setup)
    assert [(k.word, k.score) for k in ranking.keywords] == [("dog", 2), ("horse", 1), ("cat", 1)]


def test_prior_gives_every_page_the_commonest_training_keywords(setup):
    golds = [{"sky", "dog"}, {"sky", "cat"}, {"sky", "dog"}, {"ant"}]
    examples = [Example(page("A zebra.", n), frozenset(gold)) for n, gold in enumerate(golds)]
    taught = replace(setup, model=PRIOR.learn(lesson(examples), setup))
    expected = [("sky", 0.75), ("dog", 0.5), ("ant", 0.25), ("cat", 0.25)]
    for document in (UNSEEN, Document("", "")):
        assert [(k.word, k.score) for k in PRIOR.rank(document, taught).keywords] == expected


def test_fusion_says_woman_where_the_page_gives_a_name(taught):
    words = FUSION.rank(UNSEEN, taught).words
    assert set(words[:2]) == {"woman", "violin"}
    other = page("Mr Okafor says that he owns the violin.", 100)
    assert set(FUSION.rank(other, taught).words[:2]) == {"man", "violin"}


@pytest.mark.parametrize("name", fusion.TEXT)
def test_each_ablation_takes_something_away(name, setup, taught):
    without = replace(setup, parameters={name: False})
    model = FUSION.learn(lesson(EXAMPLES[::3]), without)
    words = FUSION.rank(UNSEEN, replace(without, model=model)).words
    assert "violin" in words
    if name == "beyond_page":
        assert "woman" not in words
    else:
        assert set(model.arrays["features"]) < set(taught.model.arrays["features"])


def test_a_saved_model_ranks_as_the_one_that_was_learnt(taught):
    file = io.BytesIO()
    taught.model.save(file)
    file.seek(0)
    loaded = replace(taught, model=Model.load(file))
    assert FUSION.rank(UNSEEN, loaded) == FUSION.rank(UNSEEN, taught)


def test_neither_the_lessons_order_nor_dev_keywords_change_the_model(setup, taught):
    dev = [Example(UNSEEN, frozenset({"zeppelin"}))]
    again = FUSION.learn(replace(lesson(EXAMPLES[::-1]), dev=dev), setup)
    assert again.image_hashes == taught.model.image_hashes
    for name, array in taught.model.arrays.items():
        np.testing.assert_array_equal(again.arrays[name], array)


def test_another_process_learns_and_ranks_the_same(taught):
    script = f"""
from annotator.knowledge import load_knowledge
from annotator.systems.base import Setup
from annotator.systems.fusion import SYSTEM
from tests.annotator.lessons import EXAMPLES, lesson, page
model = SYSTEM.learn(lesson(EXAMPLES), Setup(load_knowledge()))
print(ascii(SYSTEM.rank(page({UNSEEN.caption!r}, 100), Setup(load_knowledge(), model=model))))
"""
    environment = os.environ | {"PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "3"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == ascii(FUSION.rank(UNSEEN, taught))


@pytest.mark.parametrize("system", [FUSION, PRIOR])
def test_a_model_never_annotates_an_image_that_it_learnt_from(system, setup):
    taught = replace(setup, model=system.learn(lesson(EXAMPLES[:12]), setup))
    with pytest.raises(ValueError, match="may not annotate"):
        system.rank(replace(UNSEEN, picture=EXAMPLES[0].document.picture), taught)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": None}, "needs a model"),
        ({"word_classes": "content"}, "word_classes = nouns"),
        ({"parameters": {"memory": False}}, "memory = True"),
    ],
)
def test_a_run_cannot_claim_settings_that_its_model_lacks(change, message, taught):
    with pytest.raises(ValueError, match=message):
        FUSION.rank(UNSEEN, replace(taught, **change))


NEXT_TO_NO_WORDS = ["", "?!", "日本語", "Dog"]


@pytest.mark.parametrize("text", NEXT_TO_NO_WORDS)
def test_a_page_with_next_to_no_words_gets_some_and_is_not_filled_with_guesses(text, taught):
    assert 1 <= len(FUSION.rank(Document("", text), taught).words) < 5


def test_a_short_page_keeps_its_own_word_and_its_titles(taught):
    assert FUSION.rank(Document("", "Dog"), taught).words[0] == "dog"
    assert "zebra" in FUSION.rank(Document("Zebra", ""), taught).words


@pytest.mark.parametrize("text", NEXT_TO_NO_WORDS)
def test_a_model_that_knows_no_short_pages_still_gives_the_usual_keywords(text, taught):
    chosen = {name: value for name, value in taught.model.chosen.items() if name != "short_page"}
    older = replace(taught, model=replace(taught.model, chosen=chosen))
    assert {"man", "woman"} <= set(FUSION.rank(Document("", text), older).words[:5])


def test_least_chance_ends_the_list_and_needs_no_new_model(taught):
    whole = FUSION.rank(UNSEEN, taught).keywords
    likely = FUSION.rank(UNSEEN, replace(taught, parameters={"least_chance": 0.3})).keywords
    assert likely == tuple(keyword for keyword in whole if keyword.score >= 0.3) != whole


@pytest.mark.parametrize(
    ("system", "examples", "message"),
    [
        (PRIOR, [], "at least one item"),
        (FUSION, EXAMPLES[:9], "at least 10 items.*there are 9"),
        (FUSION, [replace(one, keywords=frozenset()) for one in EXAMPLES], "there are 0"),
        (FUSION, [EXAMPLES[0]] * 12, "all share their text or their image"),
        (
            FUSION,
            [
                Example(Document("", "", picture=picture(n)), frozenset({f"w{n}"}))
                for n in range(12)
            ],
            "right and wrong words",
        ),
    ],
)
def test_too_little_to_learn_from_is_refused_with_the_reason(system, examples, message, setup):
    with pytest.raises(CannotLearn, match=message):
        system.learn(lesson(examples), setup)


def test_a_lesson_past_the_limit_is_sampled(setup, monkeypatch):
    monkeypatch.setattr(learner, "MOST_EXAMPLES", 12)
    model = FUSION.learn(lesson(EXAMPLES), setup)
    assert model.chosen["train_items"] == len(model.image_hashes) == 12


def test_no_training_page_gets_features_from_its_own_keywords_or_its_copys(setup):
    first = EXAMPLES[0].document
    documents = [first, replace(first, picture=picture(99)), *(e.document for e in EXAMPLES[1:12])]
    folds = deal(kin_groups(documents), seed=0)
    settings = FUSION.settings(setup.parameters)

    def rows_when_the_pair_is(keyword):
        golds = [frozenset({keyword})] * 2 + [one.keywords for one in EXAMPLES[1:12]]
        pages = [Page(read(document, setup), None) for document in documents]
        items = [replace(one, keywords=gold) for one, gold in zip(pages, golds, strict=True)]
        rows = dict(cross_fitted(items, folds, None, setup, settings, {}))
        return [rows[item] for item in items]

    before, after = rows_when_the_pair_is("zeppelin"), rows_when_the_pair_is("kettle")
    for own in (0, 1):
        assert before[own].words == after[own].words
        np.testing.assert_array_equal(before[own].values, after[own].values)
    assert any("zeppelin" in rows.words for rows in before[2:])


def test_pages_are_kin_by_image_or_by_most_of_their_text_but_not_by_a_footer():
    def with_footer(text, number):
        return Document("", f"{text}\n\nAll rights reserved.", picture=picture(number))

    story = "The ferry left the harbour at dawn with forty sheep."
    groups = kin_groups(
        [
            with_footer(story, 0),
            with_footer(f"{story.upper()}\n\nIt came back at dusk.", 1),
            with_footer("Bees keep their hive warm all through the winter.", 1),
            with_footer("A glacier moves a few metres in a year.", 2),
        ]
    )
    assert groups[0] == groups[1] == groups[2] != groups[3]


def test_images_that_look_the_same_are_kin_whatever_their_hashes():
    images = np.array([[1, 0], [0.99, 0.141], [0, 1]])
    groups = kin_groups([one.document for one in EXAMPLES[:3]], images)
    assert groups[0] == groups[1] != groups[2]


def test_the_arrays_predict_what_scikit_learn_does():
    draw = np.random.default_rng(0)
    values = draw.normal(size=(1500, 4)).astype(np.float32)
    values[:, 2], values[:, 3] = values[:, 2].round(), 1
    correct = values[:, 0] * values[:, 1] + values[:, 2] + draw.normal(size=1500) > 1
    trees, linear = ranker.fit(values[:1000], correct[:1000], seed=0)
    exact = values.astype(np.float64)
    expected = 0.6 * trees.decision_function(exact) + 0.4 * linear.decision_function(exact)
    found = ranker.log_odds(ranker.to_arrays(trees, linear), values)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_only_the_tested_series_of_scikit_learn_can_be_installed():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    allowed = {r.name: r.specifier for r in map(Requirement, project["dependencies"])}
    major, minor = Version(sklearn.__version__).release[:2]
    nearby = [f"{major}.{minor + step}" for step in (-1, 0, 1)]
    assert list(allowed["scikit-learn"].filter(nearby)) == [f"{major}.{minor}"]


def test_wordnet_tells_things_from_ideas_and_follows_names_up_to_their_kind():
    assert meaning("violin").concreteness == 1
    assert meaning("democracy").concreteness == 0
    assert {"physicist", "scientist"} <= set(meaning("einstein").hypernyms)


def test_listing_these_systems_imports_no_heavy_library():
    script = """
import sys
from annotator.systems import get_system
for name in ("tf", "prior", "fusion", "siglip", "fusion-vision"):
    get_system(name).missing()
print(*{"torch", "transformers", "sklearn", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
