import hashlib
import json
import random
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from annotator.document import Document, Example, Picture
from annotator.knowledge import load_knowledge
from annotator.model import Model
from annotator.systems import get_system
from annotator.systems.base import CannotLearn, Lesson, Setup
from annotator.text import text_keywords, withhold_caption
from benchmarks.manifest import Item, examples

BOTH = pytest.mark.parametrize("name", ["lavrenko03", "extmodel"])
# The colour tells the caption's first noun, and only the page tells its second.
COLOURS = {"tomato": (200, 30, 30), "lawn": (30, 180, 30), "ocean": (30, 30, 200)}
SUBJECTS = ["farmer", "sailor", "teacher", "doctor", "pilot"]


def picture(thing, number):
    noise = np.random.default_rng(number).integers(-25, 25, (10, 12, 3))
    file = BytesIO()
    Image.fromarray((COLOURS[thing] + noise).astype("uint8")).save(file, "PNG")
    return Picture(hashlib.sha256(file.getvalue()).hexdigest(), file.getvalue)


def example(number):
    thing, subject = list(COLOURS)[number % 3], SUBJECTS[number % 5]
    caption = f"The {thing} and the {subject}."
    text = f"The {subject} is in the town. The {subject} sings."
    document = Document("", text, caption, picture=picture(thing, number))
    return Example(document, frozenset(text_keywords(caption)))


TRAIN = [example(number) for number in range(30)]
DEV = [example(number) for number in range(30, 45)]
PAGE = Document("", "The pilot is near a zeppelin. The pilot sings.", picture=picture("ocean", 99))


def found_in_top_two(ranked, golds):
    return sum(len(gold & set(words[:2])) for words, gold in zip(ranked, golds, strict=True))


def learnt(name, train=TRAIN, dev=DEV, word_classes="nouns", **parameters):
    setup = Setup(load_knowledge(), word_classes, parameters=parameters)
    return replace(setup, model=get_system(name).learn(Lesson(train, dev, found_in_top_two), setup))


@pytest.fixture(scope="module")
def setups():
    return {name: learnt(name) for name in ("lavrenko03", "extmodel")}


@pytest.fixture
def rank(setups):
    return lambda name, page, setup=None: get_system(name).rank(page, setup or setups[name])


def test_lavrenko03_names_what_the_image_shows_and_ignores_the_page(rank):
    ranking = rank("lavrenko03", PAGE)
    assert ranking.words[0] == "ocean"
    assert set(ranking.words) == {*COLOURS, *SUBJECTS}
    assert rank("lavrenko03", replace(PAGE, title="Lawns", text="The lawn.")) == ranking


def test_extmodel_joins_the_image_and_the_page(rank, setups):
    assert set(rank("extmodel", PAGE).words[:2]) == {"ocean", "pilot"}
    assert setups["extmodel"].model.chosen["equation_7"] == "page"
    assert setups["extmodel"].model.chosen["dev_score"] == 2 * len(DEV)


def test_extmodel_can_propose_a_word_that_training_never_saw(rank):
    assert "zeppelin" in rank("extmodel", PAGE).words


def test_only_the_100_best_words_of_a_page_join_the_vocabulary(rank):
    letters = "bcdfghjklmnp"
    rare = [f"zo{first}{second}ite" for first in letters for second in letters][:100]
    text = " ".join(f"The {word} and the {word}." for word in rare) + " The zeppelin."
    setup = learnt("extmodel", lda=False)
    only_the_page = replace(setup.model, chosen={**setup.model.chosen, "alpha": 0.0})
    words = rank("extmodel", replace(PAGE, text=text), replace(setup, model=only_the_page)).words
    assert words == rare


@BOTH
def test_the_neighbours_are_the_training_images_that_look_alike(rank, name):
    neighbours = rank(name, PAGE).neighbours
    captions = {item.document.picture.sha256: item.keywords for item in TRAIN}
    assert all("ocean" in neighbour.words for neighbour in neighbours)
    assert all(set(neighbour.words) == captions[neighbour.sha256] for neighbour in neighbours)
    weights = [neighbour.weight for neighbour in neighbours]
    assert weights == sorted(weights, reverse=True)
    assert 0 < sum(weights) <= 1 + 1e-9


@BOTH
def test_no_test_caption_or_alt_text_changes_a_withheld_run(rank, name):
    def run(caption, alt):
        pages = [replace(example(number).document, caption=caption) for number in range(50, 56)]
        copied = [replace(page, text=f"{page.text}\n\n{caption}") for page in pages]
        items = [Item("", "test", page, alt) for page in copied]
        return [rank(name, each.document) for each in examples(items, "test", "caption")]

    first = run("A tomato on the lawn.", "A red tomato")
    assert len(first) == 6
    assert run("The doctor rides a giraffe.", "A tall giraffe") == first


def test_a_seen_caption_is_part_of_the_document(rank):
    assert "giraffe" in rank("extmodel", replace(PAGE, caption="A giraffe.")).words


