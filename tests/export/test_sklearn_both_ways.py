import io

import numpy as np
import pandas as pd
import pytest
from samples import assert_close, every_model, make, sample
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import fastnb
from fastnb.export import to_sklearn

TEXTS = [
    "WIN cash_now, it's FREE!!! a 100%",
    "Lunch at noon? Café Straße İstanbul",
    "cafe\u0301 win the prize ΟΔΟΣ",
    "the x-ray at noon is free 東京",
]
NEW, Y = [*TEXTS, "", "free CAFÉ strasse οδος lunch at noon"], ["spam", "ham", "spam", "ham"]


def reopened(model):
    model.save(file := io.BytesIO())
    return fastnb.load(io.BytesIO(file.getvalue()))


@every_model
@pytest.mark.parametrize("is_ours", [True, False], ids=["to", "from"])
def test_a_converted_model_answers_alike_and_goes_on_learning(name, is_ours):
    X, y = sample(name)
    X, y = pd.DataFrame(X).add_prefix("c"), np.array(list("abc"))[y]
    parameters = {"var_smoothing": 0.1} if name == "GaussianNB" else {"alpha": 0.4}
    first = make(name, **parameters) if is_ours else getattr(naive_bayes, name)(**parameters)
    first.fit(X[:80], y[:80], np.arange(1.0, 81))
    second = to_sklearn(first) if is_ours else reopened(fastnb.from_sklearn(first))
    assert type(second).__module__.startswith("sklearn" if is_ours else "fastnb")
    assert second.get_params().items() >= parameters.items()
    assert second.feature_names_in_.tolist() == list(X)
    assert_close(second.predict_proba(X), first.predict_proba(X))
    for model in (second, first):
        model.partial_fit(X[80:], y[80:])
    assert_close(second.class_count_, first.class_count_)
    if name == "GaussianNB":  # scikit-learn takes its epsilon from the last batch alone
        assert_close(second.theta_, first.theta_)
    else:
        assert_close(second.predict_proba(X), first.predict_proba(X))


@pytest.mark.parametrize("kind", ["MultinomialNB", "ComplementNB", "BernoulliNB"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False, "binary": True},
        {"ngram_range": (1, 2), "stop_words": "english"},
        {"token_pattern": r"(\w)\w*", "min_df": 2},
        {"vocabulary": ["win", "never", "noon"]},
    ],
    ids=str,
)
def test_a_pipeline_becomes_a_text_model(kind, options):
    theirs = make_pipeline(CountVectorizer(**options), getattr(naive_bayes, kind)()).fit(TEXTS, Y)
    ours = reopened(fastnb.from_sklearn(theirs))
    assert isinstance(ours, fastnb.TextNB)
    assert set(ours.vocabulary_) == set(theirs[0].vocabulary_)
    assert_close(ours.predict_proba(NEW), theirs.predict_proba(NEW))
    assert ours.partial_fit(["zebra zebra"], ["zoo"]).predict(["zebra"] * 1).shape == (1,)
    assert ours.classes_.tolist() == ["ham", "spam", "zoo"]


@pytest.mark.parametrize("kind", [None, "multinomial", "complement", "bernoulli"])
def test_a_text_model_becomes_a_pipeline(kind):
    options = {"alpha": 0.5, "ngram_range": (1, 2)} if kind else {}
    ours = fastnb.TextNB(kind, unseen="ignore", textbook=True, **options).fit(TEXTS, Y)
    assert_close(to_sklearn(ours).predict_proba(NEW), ours.predict_proba(NEW))


@every_model
def test_a_calibration_is_folded_in_or_refused(name):
    X, y = sample(name)
    before = (ours := make(name).fit(X[:80], y[:80])).predict_proba(X)
    assert abs(ours.calibrate(X[80:], y[80:]).predict_proba(X) - before).max() > 0.01
    if name in ("MultinomialNB", "CategoricalNB"):
        assert_close(to_sklearn(ours).predict_proba(X), ours.predict_proba(X))
    else:
        with pytest.raises(ValueError, match="can't hold a calibration"):
            to_sklearn(ours)


@pytest.mark.parametrize(
    ("vectorizer", "message"),
    [
        (CountVectorizer(strip_accents="ascii"), "strip_accents='ascii'"),
        (CountVectorizer(analyzer="char"), "analyzer='char'"),
        (CountVectorizer(preprocessor=str.upper), "preprocessor"),
        (TfidfVectorizer(), "only a CountVectorizer"),
    ],
)
def test_tokens_that_cannot_be_matched_are_refused(vectorizer, message):
    with pytest.raises(ValueError, match=message):
        fastnb.from_sklearn(make_pipeline(vectorizer, naive_bayes.MultinomialNB()).fit(TEXTS, Y))


def test_other_refusals():
    X, y = sample("MultinomialNB")
    with pytest.raises(ValueError, match="not fitted"):
        fastnb.from_sklearn(naive_bayes.GaussianNB())
    with pytest.raises(TypeError, match="takes one of"):
        fastnb.from_sklearn(fastnb.GaussianNB())
    with pytest.raises(ValueError, match="not what its counts and parameters give"):
        fastnb.from_sklearn(naive_bayes.MultinomialNB().fit(X, y).set_params(alpha=9))
    for model, message in [
        (fastnb.MixedNB().fit(X, y), "nothing like a MixedNB"),
        (fastnb.GaussianNB(temperature=2).fit(X, y), "no temperature"),
        (fastnb.MultinomialNB(alpha=0).fit(X, y), "alpha=0"),
        (fastnb.TextNB(textbook=True).fit(TEXTS, Y), "needs unseen='ignore'"),
        (fastnb.TextNB().fit(TEXTS, Y), "textbook=True"),
        (fastnb.TextNB(weighting="count").partial_fit(TEXTS, Y), "textbook=True"),
    ]:
        with pytest.raises(ValueError, match=message):
            to_sklearn(model)
