"""Tokenizers, documents that are cut already, symbols and compatibility forms."""

import io
import pickle
import re
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import Stemmer
from numpy.testing import assert_allclose

import fastnb
from fastnb import MixedNB, TextNB
from fastnb.text import Vectorizer

TEXTS, LABELS = ["win win cash é", "see you at noon noon", "", "cash at noon \ud800x"], [0, 1, 1, 0]
FAMILY, SCOTLAND = "👨\u200d👩🏽\u200d👧", "🏴\U000e0067\U000e0062\U000e0073\U000e007f"


def reopened(model):
    model.save(file := io.BytesIO())
    return fastnb.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize(
    ("text", "options", "tokens"),
    [
        ("Win $5 👍🏽!", {"symbols": True}, ["win", "$", "5", "👍🏽", "!"]),
        ("ＦＲＥＥ 𝐜𝐚𝐬𝐡", {"normalize": "nfkc"}, ["free", "cash"]),  # noqa: RUF001
        ("C++ and c#", {"tokenizer": r"[\w+#]+"}, ["c++", "and", "c#"]),
        (f"a{FAMILY}{SCOTLAND}🇫🇷🇩🇪1️⃣", {"symbols": True}, ["a", FAMILY, SCOTLAND, "🇫🇷", "🇩🇪", "1️⃣"]),
        ("Ⓕⓡⓔⓔ＄", {"normalize": "nfkc", "symbols": True}, ["free", "$"]),  # noqa: RUF001
        (
            "Hello a B cc DD dd",
            {"tokenizer": str.split, "min_length": 2},
            ["hello", "cc", "dd", "dd"],
        ),
        ("abab Ab", {"tokenizer": re.compile("(a)(b)+", re.I)}, ["ab", "ab", "ab"]),
        (
            "The,Cats,RUN",
            {
                "tokenizer": lambda t: t.split(","),
                "stop_words": ["the"],
                "stem": "porter",
                "ngram_range": (2, 2),
            },
            ["cat run"],
        ),
    ],
)
def test_tokens(text, options, tokens):
    assert Vectorizer(**options).tokenize(text) == tokens


@pytest.mark.parametrize("unit", ["!", "a!", FAMILY, "🇫", "😀\u200d"])
@pytest.mark.parametrize("offset", range(3))
def test_symbols_across_windows(unit, offset):
    tokenize = Vectorizer(symbols=True).tokenize
    found = Counter(tokenize(" " * offset + unit * 6000))
    assert found == {"🇫": {"🇫🇫": 3000}, "😀\u200d": {"\u200d".join("😀" * 6000): 1}}.get(
        unit, dict.fromkeys(tokenize(unit), 6000)
    )


def test_the_worked_dicts():
    model = TextNB(textbook=True).fit([{"win": True}, {"noon": True}], [0, 1])
    assert_allclose(model.predict_proba([{"win": 1}]), [[2 / 3, 1 / 3]])


@pytest.mark.parametrize(
    "form",
    [
        lambda lists: lists,
        lambda lists: map(tuple, lists),
        lambda lists: [np.array(tokens, object) for tokens in lists],
        lambda lists: [Counter(tokens) | {"never": 0} for tokens in lists],
        lambda lists: [dict(Counter(lists[0]), none=False), " ".join(lists[1]), None, lists[3]],
        pd.Series,
    ],
)
@pytest.mark.parametrize(
    "options", [{}, {"weighting": "log-l2"}, {"kind": "bernoulli"}, {"min_df": 2}]
)
def test_tokens_in_any_form_give_the_model_of_their_text(form, options):
    lists, options = [text.split() for text in TEXTS], options | {"ngram_range": (1, 1)}
    found, expected = (
        TextNB(**options).fit(form(lists), LABELS),
        TextNB(tokenizer=str.split, **options).fit(TEXTS, LABELS),
    )
    assert found.vocabulary_ == expected.vocabulary_
    assert_allclose(reopened(found).predict_proba(form(lists)), expected.predict_proba(TEXTS))
    assert "cash" in found.explain(form(lists))[0]._repr_html_()
    assert (
        Vectorizer().fit_transform(form(lists))
        != Vectorizer(tokenizer=str.split).fit_transform(TEXTS)
    ).nnz == 0


