"""Real shapes: document-term matrices, frames, images and many dense classes."""

import functools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from benchmarks import checks
from benchmarks.corpora import newsgroups
from benchmarks.jobs import Job, each
from benchmarks.peers import FASTNB, LIBRARIES, SKLEARN
from benchmarks.workloads import SCALE, Dense, Images

PEERS = {name: LIBRARIES[name] for name in (FASTNB, SKLEARN)}


@functools.cache
def news(folder, values):
    """The training matrix, its labels and the test matrix."""
    ((train, test),), vectorizer = newsgroups(folder), CountVectorizer()
    X, probe = vectorizer.fit_transform(train.texts), vectorizer.transform(test.texts)
    if values == "tf-idf":
        X, probe = map(TfidfTransformer().fit(X).transform, (X, probe))
    return X, train.labels, probe


@pytest.mark.parametrize(
    ("model", "values", "floor", "goal"),
    [
        ("Multinomial", "counts", 7, 12),
        ("Bernoulli", "counts", 6, 12),
        ("Multinomial", "tf-idf", 6, 10),
        ("Complement", "tf-idf", 6, 10),
        ("normalised Complement", "tf-idf", 6, 10),
    ],
)
def test_news_fit_then_predict(race, data_directory, model, values, floor, goal):
    X, y, probe = news(data_directory, values)

    def job(library):
        options = {"norm": True} if model.startswith("normalised") else {}
        return getattr(library, f"{model.split()[-1]}NB")(**options).fit(X, y).predict(probe)

    calls = {name: functools.partial(job, library) for name, library in PEERS.items()}
    name = f"News {values}, {model} fit then predict"
    race(name, calls, check=checks.same_labels(), floor=floor, goal=goal)


@pytest.mark.parametrize("values", ["counts", "tf-idf"])
def test_news_predict(race, data_directory, values):
    X, y, probe = news(data_directory, values)
    calls = {
        name: functools.partial(library.MultinomialNB().fit(X, y).predict, probe)
        for name, library in PEERS.items()
    }
    race(f"News {values}, Multinomial predict", calls, check=checks.same_labels(), floor=7, goal=12)


@functools.cache
def columns():
    """24 columns, of float64, float32 and int64 in turn, and five classes with names."""
    random, n_rows = np.random.default_rng(0), max(5000, int(1_000_000 * SCALE))
    codes, types = random.integers(5, size=n_rows), ["float64", "float32", "int64"]
    X = {
        f"x{j}": random.normal(random.normal(50, 3, 5)[codes], 10).astype(types[j % 3])
        for j in range(24)
    }
    return X, np.array(["ash", "birch", "elm", "maple", "oak"])[codes]


@pytest.mark.parametrize("frames", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize(("method", "floor", "goal"), [("fit", 15, 30), ("predict", 20, 50)])
def test_frame(race, frames, method, floor, goal):
    job = Job("Gaussian", method, f"{frames.__name__} frame")
    X, y = frames.DataFrame(columns()[0]), frames.Series(columns()[1])
    calls = {name: job.call(library, X, y) for name, library in PEERS.items()}
    check = checks.same_scores(X[:200]) if method == "fit" else checks.same_labels()
    race(job.name, calls, check=check, floor=floor, goal=goal)


@each(
    [
        Job("Multinomial", "predict", "images, uint8", Images(), 4, 10),
        Job("Multinomial", "predict", "images, float32", Images(dtype="float32"), 4, 10),
        Job("Multinomial", "predict", "500 dense classes", Dense(20_000, 1000, 500), 1.5, 3),
        Job("Multinomial", "predict_proba", "500 dense classes", Dense(20_000, 1000, 500)),
    ]
)
def test_dense(race, job):
    job.run(race)
