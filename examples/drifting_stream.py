"""Follow a stream whose topics drift: predict, learn, decay, checkpoint and resume."""

import tempfile
from pathlib import Path

import numpy as np

import fastnb

N_TOPICS, N_WORDS, N_DAYS = 3, 200, 60
RESTART_DAY = 25


def daily_batches():
    """Word counts and topics. Each day, a tenth of every topic's vocabulary is replaced."""
    random = np.random.default_rng(0)
    vocabulary = random.dirichlet(np.full(N_WORDS, 0.2), N_TOPICS)
    for _ in range(N_DAYS):
        vocabulary = 0.9 * vocabulary + 0.1 * random.dirichlet(np.full(N_WORDS, 0.05), N_TOPICS)
        topics = random.integers(N_TOPICS, size=200)
        yield random.multinomial(5, vocabulary[topics]), topics


def follow(decay, checkpoint=None):
    """The accuracy on each day's rows before learning them, averaged over the days."""
    model, accuracies = fastnb.MultinomialNB(alpha=0.1), []
    for day, (X, y) in enumerate(daily_batches()):
        if checkpoint and day == RESTART_DAY:
            model = fastnb.load(checkpoint)  # as a restarted service would
        if day:
            accuracies.append(np.mean(model.predict(X) == y))
            model.decay(decay)
        model.partial_fit(X, y)
        if checkpoint:
            model.save(checkpoint)
    return np.mean(accuracies)


if __name__ == "__main__":
    print(f"Remembering everything: {follow(decay=1):.2%}")
    print(f"With decay:             {follow(decay=0.5):.2%}")
    with tempfile.TemporaryDirectory() as folder:
        print(f"With decay, restarted:  {follow(0.5, Path(folder) / 'topics.fastnb'):.2%}")
