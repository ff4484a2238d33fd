import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from evaluation.scores import score


def both_dogs(proposed, gold):
    return {proposed, gold} <= {"dog", "puppy", "hound"}


def test_two_synonyms_score_once_for_one_gold_word():
    result = score([["puppy", "hound", "dog"]], [{"dog", "ball"}], 3, matches=both_dogs)
    assert (result.correct, result.proposed) == (1, 3)


def test_one_word_scores_once_for_two_gold_synonyms():
    assert score([["puppy"]], [{"dog", "hound"}], 1, matches=both_dogs).correct == 1


def test_the_word_average_credits_the_gold_word_that_was_matched():
    # "dog" has P = R = 1 and "ball" has 0.
    result = score([["puppy"]], [{"dog", "ball"}], 1, "word", matches=both_dogs)
    assert (result.precision, result.recall) == (0.5, 0.5)


letters = st.sampled_from("abcdef")


@given(
    st.lists(letters, unique=True, min_size=1),
    st.sets(letters, min_size=1),
    st.sets(st.tuples(letters, letters), min_size=6),
    st.integers(1, 6),
)
def test_lenient_matching_is_a_largest_one_at_every_k(ranked, gold, synonyms, k):
    edges = np.array([[w == g or (w, g) in synonyms for g in gold] for w in ranked[:k]])
    largest = edges[linear_sum_assignment(edges, maximize=True)].sum()
    assert score([ranked], [gold], k, matches=lambda *pair: pair in synonyms).correct == largest
