"""Accuracy beside boosting and linear models, with settings chosen on training rows alone.

A time is that of `tune` or `self_train`. The rival's is one fit or, where `tune` has a target, a
5-fold cross-validation.
"""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import fastnb
from benchmarks.corpora import adult, arff, bibtex, mushroom, newsgroups
from benchmarks.timing import first_call
from fastnb import MixedNB, MultiLabel, TextNB


def svm():
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())


@pytest.fixture
def compare(figure):
    def run(name, ours, theirs, measure, least, limit=None):
        """Each of the first two fits a model. `limit` gives the seconds to stay under."""
        (model, own), (rival, other) = first_call(ours), first_call(theirs)
        other = other if limit is None else first_call(limit)[1]
        for who, fitted, seconds in (("fastnb", model, own), ("rival", rival, other)):
            figure(f"{name}, {who}", 100 * measure(fitted), "%")
            figure(
                f"{name}, {who}'s time", seconds, "s", other if limit and fitted is model else None
            )
        figure(f"{name}, short of {least}", least - 100 * measure(model), "points", 1e-9)
        return model, rival

    return run


def test_adult(compare, figure, data_directory):
    (((X, y), test),) = adult(data_directory)
    types = {name: X[name].astype("category").dtype for name in X.select_dtypes(exclude="number")}
    X, test, boosting = (
        X.astype(types),
        (test[0].astype(types), test[1]),
        HistGradientBoostingClassifier(random_state=0),
    )
    fastnb.tune(MixedNB(), X[:99], y[:99])  # imports
    models = compare(
        "Adult, accuracy",
        lambda: fastnb.tune(MixedNB(), X, y),
        lambda: boosting.fit(X, y),
        lambda model: model.score(*test),
        87.2,
        lambda: cross_val_score(boosting, X, y),
    )
    for who, model, limit in zip(("fastnb", "rival"), models, (0.285, None), strict=True):
        figure(f"Adult, log-loss, {who}", fastnb.evaluate(model, *test).log_loss, "nats", limit)


@pytest.mark.parametrize(("name", "least"), [("vote", 94.5), ("soybean", 94)])
@pytest.mark.filterwarnings("ignore:The classes")
def test_small_tables(compare, data_directory, name, least):
    X, y = arff(data_directory, f"{name}.arff")
    folds = fastnb.stratified_folds(y, 5)
    logistic = make_pipeline(
        OneHotEncoder(handle_unknown="ignore"), LogisticRegression(max_iter=999)
    )

    def accuracy(models):
        return sum(
            (own.predict(X[folds == f]) == y[folds == f]).sum() for f, own in enumerate(models)
        ) / len(y)

    compare(
        f"{name}, accuracy in 5 folds",
        lambda: [fastnb.tune(MixedNB(), X[folds != f], y[folds != f]) for f in range(5)],
        lambda: [clone(logistic).fit(X[folds != f], y[folds != f]) for f in range(5)],
        accuracy,
        least,
    )


@pytest.mark.parametrize(
    "name", ["iris", "labor", "soybean", "vote", "weather.nominal", "weather.numeric", "mushroom"]
)
@pytest.mark.filterwarnings("ignore:The classes")
def test_weights_and_pairs_do_no_harm(figure, data_directory, name):
    """Nested cross-validation of `tune`, against its first grid alone."""
    X, y = mushroom(data_directory) if name == "mushroom" else arff(data_directory, f"{name}.arff")
    plain = {"numeric": ["gaussian", "kernel", "bins"], "alpha": [0.01, 0.03, 0.1, 0.3, 1, 3]}
    splits = [fastnb.stratified_folds(y, 5, seed=seed) for seed in range(3)]
    held_out = [folds == fold for folds in splits for fold in range(5)]

    def accuracy(grid):
        models = (fastnb.tune(MixedNB(), X[~rows], y[~rows], grid=grid) for rows in held_out)
        right = sum(
            (model.predict(X[rows]) == y[rows]).sum()
            for model, rows in zip(models, held_out, strict=True)
        )
        return 100 * right / (len(y) * len(splits))

    whole, first = accuracy(None), accuracy(plain)
    figure(f"{name}, nested accuracy", whole, "%")
    figure(f"{name}, short of the first grid alone", first - whole, "points", 1)


def test_newsgroups(compare, data_directory):
    ((train, test),) = newsgroups(data_directory)
    compare(
        "20 Newsgroups, accuracy",
        lambda: fastnb.tune(TextNB(), *train),
        lambda: svm().fit(*train),
        lambda model: model.score(*test),
        85.8,
        lambda: cross_val_score(svm(), *train),
    )


@pytest.mark.parametrize(("n", "least"), [(5, 72), (20, 78)])
def test_few_labels(compare, data_directory, n, least):
    (((texts, y), test),) = newsgroups(data_directory)
    rng, texts = np.random.default_rng(0), np.array(texts, object)
    rows = np.concatenate([rng.choice(np.flatnonzero(y == own), n, False) for own in np.unique(y)])
    compare(
        f"20 Newsgroups with {n} labels a class, accuracy",
        lambda: fastnb.self_train(TextNB(), texts[rows], y[rows], np.delete(texts, rows)),
        lambda: svm().fit(texts[rows], y[rows]),
        lambda model: model.score(*test),
        least,
    )


def test_reuters_corn(compare, data_directory):
    (X, y), (probe, truth) = (
        arff(data_directory, f"ReutersCorn-{own}.arff.gz") for own in ("train", "test")
    )
    compare(
        "Reuters corn, F1",
        lambda: fastnb.tune(TextNB(), X["Text"], y, scoring="macro_f1"),
        lambda: svm().fit(X["Text"], y),
        lambda model: f1_score(truth, model.predict(probe["Text"]), pos_label="1"),
        82,
    )


def test_bibtex(compare, data_directory):
    texts, Y = bibtex(data_directory)
    is_test, rival = (
        np.arange(len(Y)) % 3 == 0,
        make_pipeline(
            TfidfVectorizer(token_pattern=r"\S+"),
            OneVsRestClassifier(LinearSVC(class_weight="balanced")),
        ),
    )
    compare(
        "bibtex, micro-F1",
        lambda: fastnb.tune(MultiLabel(TextNB()), texts[~is_test], Y[~is_test]),
        lambda: rival.fit(texts[~is_test], Y[~is_test]),
        lambda model: f1_score(Y[is_test], model.predict(texts[is_test]), average="micro"),
        38,
    )
