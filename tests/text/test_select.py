"""Each class's most informative terms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency
from sklearn.feature_selection import chi2

from fastnb import TextNB
from fastnb.text import Vectorizer


def corpus(n_classes):
    rng = np.random.default_rng(n_classes)
    y, rates = np.arange(200) % n_classes, rng.gamma(0.3, 1, (n_classes, 40))
    return [
        " ".join(np.repeat([f"w{j}" for j in range(40)], row)) for row in rng.poisson(rates[y])
    ], y


@pytest.mark.parametrize("kind", ["multinomial", "complement", "bernoulli"])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_the_terms_are_the_best_by_chi_squared(kind, n_classes, form, use_form):
    use_form(form)
    X, y = corpus(n_classes)
    model = TextNB(kind, unseen="ignore", textbook=True).fit(X, y)
    counts, words, expected = model.feature_count_, list(model.vocabulary_), set()
    for code, (own, size) in enumerate(zip(counts, model.class_count_, strict=True)):
        rest = counts.sum(axis=0) - own
        if kind == "bernoulli":
            tables = np.array([[own, size - own], [rest, len(y) - size - rest]]).T
            squares = np.array([chi2_contingency(t, correction=False)[0] for t in tables])
        else:
            squares = chi2(Vectorizer().fit_transform(X), y == code)[0]
        expected |= {words[j] for j in np.argsort(-squares.round(6), kind="stable")[:3]}
    assert model.set_params(select=3).vocabulary_.keys() == expected
    kept = [" ".join(word for word in text.split() if word in expected) for text in X]
    assert_allclose(
        model.predict_proba(X), TextNB(kind, textbook=True).fit(kept, y).predict_proba(kept)
    )


def test_batching_does_not_change_the_choice_even_among_ties():
    X, y = ["b a x", "d c x", "b a y", "d c y"], [0, 1, 0, 1]
    streamed = TextNB(select=1)
    for row in (3, 2, 1, 0):
        streamed.partial_fit(X[row : row + 1], y[row : row + 1]).predict(X)
    assert streamed.vocabulary_ == TextNB(select=1).fit(X, y).vocabulary_ == {"a": 0}
    with pytest.raises(ValueError, match="'select' parameter"):
        TextNB(select=0).fit(X, y)
