"""Text in production: tokens of one's own, pruning, and a stream that never ends."""

import copy
import io
import re
import time
import tracemalloc
from collections import deque

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks import checks
from benchmarks.corpora import newsgroups
from benchmarks.peers import FASTNB, SKLEARN
from benchmarks.timing import ratio
from fastnb import TextNB

DAYS, RECENT, DECAY = 1000, 30, 0.95


def size_of(model):
    model.save(file := io.BytesIO())
    return file.tell()


def test_token_lists(race, figure, data_directory):
    texts, y = newsgroups(data_directory)[0].train
    lists = list(map(re.compile(r"\w+").findall, texts))
    peer = make_pipeline(CountVectorizer(analyzer=lambda tokens: tokens), MultinomialNB())
    calls = {
        FASTNB: lambda: TextNB(textbook=True, unseen="ignore").fit(lists, y),
        SKLEARN: lambda: peer.fit(lists, y),
    }

    def alike(*models):
        checks.close(atol=1e-9)(*(model.predict_log_proba(lists[:200]) for model in models))

    race("Fit, token lists", calls, check=alike, floor=5)
    found = ratio(
        lambda: TextNB(textbook=True, symbols=True).fit(texts, y),
        lambda: TextNB(textbook=True).fit(texts, y),
    )
    figure("Fit with symbols=True, over the defaults", found, "times")
    found = ratio(
        lambda: TextNB(textbook=True, tokenizer=str.split).fit(texts, y),
        lambda: deque(map(str.split, texts), 0),
    )
    figure("Fit with tokenizer=str.split, over the splitting alone", found, "times")


@pytest.mark.parametrize("weighting", ["count", "log-l2"])
def test_pruning(figure, data_directory, weighting):
    ((train, test),) = newsgroups(data_directory)
    whole = TextNB("complement", 0.1, weighting, "ignore", textbook=True, ngram_range=(1, 2)).fit(
        *train
    )
    for most in (None, 300_000, 100_000, 30_000, 10_000):
        model = whole if most is None else copy.deepcopy(whole).prune(max_terms=most)
        name = f"20 Newsgroups, {len(model.vocabulary_):,} words and bigrams, {weighting}"
        limit = size_of(whole) / 1e7 if most == 100_000 else None
        figure(f"{name}: file", size_of(model) / 1e6, "MB", limit)
        figure(f"{name}: accuracy", 100 * model.score(*test), "%")


def mail(day, n=500):
    """A fifth is spam. Each class's own words move on daily, and every message has new junk."""
    rng = np.random.default_rng(day)
    y = rng.random(n) < 0.2
    common, topics = rng.zipf(1.3, (n, 20)) % 20_000, 10 * day + rng.integers(600, size=(n, 3))
    sides = y[:, None] ^ (rng.random((n, 3)) < 0.15)
    texts = [
        " ".join(
            [f"w{j}" for j in common[row]]
            + [f"t{j}x{side:d}" for j, side in zip(topics[row], sides[row], strict=True)]
            + [f"j{day}x{row}x{j}" for j in range(3)]
        )
        for row in range(n)
    ]
    return texts, y


def test_a_thousand_days(figure):
    days = [mail(day) for day in range(DAYS)]
    model, seconds, memory, found = (
        TextNB(textbook=True, alpha=0.1, unseen="ignore", max_terms=20_000),
        [],
        [],
        [],
    )
    for day, (texts, y) in enumerate(days):
        start = time.perf_counter()
        answers = model.predict(texts) if day else y
        (model.decay(DECAY) if day else model).partial_fit(texts, y)
        seconds.append(time.perf_counter() - start)
        if day >= 100 and day % 10 == 0:
            recent = (np.concatenate(own) for own in zip(*days[day - RECENT : day], strict=True))
            refitted = TextNB(textbook=True, alpha=0.1, unseen="ignore").fit(*recent).predict(texts)
            found.append([y.sum(), answers[y].sum(), refitted[y].sum()])
            tracemalloc.start()
            held = copy.deepcopy(model)
            memory.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.stop()
            assert len(held.vocabulary_) <= 20_000
    for name, values in (("memory", memory), ("time a batch", seconds[100:])):
        medians = np.median(np.reshape(values, (9, -1)), axis=1)
        figure(
            f"Days 100 to 1,000: {name}, highest hundred over lowest",
            np.max(medians) / np.min(medians),
            "times",
            1.2,
        )
    spam, streamed, refitted = np.sum(found, axis=0)
    assert refitted > spam / 2  # or there would be nothing to keep up with
    figure("Days 100 to 1,000: recall of the stream", 100 * streamed / spam, "%")
    figure(
        f"Its loss to a fit on the last {RECENT} days",
        100 * (refitted - streamed) / spam,
        "points",
        2,
    )
