"""Simulated golds and runs, with a few common words and many rare ones."""

WORDS = [f"w{n}" for n in range(200)]
WEIGHTS = [1 / (n + 1) for n in range(200)]


def draw(rng, size):
    return list(dict.fromkeys(rng.choices(WORDS, WEIGHTS, k=size)))


def random_golds(rng, items):
    return [set(draw(rng, rng.randint(2, 9))) for _ in range(items)]


def random_run(rng, golds, skill=0.3):
    run = []
    for gold in golds:
        known = [word for word in sorted(gold) if rng.random() < skill]
        words = list(dict.fromkeys(known + draw(rng, rng.randint(1, 8))))
        rng.shuffle(words)
        run.append(words)
    return run
