"""What may be given as documents, and what is refused."""

import io
import tracemalloc
from collections import deque

import numpy as np
import pandas as pd
import pytest
from memory import peak_of
from numpy.testing import assert_array_equal

from fastnb import TextNB
from fastnb.text import Vectorizer, corpus

TEXTS, LABELS = ["win cash", None, "café 猫", "", "cash"], [0, 1, 1, 0, 0]


def filled(null):
    return [null if text is None else text for text in TEXTS]


def arrow():
    return pytest.importorskip("pyarrow")


CONTAINERS = {
    "tuple": lambda: tuple(TEXTS),
    "deque": lambda: deque(filled(np.nan)),
    "generator": lambda: (text for text in filled(pd.NA)),
    "file": lambda: io.StringIO("\n".join(filled(""))),
    "NumPy scalars": lambda: list(np.array(filled(""))),
    "NumPy fixed width": lambda: np.array(filled("")),
    "NumPy objects": lambda: np.array(filled(np.float32("nan")), object),
    "NumPy StringDType": lambda: np.array(TEXTS, np.dtypes.StringDType(na_object=None)),
    "pandas": lambda: pd.Series(TEXTS, index=[4, 3, 2, 1, 0]),
    "pandas string": lambda: pd.Series(TEXTS, dtype="string"),
    "pandas category": lambda: pd.Series(TEXTS, dtype="category"),
    "Polars": lambda: pytest.importorskip("polars").Series(TEXTS),
    "Arrow": lambda: arrow().array(TEXTS),
    "Arrow chunks": lambda: arrow().chunked_array([TEXTS[:3], TEXTS[3:]]),
    "Arrow dictionary": lambda: arrow().array(TEXTS).dictionary_encode(),
}


@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
def test_containers_and_their_nulls(monkeypatch, make):
    monkeypatch.setattr(corpus, "SLICE_ROWS", 2)
    model = TextNB(textbook=True).fit(make(), LABELS)
    assert model.vocabulary_ == {"café": 0, "cash": 1, "win": 2, "猫": 3}
    assert model.feature_count_.tolist() == [[0, 2, 1, 0], [1, 0, 0, 1]]
    assert_array_equal(model.predict_proba(make()), model.predict_proba(filled("")))


def test_a_generator_is_read_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(corpus, "STREAM_CHARACTERS", 1 << 16)
    labels = np.arange(2000) % 2

    def texts():
        return (f"word{label} and filler " * 600 for label in labels)  # 20 MB in all

    tracemalloc.start()
    try:
        predicted = TextNB(textbook=True).fit(texts(), labels).predict(texts())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert_array_equal(predicted, labels)
    assert peak < 2e6


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("ab", r"one str.*\[text\]"),
        (b"ab", "one bytes"),
        (["new", b"b"], "row 1 is of type bytes. Decode"),
        (["new", 3], "row 1 is of type int"),
        (["new", 0.5], "row 1 is of type float"),
        ([["a", 5], ["b"]], "row 0 has 5"),
        (pd.DataFrame({"text": ["a", "b"], "more": "c"}), r"shape \(2, 2\)"),
        ({"a": 0, "b": 1}, "type dict"),
        (None, "type NoneType"),
    ],
)
def test_what_is_not_text_is_refused_and_changes_nothing(monkeypatch, X, message):
    monkeypatch.setattr(corpus, "CHUNK_CHARACTERS", 1)
    model, vectorizer = TextNB().fit(TEXTS, LABELS), Vectorizer(ngram_range=(1, 2)).fit(TEXTS)
    before = model.predict_proba(["new cash"])
    for learn in (model.fit, model.partial_fit, model.forget, vectorizer.partial_fit):
        with pytest.raises(ValueError, match=message):
            learn(X, [0, 1])
    for read in (model.predict, vectorizer.transform, vectorizer.fit_transform):
        with pytest.raises(ValueError, match=message):
            read(X)
    assert_array_equal(model.predict_proba(["new cash"]), before)
    assert vectorizer.get_feature_names_out().tolist() == list(model.vocabulary_)


@pytest.mark.parametrize("labels", [LABELS[:-1], [*LABELS, 0]])
def test_labels_must_be_as_many_as_documents(labels):
    with pytest.raises(ValueError, match=f"5 rows and {len(labels)} labels"):
        TextNB().fit(iter(TEXTS), iter(labels))


@pytest.mark.parametrize("kind", ["multinomial", "bernoulli"])
def test_a_corpus_without_tokens_is_refused_only_as_a_whole(kind):
    X, y = ["", "?!", "the"], [0, 1, 1]
    for model in (TextNB(kind, stop_words="english"), Vectorizer(stop_words="english")):
        with pytest.raises(ValueError, match="no tokens in rows 0 to 2"):
            model.fit(X, y)
    model = TextNB(kind, unseen="ignore", stop_words="english").partial_fit(X, y)
    assert model.predict_proba(["cat"])[0] == pytest.approx([1 / 3, 2 / 3])
    assert model.partial_fit(["cat"], [0]).predict(["cat"]).tolist() == [0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kind", "gaussian"),
        ("weighting", "tfidf"),
        ("unseen", "skip"),
        ("alpha", -1),
        ("alpha", [1, 2]),
        ("lowercase", "yes"),
        ("stop_words", "french"),
        ("stop_words", [1]),
        ("stem", "klingon"),
        ("stem", len),
        ("lemmatize", True),
        ("analyzer", str.split),
        ("ngram_range", (2, 1)),
        ("ngram_range", (1, 33)),
        ("min_length", 0),
        ("min_df", 1.5),
        ("min_df", 3),
        ("max_features", 0),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        TextNB(**{name: value}).fit(TEXTS, LABELS)


@pytest.mark.parametrize(("name", "value"), [("min_df", 10**400), ("stop_words", np.array(1))])
def test_an_odd_option_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"The '{name}' parameter"):
        TextNB(**{name: value}).fit(["a b"], [0])


@pytest.mark.parametrize("blank", ["", None, " ", []])
def test_a_batch_of_blank_documents_is_warned_of(blank):
    model = TextNB().fit(["win cash", "at noon"], [0, 1])
    with pytest.warns(UserWarning, match="column 'text' are missing"):
        model.predict([blank] * 100 + ["cash"])
    model.predict([blank, "cash"] * 50)


def test_many_lengths_of_ngram_make_the_chunks_shorter(monkeypatch):
    monkeypatch.setattr(corpus, "CHUNK_CHARACTERS", 1 << 18)
    texts = [f"{row * 7919:0200}" for row in range(1000)]
    few, many = (
        peak_of(TextNB(analyzer="char", ngram_range=(1, n)).fit(texts[:2], [0, 1]).predict, texts)
        for n in (2, 32)
    )
    assert many < 6 * few  # of 16 times the n-grams, which are distinct where the few repeat