@BOTH
def test_the_model_is_the_same_whatever_the_order_and_whether_captions_are_seen(setups, name):
    def withheld(items):
        shuffled = random.Random(0).sample(items, len(items))
        return [replace(item, document=withhold_caption(item.document)) for item in shuffled]

    again, first = learnt(name, withheld(TRAIN), withheld(DEV)).model, setups[name].model
    assert again.chosen == first.chosen
    np.testing.assert_equal(dict(again.arrays), dict(first.arrays))


@BOTH
def test_a_stored_model_gives_the_same_ranking_whatever_else_was_annotated(rank, setups, name):
    file = BytesIO()
    setups[name].model.save(file)
    file.seek(0)
    restored = replace(setups[name], model=Model.load(file))
    rank(name, example(60).document)
    assert rank(name, PAGE, restored) == rank(name, PAGE)
    assert json.loads(json.dumps(restored.model.chosen)) == setups[name].model.chosen


@BOTH
@pytest.mark.parametrize("item", [TRAIN[0], DEV[0]])
def test_a_model_never_annotates_an_image_that_it_learnt_from(rank, name, item):
    with pytest.raises(ValueError, match="may not annotate"):
        rank(name, item.document)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parameters": {"lda": False}}, "learnt with lda = True"),
        ({"word_classes": "content"}, "learnt with word_classes = nouns"),
        ({"model": None}, "needs a model"),
    ],
)
def test_a_run_cannot_claim_settings_that_its_model_lacks(rank, setups, change, message):
    with pytest.raises(ValueError, match=message):
        rank("extmodel", PAGE, replace(setups["extmodel"], **change))


@BOTH
@pytest.mark.parametrize("page", [Document("", ""), replace(PAGE, picture=None)])
def test_a_page_with_no_image_is_annotated_without_neighbours(rank, name, page):
    ranking = rank(name, page)
    scores = [keyword.score for keyword in ranking.keywords]
    assert "ocean" in ranking.words
    assert scores == sorted(scores, reverse=True)
    assert ranking.neighbours == ()


@BOTH
def test_without_the_image_the_picture_is_never_opened(rank, name):
    setup = learnt(name, image=False)
    closed = replace(PAGE, picture=Picture("0" * 64, lambda: pytest.fail("opened")))
    assert rank(name, closed, setup) == rank(name, PAGE, setup)
    assert "beta" not in setup.model.chosen


def test_without_the_document_the_text_changes_nothing(rank):
    setup = learnt("extmodel", document=False)
    other = replace(PAGE, text="The doctor and the doctor.")
    assert rank("extmodel", other, setup) == rank("extmodel", PAGE, setup)


@pytest.mark.parametrize(("name", "lda"), [("lavrenko03", True), ("extmodel", False)])
def test_lda_can_be_switched_on_or_off(rank, name, lda):
    scores = {k.word: k.score for k in rank(name, PAGE, learnt(name, lda=lda)).keywords}
    assert scores["pilot"] > 0
    assert (scores["doctor"] < 0) == lda


@pytest.mark.parametrize(("cutoff", "kept"), [(4, True), (5, False)])
def test_the_cutoff_drops_words_seen_fewer_times(rank, cutoff, kept):
    train = [replace(item, keywords=item.keywords | {"kite"}) for item in TRAIN[:4]] + TRAIN[4:]
    words = rank("lavrenko03", PAGE, learnt("lavrenko03", train, cutoff=cutoff)).words
    assert ("kite" in words) == kept


def test_content_words_include_verbs(rank):
    assert "sing" in rank("extmodel", PAGE, learnt("extmodel", word_classes="content")).words
    assert "sing" not in rank("extmodel", PAGE).words


@pytest.mark.parametrize(
    "thirtieth",
    [
        TRAIN[0],
        replace(TRAIN[-1], keywords=frozenset()),
        replace(TRAIN[-1], document=replace(PAGE, picture=None)),
    ],
)
def test_too_few_usable_items_are_refused_with_the_minimum(thirtieth):
    with pytest.raises(CannotLearn, match=r"at least 30 .* there are 29"):
        learnt("extmodel", [*TRAIN[:-1], thirtieth])


def test_a_cutoff_that_leaves_no_word_is_refused():
    with pytest.raises(CannotLearn, match="lower the setting “cutoff”"):
        learnt("extmodel", cutoff=1000)


@pytest.mark.parametrize("dev", [[], TRAIN])
def test_with_no_dev_images_of_its_own_it_tunes_on_part_of_train(rank, dev):
    setup = learnt("lavrenko03", dev=dev)
    assert setup.model.chosen["held_out_of_train"]
    assert setup.model.chosen["dev_items"] == 10
    assert len(setup.model.arrays["hashes"]) == len(TRAIN)
    assert rank("lavrenko03", PAGE, setup).words[0] == "ocean"


def test_training_pages_may_have_no_text(rank):
    train = [replace(item, document=replace(item.document, text="")) for item in TRAIN]
    assert "ocean" in rank("extmodel", PAGE, learnt("extmodel", train)).words[:3]


def test_progress_reaches_the_end_of_every_stage():
    stages = {}
    lesson = Lesson(TRAIN, DEV, found_in_top_two, lambda stage, *at: stages.update({stage: at}))
    get_system("lavrenko03").learn(lesson, Setup(load_knowledge()))
    assert "Tuning" in stages
    assert all(done == total for done, total in stages.values())
