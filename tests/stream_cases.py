"""Random rows for each model, and what it means for two models to be the same."""

import io
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastnb
from fastnb import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

MODELS = [MultinomialNB, ComplementNB, BernoulliNB, GaussianNB, CategoricalNB]
COUNT_MODELS = MODELS[:3]
IN_EACH_FORM = [(kind, "dense") for kind in MODELS] + [
    (kind, form) for kind in COUNT_MODELS for form in ("sparse", "changing")
]
WIDE = 300  # a few sparse rows of this width are counted as a list of cells
MOST_CATEGORIES = 7


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    def take(self, index):
        return Rows(*(part[index] for part in self))

    def times(self, factor):
        return self._replace(weights=self.weights * factor)

    def arguments(self, as_csr=False):
        return {
            "X": sparse.csr_array(self.X) if as_csr else self.X,
            "y": self.y,
            "sample_weight": None if (self.weights == 1).all() else self.weights,
        }


def joined(batches):
    return Rows(*map(np.concatenate, zip(*batches, strict=True)))


def random_rows(kind, seed, n_rows, width=4, missing=False, fractional=False):
    random, shape = np.random.default_rng(seed), (n_rows, width)
    if kind is GaussianNB:
        X = random.normal(1, 3, shape)
    else:
        X = random.integers(1, random.integers(2, MOST_CATEGORIES + 1), shape).astype(float)
    if missing and kind not in (MultinomialNB, ComplementNB):
        X[random.random(shape) < 0.2] = np.nan
    X[random.random(shape) > 3 / width] = 0
    weights = random.uniform(0.1, 3, n_rows) if fractional else np.ones(n_rows)
    return Rows(X, random.integers(0, 4, n_rows), weights)


def batches(kind, width):
    sizes, flag = st.integers(1, 8), st.booleans()
    return st.builds(
        random_rows, st.just(kind), st.integers(0, 2**32), sizes, st.just(width), flag, flag
    )


def parameters(kind, width):
    """Parameters that a fitted model may be given."""
    if kind is GaussianNB:
        return st.fixed_dictionaries({"var_smoothing": st.sampled_from([1e-3, 0.1])})
    alphas = [1.0, 0.0, 0.3]
    choices = {"fit_prior": st.booleans(), "temperature": st.sampled_from([1.0, 2.5])}
    if kind is CategoricalNB:  # forgetting keeps the categories, which a refit might not have
        choices["min_categories"] = st.just(MOST_CATEGORIES)
    else:
        alphas.append(np.linspace(0.1, 2, width))
    if kind is ComplementNB:
        choices["norm"] = st.booleans()
    return st.fixed_dictionaries({"alpha": st.sampled_from(alphas), **choices})


def refit(model, rows):
    return type(model)(**model.get_params()).fit(**rows.arguments())


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def opened(contents):
    return fastnb.load(io.BytesIO(contents))


def probe(model):
    return random_rows(type(model), 99, 6, model.n_features_in_, missing=True).X


def assert_same_model(model, expected, tolerance=1e-7):
    assert_array_equal(model.classes_, expected.classes_)
    for name in ("class_count_", "feature_count_", "theta_", "var_", "epsilon_"):
        if hasattr(expected, name):
            found, wanted = getattr(model, name), getattr(expected, name)
            assert_allclose(found, wanted, tolerance, tolerance / 100, err_msg=name)
    if isinstance(model, CategoricalNB):
        assert_allclose(np.hstack(model.category_count_), np.hstack(expected.category_count_))
    if getattr(expected, "epsilon_", 1) == 0:
        return  # no column varies, so the scores would magnify a mean's last bit 1e30 times
    X = probe(model)
    assert_allclose(
        model.predict_joint_log_proba(X), expected.predict_joint_log_proba(X), tolerance, tolerance
    )
