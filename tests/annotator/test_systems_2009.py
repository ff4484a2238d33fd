"""The worked examples use the articles and document counts in `small_knowledge`."""

import os
import subprocess
import sys
from math import log, sqrt

import pytest

from annotator.document import Document
from annotator.knowledge import load_knowledge
from annotator.systems import get_system, tfidf
from annotator.systems.base import Setup
from tests.annotator.small_knowledge import small_knowledge

SEVEN = ("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    knowledge = small_knowledge(tmp_path_factory.mktemp("knowledge"))

    def run(name, text, *, title="", before=0, seed=0, **parameters):
        setup = Setup(knowledge, seed=seed, parameters=parameters)
        ranking = get_system(name).rank(Document(title, text, "", before), setup)
        return [(keyword.word, pytest.approx(keyword.score)) for keyword in ranking.keywords]

    return run


def words(ranking):
    return [word for word, _ in ranking]


def test_tfidf_weighs_counts_by_rarity(run):
    assert run("tfidf", "bank, bank, bank, bank, dog, dogs, dog, poodle") == [
        ("dog", 3 * log(10)),
        ("poodle", log(100)),
        ("bank", 4 * log(2)),
    ]


def test_lex_divides_tfidf_by_the_least_distance_to_the_image(run):
    assert run("lex", "poodle, and the cat\n\nand the dog, and the dog", before=1) == [
        ("cat", log(10) / 1),
        ("dog", 2 * log(10) / 3),
        ("poodle", log(100) / 4),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_sem_ranks_the_larger_cloud_by_nearness_to_its_centroid(run, seed):
    # The clouds are dog × 3 with cat, and bank with loan. The first's centroid is 3·dog + cat.
    cosine = 2 / sqrt(8)
    length = sqrt(9 + 1 + 2 * 3 * cosine)
    assert run("sem", "bank, cat, dog, loan, dog, dog", seed=seed) == [
        ("dog", (3 + cosine) / length),
        ("cat", (3 * cosine + 1) / length),
    ]


def test_sem_measures_a_cloud_in_occurrences(run):
    assert words(run("sem", "bank, loan, dog, dog, dog")) == ["dog"]


def test_sem_settles_ties_by_the_seed(run):
    clouds = {tuple(words(run("sem", "dog, bank, horse", seed=seed))) for seed in range(20)}
    assert len(clouds) > 1
    assert {len(cloud) for cloud in clouds} == {2}


def test_sal_passes_rank_to_the_words_that_infer_others(run):
    # DSim(cat, dog) = 2/2 · 2/√8 and DSim(poodle, dog) = 1/1 · 1/2, so they share dog's rank in
    # that ratio. Only dog infers them, so dog = 0.15 + 0.85 · (0.3 + 0.85 · dog).
    dog = (0.15 + 0.85 * 0.3) / (1 - 0.85**2)
    cat_share = (2 / sqrt(8)) / (2 / sqrt(8) + 1 / 2)
    assert run("sal", "bank, poodle, cat, dog") == [
        ("dog", dog),
        ("cat", 0.15 + 0.85 * cat_share * dog),
        ("poodle", 0.15 + 0.85 * (1 - cat_share) * dog),
        ("bank", 0.15),
    ]


def test_pic_scores_a_word_by_its_nearest_seed_and_breaks_ties_by_tfidf(run):
    # horse and dog are seeds. foal is related only to pony, and is rarer than bank.
    assert run("pic", "bank, foal, poodle, pony, dog") == [
        ("dog", 1),
        ("pony", 1 / sqrt(2)),
        ("poodle", 1 / 2),
        ("foal", 0),
        ("bank", 0),
    ]


def test_pic_makes_a_seed_of_a_word_above_the_threshold(run):
    assert run("pic", "foal, poodle, pony", threshold=0.7) == [
        ("foal", 1 / sqrt(2)),
        ("pony", 1 / sqrt(2)),
        ("poodle", 1 / 2),
    ]


def test_combined_keeps_the_words_of_all_four_lists_by_summed_rank(run):
    # sem: dog cat. lex: cat (2.30), dog (4 · 2.30 / 5), loan, bank. sal: the two pairs all have
    # rank 1, so tf·idf orders them: dog, loan, cat, bank. pic: dog cat loan bank.
    text = "cat, bank, and the dog, dog, dog, dog, and the loan"
    assert run("combined", text) == [("dog", 4 / (1 + 2 + 1 + 1)), ("cat", 4 / (2 + 1 + 3 + 2))]
    assert words(run("combined", text, depth=2)) == ["dog"]
    assert run("combined", text, depth=1) == []


@pytest.mark.parametrize(
    ("title", "expected"),
    [("Strep Throat", ["strep throat", "strep", "throat"]), ("", ["dog"]), ("Why?", ["dog"])],
)
def test_doctitle_gives_the_title_or_else_the_first_sentence(run, title, expected):
    assert words(run("doctitle", "A dog slept. A cat ran.", title=title)) == expected


@pytest.mark.parametrize("name", SEVEN)
@pytest.mark.parametrize(
    ("text", "expected"),
    [("", []), ("It is so!", []), ("A dog.", ["dog"]), ("The qwzx.", ["qwzx"])],
)
def test_a_page_with_no_nouns_or_one_gives_a_short_list(run, name, text, expected):
    assert words(run(name, text)) == expected


@pytest.mark.parametrize("name", ["sem", "sal", "pic"])
def test_a_long_page_is_cut_to_its_best_words_before_they_are_compared(run, monkeypatch, name):
    monkeypatch.setattr(tfidf, "MOST_WORDS_COMPARED", 1)
    assert words(run(name, "bank, dog, poodle")) == ["poodle"]


def test_runs_repeat_whatever_the_hash_seed_threads_and_order():
    load_knowledge()
    program = f"""
import sys
from annotator.document import Document
from annotator.knowledge import PICTURE_WORDS, load_knowledge
from annotator.systems import get_system
from annotator.systems.base import Setup
pages = [Document("", ", ".join(PICTURE_WORDS[n::3]) + ", a sore throat, a vet") for n in range(3)]
jobs = [(name, page) for name in {SEVEN} for page in pages][:: int(sys.argv[1])]
print(sorted(repr(get_system(name).rank(page, Setup(load_knowledge()))) for name, page in jobs))
"""
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", program, order],
            env=os.environ | {"PYTHONHASHSEED": number, "OMP_NUM_THREADS": number},
        )
        for number, order in (("1", "1"), ("2", "-1"))
    )
    assert one == other
    assert b"sore throat" in one
