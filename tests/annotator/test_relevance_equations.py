"""The vectorised model against Feng and Lapata's equations, read one loop at a time."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from annotator.relevance import Choice, Options
from annotator.relevance.estimator import Estimator, Evidence, Kernel
from annotator.relevance.training import Captioned, Page, Topics, fit

CAPTIONS = ["dog grass", "dog ball sky", "cat", "sky sea", "cat grass"]
DOCUMENTS = ["dog dog walk grass", "ball walk sky", "cat cat cat milk", "sea sea sky", "milk"]
TEXT = "dog milk milk kite"
WORDS = sorted({*" ".join([*CAPTIONS, *DOCUMENTS, TEXT]).split()})


def page(text, regions):
    counts = Counter(text.split())
    return Page(counts, tuple(counts), regions)


def small_case(dtype):
    images = np.random.default_rng(1).normal(3, [1, 5, 0.1], (6, 4, 3)).astype(dtype)
    return images[:-1], images[-1]


def standardised(image, training_images):
    columns = np.concatenate(training_images).astype(float).T
    return [
        [(float(x) - column.mean()) / column.std() for x, column in zip(v, columns, strict=True)]
        for v in image
    ]


def equation_3(image, s, beta):
    product = 1.0
    for v_r in image:
        k, total = len(v_r), 0.0
        for v_i in s:
            form = sum((a - b) * (1 / beta) * (a - b) for a, b in zip(v_r, v_i, strict=True))
            total += math.exp(-form / 2) / math.sqrt(2**k * math.pi**k * beta**k)
        product *= total / len(s)
    return product


def equation_7(word, document):
    return document.split().count(word) / len(document.split())


def equation_6(word, s, mu):
    n_w = sum(word in caption.split() for caption in CAPTIONS)
    return (mu * (word in CAPTIONS[s].split()) + n_w) / (mu + len(CAPTIONS))


def equation_5(word, s, choice):
    document = TEXT if choice.equation_7 == "page" else DOCUMENTS[s]
    from_caption = equation_6(word, s, choice.mu)
    return choice.alpha * from_caption + (1 - choice.alpha) * equation_7(word, document)


def equation_4(words, s, choice):
    product = 1.0
    for word in WORDS:
        product *= equation_5(word, s, choice) if word in words else 1 - equation_5(word, s, choice)
    return product


def multinomial(word, s, mu):
    """Lavrenko et al. 2003: a caption's counts under a Dirichlet prior."""
    every, own = " ".join(CAPTIONS).split(), CAPTIONS[s].split()
    return (mu * every.count(word) / len(every) + own.count(word)) / (mu + len(own))


def equation_1(images, image, beta):
    """P(V, W) as a function of P(W|s)."""
    likelihoods = [
        equation_3(standardised(image, images), standardised(s, images), beta) for s in images
    ]
    prior = 1 / len(images)  # Equation 2.
    return lambda words_given: sum(p * words_given(s) * prior for s, p in enumerate(likelihoods))


