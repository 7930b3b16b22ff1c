"""Every back end gives the scores that the weights mean."""

import tracemalloc
from itertools import cycle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_scores import joint_scores
from samples import MODELS, make, sample
from scipy import sparse

from fastnb import MixedNB, TextNB
from fastnb.engine.scoring import stacking
from fastnb.engine.scoring.evidence import evidence_of
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.weights.terms import Linear, Lookup, Piecewise, Quadratic
from fastnb.kernels.score import Output

KINDS = ["gaussian", "kernel", "bins", "poisson", "categorical", "categorical", "text"]


def texts(X):
    return [" ".join(f"w{j}x{value:.0f}" for j, value in enumerate(row) if value > 0) for row in X]


def case(name, **parameters):
    """A fitted model, and rows with gaps and with values that it never met."""
    (X, y), (probe, _) = (
        sample(name if name in MODELS else "CategoricalNB", n, missing=0.1, seed=n)
        for n in (30, 70)
    )
    probe[:2, 4] = 9
    if name == "TextNB":
        X, probe = texts(X), texts(probe)
    elif name == "MixedNB":
        X, probe = (dict(enumerate([*rows.T[:6], texts(rows)])) for rows in (X, probe))
        parameters = {"columns": dict(enumerate(KINDS))} | parameters
    return make(name, **parameters).fit(X, y), probe


CASES = [
    *[(name, {}) for name in [*MODELS, "TextNB", "MixedNB"]],
    *[(name, {"alpha": 0}) for name in [*MODELS, "TextNB", "MixedNB"] if name != "GaussianNB"],
    ("TextNB", {"textbook": True}),
    ("MixedNB", {"textbook": True}),
    ("MixedNB", {"columns": {4: "categorical", 6: "text"}}),
    ("ComplementNB", {"norm": True}),
    ("BernoulliNB", {"binarize": 1.5}),
    ("CategoricalNB", {"unseen": "ignore"}),
    ("TextNB", {"kind": "bernoulli"}),
    ("TextNB", {"kind": "complement", "weighting": "log-l2", "max_features": 9}),
    ("MixedNB", {"unseen": "ignore", "alpha": 0}),
]
every_case = pytest.mark.parametrize(("name", "parameters"), CASES, ids=str)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def dense(matrix):
    source = matrix.source
    if matrix.is_sparse:
        return sparse.csr_array(
            (source.data, source.indices, source.indptr), source.shape
        ).toarray()
    return source.astype(float)


def with_factors(weights, factors):
    terms = [term._replace(factor=f) for term, f in zip(weights.terms, cycle(factors))]
    return weights._replace(terms=terms)


@every_case
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_the_kernels(name, parameters, form, use_form, cpu_level):
    use_form(form)
    model, X = case(name, **parameters)
    weights, matrices = model._scorer().weights, model._encode(X, model._scorer())
    inputs = list(map(dense, matrices))
    assert_allclose(model.predict_joint_log_proba(X), joint_scores(weights, inputs), 1e-10, 1e-12)
    for factors in ([0.5, 2, 0, 0.25, 3, 1, 0.1], [0] * 7):
        scaled = with_factors(weights, factors)
        found, _ = Scorer(scaled, name, 1).score(matrices, Output.JOINT)
        assert_allclose(found, joint_scores(scaled, inputs), 1e-10, 1e-12)


@pytest.mark.parametrize("name", MODELS)
def test_the_explanations(name):
    model, X = case(name)
    weights, (matrix,) = (
        with_factors(model._scorer().weights, [0.5]),
        model._encode(X, model._scorer()),
    )
    evidence = evidence_of(weights.terms[0], matrix, range(9))
    found = [weights.start + evidence(row, np.arange(3)).scores.sum(axis=0) for row in range(70)]
    assert_allclose(found, joint_scores(weights, [X]), 1e-10)


def test_a_table_has_each_form_of_term():
    terms = case("MixedNB", textbook=True)[0]._scorer().weights.terms
    assert list(map(type, terms)) == [Quadratic, Piecewise, Lookup, Linear, Lookup, Lookup, Linear]


@pytest.mark.parametrize("parameters", [{}, {"alpha": 0}, {"unseen": "ignore"}], ids=str)
def test_stacked_columns_score_as_they_do_apart(parameters, monkeypatch):
    model, X = case("MixedNB", **parameters)
    stacked = model.predict_joint_log_proba(X)
    monkeypatch.setattr(stacking, "MOST_STACKED_CELLS", 0)
    assert_allclose(model.set_params(n_jobs=1).predict_joint_log_proba(X), stacked, 1e-12)


@pytest.mark.parametrize("model", [MixedNB({0: "categorical"}), TextNB()], ids=repr)
def test_weights_stay_as_they_are_while_the_model_learns(model):
    X, more = np.array([["a"], ["b"]]), np.array([["c"], ["a"]])
    weights = model.fit(X, [0, 1])._scorer().weights
    before = model.predict_proba(more)
    assert (model.partial_fit(more, [1, 1]).predict_proba(more) != before).any()
    found = model._answer(more, Output.PROBABILITIES, scorer=Scorer(weights, "", 1))
    assert_array_equal(found, before)


def test_a_tables_refresh_costs_what_the_batch_costs():
    values = [f"v{i}" for i in range(100_000)]
    X, y = {"a": values, "b": ["p", "q"] * 50_000}, np.arange(100_000) % 3
    model = MixedNB({"a": "categorical"}, textbook=True).fit(X, y)
    batch = {"a": ["v1", "new"], "b": ["p", "q"]}
    model.partial_fit(batch, [0, 1]).predict(batch)
    batch["a"][1] = "newer"
    tracemalloc.start()
    try:
        model.partial_fit(batch, [0, 1]).predict(batch)
        assert tracemalloc.get_traced_memory()[1] < 3 * len(values)  # one table of weights is 32
    finally:
        tracemalloc.stop()
