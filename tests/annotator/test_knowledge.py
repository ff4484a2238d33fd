import random
from math import log, sqrt

import numpy as np
import pytest

from annotator.knowledge import PICTURE_WORDS, base, build_knowledge, load_knowledge
from annotator.knowledge.base import Vector, dot_products, shared_counts
from annotator.text import normalise
from benchmarks.knowledge import correlation
from tests.annotator.small_knowledge import small_knowledge
from tests.outside import shared


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("knowledge")


@pytest.fixture(scope="module")
def small(folder):
    return small_knowledge(folder)


def test_esa_is_the_cosine_of_concept_vectors(small):
    # dog is in 4 articles; cat in 2, both with dog; poodle in 1, with dog.
    cosines = small.relatedness(["dog", "qwzx"], ["dog", "cat", "poodle", "bank", "qwzx"])
    assert cosines == pytest.approx(np.array([[1, 2 / sqrt(8), 1 / 2, 0, 0], [0] * 5]))


def test_a_phrase_means_what_its_words_share_or_else_their_sum(small):
    cosines = small.relatedness(["dog leash", "poodle bank"], ["leash", "cat", "bank"])
    assert cosines == pytest.approx(np.array([[1, 0, 0], [0, 0, 1 / sqrt(2)]]))


def test_inference_has_a_direction(small):
    shares = small.inference(["dog", "poodle", "dog cat", "qwzx"])
    expected = [[1, 1 / 4, 2 / 4, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0]]
    assert shares == pytest.approx(np.array(expected))


def test_idf_follows_the_document_counts(small):
    assert small.idf("dog") == pytest.approx(log(1000 / 100))
    assert small.idf("dog poodle") == pytest.approx(log(1000 / 10))
    assert small.idf("qwzx") == pytest.approx(log(1000), abs=1e-4)


def test_a_joined_base_averages_the_cosines_and_brings_its_idf(small, folder):
    default, joined = load_knowledge(), load_knowledge(folder / "base")
    both = default.relatedness(["dog", "cat"]) + small.relatedness(["dog", "cat"])
    assert joined.relatedness(["dog", "cat"]) == pytest.approx(both / 2)
    assert joined.relatedness(["violin"]) == pytest.approx(np.ones((1, 1)))
    assert joined.idf("dog") == small.idf("dog") != default.idf("dog")
    assert len({default.fingerprint, joined.fingerprint, small.fingerprint}) == 3


def test_the_papers_idf_can_be_chosen_without_a_corpus(tmp_path):
    build_knowledge(shared("data/knowledge/bnc-frequencies.tsv"), tmp_path / "bnc")
    bnc, words = load_knowledge(tmp_path / "bnc"), ["dog", "cat"]
    assert bnc.idf("dog") == pytest.approx(log(4054 / 1325))
    assert np.array_equal(bnc.relatedness(words), load_knowledge().relatedness(words))


def test_the_default_base_knows_everyday_and_recent_words():
    default = load_knowledge()
    (related, unrelated), *_ = default.relatedness(["doctor"], ["hospital", "volcano"])
    assert related > unrelated
    assert default.idf("people") < default.idf("smartphone") < default.idf("qwzxqwzx")


def test_the_default_base_agrees_with_people_on_wordsim():
    assert correlation(load_knowledge(), shared("data/knowledge/wordsim-353.txt")) >= 0.65


def test_a_cosine_does_not_depend_on_the_other_words_asked_about():
    default = load_knowledge()
    among_many = default.relatedness(["tiger", *PICTURE_WORDS], ["lion", *PICTURE_WORDS])
    assert among_many[0, 0] == default.relatedness(["tiger"], ["lion"])[0, 0] > 0


def test_ogdens_list_is_whole_and_in_normal_form():
    assert len({normalise(word) for word in PICTURE_WORDS} & set(PICTURE_WORDS)) == 200


def test_vectors_with_very_large_ids_multiply():
    one = Vector(np.array([7, 4_000_000_000], np.uint32), np.array([2.0, 3.0]))
    other = Vector(np.array([8, 4_000_000_000], np.uint32), np.array([5.0, 7.0]))
    assert dot_products([one], [one, other]).tolist() == [[13, 21]]


def test_sampled_counts_are_exact_for_rare_words_and_near_for_common_ones():
    draw = random.Random(0)
    sets = [set(draw.sample(range(200_000), size)) for size in (50, 60_000, 100_000)]
    counts = shared_counts([np.array(sorted(ids), np.uint32) for ids in sets])
    assert counts[0].tolist() == [len(sets[0] & ids) for ids in sets]
    three_standard_errors = 3 * 0.5 / sqrt(base.IDS_SAMPLED) * 60_000
    assert counts[1, 2] == pytest.approx(len(sets[1] & sets[2]), abs=three_standard_errors)