@pytest.mark.parametrize("weighting", ["count", "binary", "log-l2"])
def test_fractions_zeros_and_repeats_among_counts(weighting):
    X = [{"a": 0.5, "b": 0, "": 7, "c": 2}, ["c", "a", "c"], {"b": 0}]
    counts = np.array([[0.5, 2], [1, 2]])
    expected = {"count": counts, "binary": counts > 0, "log-l2": np.log1p(counts)}[weighting]
    if weighting == "log-l2":
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    model = TextNB(weighting=weighting).fit(X, [0, 1, 1])
    assert list(model.vocabulary_) == ["a", "c"]
    assert_allclose(model.feature_count_, expected)


def test_given_tokens_are_taken_as_they_are():
    model = TextNB(stop_words="english", stem="porter", textbook=True).fit(
        [["The Cats", "x" * 40_000], {"A": 0.5}], [0, 1]
    )
    assert list(model.vocabulary_) == ["A", "The Cats", "x" * 40_000]
    assert model.feature_count_.tolist() == [[0, 1, 1], [0.5, 0, 0]]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_of_token_lists(frame):
    lists = [["A", "b"], ["b", "c"], ["c", "c"]]
    X = frame({"tokens": lists})
    found = MixedNB({"tokens": "text"}).fit(X, [0, 1, 1]).predict_proba(X)
    assert_allclose(found, TextNB().fit(lists, [0, 1, 1]).predict_proba(lists))


@pytest.mark.parametrize(
    ("options", "documents", "message"),
    [
        ({}, [["a"], ["b", 5]], "row 1 has 5"),
        ({}, [{"a": 1}, {"b": -1}], "row 1 has -1 for 'b'"),
        ({}, [{"a": 1}, {"last": "e"}], "row 1 has 'e'"),
        ({}, [{"a": np.nan}, {}], "row 0 has nan"),
        ({"tokenizer": str.upper}, ["a", "b"], "must give a list of strings"),
        ({"tokenizer": "("}, ["a", "b"], "regular expression"),
        ({"tokenizer": "a", "symbols": True}, ["a", "b"], "built-in words"),
        ({"normalize": "nfd"}, ["a", "b"], "'nfkc'"),
    ],
)
def test_bad_tokens(options, documents, message):
    with pytest.raises(ValueError, match=message):
        TextNB(**options).fit(documents, [0, 1])


def test_a_pattern_is_saved_and_a_callable_only_pickled():
    model = TextNB(tokenizer=re.compile(r"W\w+", re.I), normalize="nfkc").fit(TEXTS, LABELS)
    terms = {*model.vocabulary_, "wow"}
    assert {word for term in terms for word in term.split()} == {"win", "wow"}
    assert reopened(model).partial_fit(["wＯw"], [0]).vocabulary_.keys() == terms  # noqa: RUF001
    with pytest.raises(ValueError, match="counted with tokenizer"):
        model.set_params(tokenizer="w").predict(TEXTS)
    model = TextNB(tokenizer=str.split).fit(TEXTS, LABELS)
    with pytest.raises(ValueError, match="can't store the callable"):
        reopened(model)
    assert_allclose(
        pickle.loads(pickle.dumps(model)).predict_proba(TEXTS), model.predict_proba(TEXTS)
    )


def test_another_version_of_the_stemmer_is_told(monkeypatch):
    model, vectorizer = (
        TextNB(stem="english").fit(TEXTS[:2], [0, 1]),
        Vectorizer(stem="english").fit(TEXTS[:2]),
    )
    model.save(file := io.BytesIO())
    monkeypatch.setattr(Stemmer, "version", lambda: "9.9")
    for call in (
        lambda: fastnb.load(io.BytesIO(file.getvalue())),
        lambda: vectorizer.transform(["a"]),
    ):
        with pytest.warns(UserWarning, match=r"stemmed by PyStemmer .* this is 9\.9"):
            call()