def vectorised(images, image, options, choice):
    train = [
        Captioned(str(s), page(DOCUMENTS[s], images[s]), frozenset(CAPTIONS[s].split()))
        for s in range(len(images))
    ]
    estimator = Estimator(fit(train, options, seed=0), options)
    new = page(TEXT, image)
    [weights] = estimator.weights(new, [choice.beta])
    words, scores = Evidence(estimator, estimator.candidates(new), weights).best(choice)
    return dict(zip(words, scores, strict=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("reading", ["training", "page"])
@pytest.mark.parametrize(("beta", "mu", "alpha"), [(0.5, 2.0, 0.3), (4.0, 50.0, 0.9)])
def test_extmodel_matches_equations_1_to_7(dtype, reading, beta, mu, alpha):
    images, image = small_case(dtype)
    choice = Choice(mu, beta, alpha, reading)
    joint_of = equation_1(images, image, beta)
    joint = {
        words: joint_of(lambda s, words=words: equation_4(words, s, choice))
        for size in range(len(WORDS) + 1)
        for words in combinations(WORDS, size)
    }
    expected = {
        word: sum(p for words, p in joint.items() if word in words) / sum(joint.values())
        for word in " ".join([*CAPTIONS, TEXT]).split()
    }

    options = Options("bernoulli", cutoff=1, image=True, document=True, lda=False)
    possible = {word: p for word, p in expected.items() if p}
    assert vectorised(images, image, options, choice) == pytest.approx(possible, rel=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("beta", "mu"), [(0.5, 2.0), (4.0, 50.0)])
def test_lavrenko03_matches_equations_1_to_3_with_multinomial_words(dtype, beta, mu):
    images, image = small_case(dtype)
    joint_of = equation_1(images, image, beta)
    expected = {
        word: joint_of(lambda s, word=word: multinomial(word, s, mu)) / joint_of(lambda s: 1)
        for word in " ".join(CAPTIONS).split()
    }
    options = Options("multinomial", cutoff=1, image=True, document=False, lda=False)
    assert vectorised(images, image, options, Choice(mu, beta)) == pytest.approx(expected, rel=1e-6)


def test_the_kernel_is_equation_3_across_blocks_and_for_several_betas_at_once():
    images = np.random.default_rng(2).normal(size=(601, 3, 2))
    found = Kernel(images[1:]).log_likelihoods(images[0], [0.5, 8])
    expected = [[equation_3(images[0], s, beta) for s in images[1:]] for beta in (0.5, 8)]
    assert np.allclose(np.exp(found), expected, rtol=1e-9, atol=0)


@pytest.fixture(scope="module")
def full_size():
    return np.random.default_rng(3).standard_normal((2881, 30, 46), dtype=np.float32)


@pytest.mark.parametrize("beta", [0.01, 1, 4])
def test_nothing_underflows_at_the_size_of_the_paper(full_size, beta):
    image = full_size[1234] + np.float32(0.7)
    kernel = Kernel(full_size)
    [logs] = kernel.log_likelihoods(image, [beta])
    [weights] = kernel.weights(image, [beta])

    assert logs.max() < math.log(np.finfo(np.float64).smallest_subnormal)
    for s in (0, 1234, 2880):
        squares = np.square(image[:, None].astype(float) - full_size[s]).sum(axis=2)
        terms = -squares / (2 * beta) - 23 * math.log(2 * math.pi * beta) - math.log(30)
        assert logs[s] == pytest.approx(np.logaddexp.reduce(terms, axis=1).sum(), rel=1e-6)
    assert weights.sum() == pytest.approx(1)
    assert weights.argmax() == 1234


def test_the_weights_are_the_same_on_any_number_of_cores(full_size):
    kernel = Kernel(full_size[1:])
    found = []
    for cores in (1, 3):
        with threadpool_limits(cores):
            found.append(kernel.weights(full_size[0], [16]))
    assert np.array_equal(*found)


def test_topics_are_inferred_from_plain_arrays_as_scikit_learn_infers_them():
    counts = np.random.default_rng(4).poisson(0.4, (60, 80)).astype(float)
    peer = LatentDirichletAllocation(20, random_state=0).fit(csr_array(counts[5:]))
    found = [Topics(peer.components_).mixture(document) for document in counts[:5]]
    assert np.allclose(found, peer.transform(counts[:5]), atol=1e-6)


def test_a_word_off_the_topic_gives_its_place_to_one_further_down():
    # The paper's example: w2 and w5 are not topic indicators, so w6 and w7 take their places.
    words = [f"w{number}" for number in range(1, 8)]
    train = [Captioned(str(n), page("", None), frozenset(words[:n])) for n in range(1, 8)]
    plain = Options("bernoulli", cutoff=1, image=False, document=False, lda=False)
    topics = np.array([[9, 0, 9, 9, 0, 9, 9], [0, 9, 0, 0, 9, 0, 0]]) * 10 + 0.05
    with_lda = Options("bernoulli", cutoff=1, image=False, document=False, lda=True)
    estimator = Estimator({**fit(train, plain, seed=0), "topics": topics}, with_lda)

    def annotate(text):
        new = page(text, None)
        [weights] = estimator.weights(new, [1])
        return Evidence(estimator, estimator.candidates(new), weights).best(Choice(mu=1))[0]

    assert annotate("w1 w3 w3 w4 w6") == ["w1", "w3", "w4", "w6", "w7", "w2", "w5"]
    assert annotate("nothing known") == words
