"""What `tune` and `self_train` add, beside linear models.

Settings are chosen on training rows alone.
"""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fastnb
from benchmarks.corpora import arff, bibtex, newsgroups, texts
from benchmarks.timing import first_call
from fastnb import MultiLabel, TextNB


def svm():
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())


@pytest.fixture
def compare(figure):
    def run(name, ours, theirs, measure, least):
        """Each of the first two fits a model."""
        (model, own), (rival, other) = first_call(ours), first_call(theirs)
        for who, fitted, seconds in (("fastnb", model, own), ("rival", rival, other)):
            figure(f"{name}, {who}", 100 * measure(fitted), "%")
            figure(f"{name}, {who}'s time", seconds, "s")
        figure(f"{name}, short of {least}", least - 100 * measure(model), "points", 1e-9)

    return run


def test_language_identification(compare, data_directory):
    ((train, test),) = texts("langid", data_directory)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), sublinear_tf=True)
    compare(
        "langid, accuracy",
        lambda: fastnb.tune(TextNB(), *train),
        lambda: make_pipeline(characters, LinearSVC()).fit(*train),
        lambda model: model.score(*test),
        90,
    )


@pytest.mark.parametrize(("n", "least"), [(5, 72), (20, 78)])
def test_few_labels(compare, data_directory, n, least):
    (((posts, y), test),) = newsgroups(data_directory)
    rng, posts = np.random.default_rng(0), np.array(posts, object)
    rows = np.concatenate([rng.choice(np.flatnonzero(y == own), n, False) for own in np.unique(y)])
    compare(
        f"20 Newsgroups with {n} labels a class, accuracy",
        lambda: fastnb.self_train(TextNB(), posts[rows], y[rows], np.delete(posts, rows)),
        lambda: svm().fit(posts[rows], y[rows]),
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
    entries, Y = bibtex(data_directory)
    is_test, rival = (
        np.arange(len(Y)) % 3 == 0,
        make_pipeline(
            TfidfVectorizer(token_pattern=r"\S+"),
            OneVsRestClassifier(LinearSVC(class_weight="balanced")),
        ),
    )
    compare(
        "bibtex, micro-F1",
        lambda: fastnb.tune(MultiLabel(TextNB()), entries[~is_test], Y[~is_test]),
        lambda: rival.fit(entries[~is_test], Y[~is_test]),
        lambda model: f1_score(Y[is_test], model.predict(entries[is_test]), average="micro"),
        38,
    )
