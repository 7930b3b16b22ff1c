"""Cross-validation and explanations.

Text is the textbook's, as scikit-learn's is.
Both sides get the same ten folds. Dealing them is timed only in the ratio to a fit and a predict.
"""

import numpy as np
import pytest
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

import fastnb
from benchmarks import checks, workloads
from benchmarks.corpora import newsgroups
from benchmarks.peers import FASTNB, SKLEARN
from benchmarks.test_text import TOKEN
from benchmarks.timing import ratio

MODELS = ["MultinomialNB", "GaussianNB", "TextNB"]
COUNT_MODELS = ["MultinomialNB", "ComplementNB", "BernoulliNB"]


@pytest.fixture(params=MODELS)
def case(request):
    """Our model, scikit-learn's, and the rows."""
    name = request.param
    if name == "TextNB":
        ((texts, y), _) = newsgroups(request.getfixturevalue("data_directory"))[0]
        step = max(1, round(1 / workloads.SCALE))
        theirs = make_pipeline(CountVectorizer(token_pattern=TOKEN), naive_bayes.MultinomialNB())
        return fastnb.TextNB(unseen="ignore", textbook=True), theirs, texts[::step], y[::step]
    workload = workloads.Dense() if name == "GaussianNB" else workloads.Sparse()
    return getattr(fastnb, name)(), getattr(naive_bayes, name)(), *workloads.load(workload)


def test_against_refitting(race, case):
    ours, theirs, X, y = case
    folds = fastnb.stratified_folds(y)
    calls = {
        FASTNB: lambda: fastnb.cross_validate(ours, X, y, folds).probabilities,
        SKLEARN: lambda: cross_val_predict(
            theirs, X, y, cv=PredefinedSplit(folds), method="predict_proba"
        ),
    }
    race(f"Ten folds, {type(ours).__name__}", calls, check=checks.close(1e-7, 1e-12))


def over_one_fit(model, X, y, folds):
    return ratio(
        lambda: fastnb.cross_validate(model, X, y, folds).accuracy,
        lambda: model.fit(X, y).predict(X),
    )


def test_against_one_fit(figure, case):
    model, _, X, y = case
    name = f"Ten folds over one fit and one predict, {type(model).__name__}"
    figure(name, over_one_fit(model, X, y, 10), "times", limit=7.5)


@pytest.fixture(scope="module")
def news(data_directory):
    ((texts, y), _) = newsgroups(data_directory)[0]
    step = max(1, round(1 / workloads.SCALE))
    return CountVectorizer().fit_transform(texts[::step]), y[::step]


@pytest.mark.parametrize("name", COUNT_MODELS)
def test_ten_folds_of_news(figure, news, name):
    model, (X, y) = getattr(fastnb, name)(), news
    folds = fastnb.stratified_folds(y)
    found = fastnb.cross_validate(model, X, y, folds).probabilities[folds == 9]
    peer = getattr(naive_bayes, name)().fit(X[folds != 9], y[folds != 9])
    np.testing.assert_allclose(found, peer.predict_proba(X[folds == 9]), rtol=0, atol=1e-7)
    row_name = f"Ten folds over one fit and one predict, News, {name}"
    figure(row_name, over_one_fit(model, X, y, 10), "times", limit=7.5)


@pytest.mark.parametrize("name", COUNT_MODELS)
def test_leave_one_out(figure, news, name):
    model, (X, y) = getattr(fastnb, name)(), news
    found = fastnb.cross_validate(model, X, y, "loo").probabilities
    for row in found.max(axis=1).argsort()[:3]:  # the least sure, where an error would show
        others = np.arange(len(y)) != row
        expected = getattr(naive_bayes, name)().fit(X[others], y[others]).predict_proba(X[[row]])
        np.testing.assert_allclose(found[[row]], expected, rtol=0, atol=1e-9)
    row_name = f"Leave-one-out over one fit and one predict, News, {name}"
    figure(row_name, over_one_fit(model, X, y, "loo"), "times", limit=10)


@pytest.mark.parametrize("widening", [1, 10])
def test_explaining_presence(figure, news, widening):
    X, y = news
    X = sparse.csr_array((X.data, X.indices, X.indptr), (len(y), widening * X.shape[1]))
    bernoulli, multinomial = fastnb.BernoulliNB().fit(X, y), fastnb.MultinomialNB().fit(X, y)
    rows = X[:1000]
    found = ratio(lambda: bernoulli.explain(rows), lambda: multinomial.explain(rows))
    figure(f"Bernoulli's explain over Multinomial's, {X.shape[1]:,} columns", found, "times", 2)


def test_top_features_of_many_classes(figure):
    def model_of(n_classes):
        X = np.random.default_rng(0).standard_normal((5 * n_classes, 200))
        return fastnb.GaussianNB().fit(X, np.arange(len(X)) % n_classes)

    found = ratio(model_of(2000).top_features, model_of(200).top_features)
    figure("Gaussian top_features, 2,000 classes over 200", found, "times", limit=15)
