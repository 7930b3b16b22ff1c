"""A table kept as lists gives what a dense one gives, and a large one takes that form by itself."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from stream_cases import (
    COUNT_MODELS,
    assert_same_model,
    opened,
    parameters,
    random_rows,
    saved,
)

import fastnb
from fastnb import BernoulliNB, MixedNB, MultinomialNB, TextNB
from fastnb.engine.runtime import machine
from fastnb.engine.statistics.forms import SparseCounts

each_model = pytest.mark.parametrize("kind", COUNT_MODELS)


def is_sparse(model):
    learnt = model._state.statistics.likelihood
    return isinstance(getattr(learnt, "counts", learnt).table.form, SparseCounts)


def many_classes(kind, seed, n_rows=150, width=40, missing=False):
    """Six columns are in most classes, so their lists are whole; the others' are short."""
    rows, random = random_rows(kind, seed, n_rows, width, missing), np.random.default_rng(seed)
    rows.X[:, :6] += random.integers(0, 3, (n_rows, 6))
    return rows._replace(y=random.integers(0, 45, n_rows))


def in_both_forms(use_form, make):
    use_form("dense")
    dense = make()
    use_form("sparse")
    return make(), dense


@each_model
@settings(max_examples=15)
@given(data=st.data(), seed=st.integers(0, 999), missing=st.booleans(), as_csr=st.booleans())
@pytest.mark.slow
def test_the_forms_agree(kind, use_form, cpu_level, data, seed, missing, as_csr):
    chosen, rows = data.draw(parameters(kind, 40)), many_classes(kind, seed, missing=missing)
    model, dense = in_both_forms(
        use_form, lambda: kind(**chosen).partial_fit(**rows.arguments(as_csr), classes=range(47))
    )
    assert is_sparse(model)
    assert not is_sparse(dense)
    assert_same_model(model, dense, 1e-9)
    assert_allclose(model.feature_log_prob_, dense.feature_log_prob_, 1e-9, 1e-12)
    X = np.vstack([rows.X[:9], many_classes(kind, seed + 1, 9, missing=True).X])
    X = sparse.csr_array(X) if as_csr else X
    assert_allclose(model.predict_log_proba(X), dense.predict_log_proba(X), 1e-9, 1e-9)
    for found, expected in zip(model.explain(X), dense.explain(X), strict=True):
        if (found.label, found.rival) == (expected.label, expected.rival):  # else a tie
            assert_allclose(
                sorted(abs(value) for _, value in found.contributions if abs(value) > 1e-9),
                sorted(abs(value) for _, value in expected.contributions if abs(value) > 1e-9),
            )
    for found, expected in zip(*(m.top_features(3).values() for m in (model, dense)), strict=True):
        assert_allclose([ratio for _, ratio in found], [ratio for _, ratio in expected], 1e-9, 1e-9)


@each_model
@pytest.mark.parametrize("alpha", [1.0, 0.0])
def test_lists_grow_cell_by_cell(kind, alpha, use_form, n_jobs):
    rows = many_classes(kind, 0, 400)
    use_form("sparse")
    model = kind(alpha=alpha, n_jobs=n_jobs)
    for start in range(0, 400, 2):
        batch = rows.take(np.s_[start : start + 2])
        model.partial_fit(**batch.arguments(as_csr=True), classes=range(45)).predict(batch.X)
    model.forget(**rows.take(np.s_[:30]).arguments(as_csr=True))
    assert is_sparse(model)
    use_form("dense")
    assert_same_model(model, kind(alpha=alpha).fit(**rows.take(np.s_[30:]).arguments()))


@each_model
@pytest.mark.parametrize("forms", [("sparse", "dense"), ("dense", "sparse")])
def test_merging_and_opening_across_forms(kind, forms, use_form):
    rows, models = many_classes(kind, 1), []
    for form, part in zip(forms, (np.s_[:70], np.s_[70:]), strict=True):
        use_form(form)
        models.append(kind().fit(**rows.take(part).arguments(as_csr=True)))
    assert is_sparse(models[0]) != is_sparse(models[1])
    assert_same_model(opened(saved(models[0])), models[0])
    assert_same_model(models[0].merge(models[1]), kind().fit(**rows.arguments()))


@each_model
@pytest.mark.parametrize("folds", [4, "loo"])
@pytest.mark.filterwarnings("ignore:The classes")
def test_cross_validation(kind, folds, use_form):
    X, y, _ = many_classes(kind, 2)
    found, expected = in_both_forms(
        use_form, lambda: fastnb.cross_validate(kind(), sparse.csr_array(X), y, folds)
    )
    assert_allclose(found.probabilities, expected.probabilities, atol=1e-12)


@pytest.mark.parametrize("kind", [None, "multinomial", "complement", "bernoulli"])
@pytest.mark.parametrize("options", [{}, {"alpha": 0}, {"min_df": 2}, {"unseen": "ignore"}])
def test_text(kind, options, use_form):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.zipf(1.3, 8)) for _ in range(220)]
    y = random.integers(0, 30, 200)

    def streamed():
        model = TextNB(kind, textbook=kind is not None, **options)
        for start in range(0, 200, 25):
            model.partial_fit(texts[start : start + 25], y[start : start + 25]).predict(texts[:3])
        return opened(saved(model.forget(texts[:40], y[:40])))

    model, dense = in_both_forms(use_form, streamed)
    assert is_sparse(model)
    assert_array_equal(model.feature_count_, dense.feature_count_)
    assert_allclose(model.predict_joint_log_proba(texts), dense.predict_joint_log_proba(texts))
    for label, best in dense.top_features(3).items():
        assert dict(model.top_features(3)[label]) == pytest.approx(dict(best), 1e-12)
    table = {"text": texts[:200]}
    found, expected = in_both_forms(
        use_form,
        lambda: MixedNB({"text": TextNB(kind, **options)}).fit(table, y).predict_proba(table),
    )
    assert_allclose(found, expected, atol=1e-12)


def test_a_stream_changes_the_form_both_ways(use_form):
    use_form("changing")
    model, one = MultinomialNB(), sparse.csr_array(([1.0], ([0], [3])), (1, 8))
    assert not is_sparse(model.fit(one, [0]))
    assert is_sparse(model.partial_fit(one, [0], classes=range(50)))
    assert not is_sparse(model.partial_fit(np.ones((50, 8)), range(50)))
    assert model.feature_count_[0].tolist() == [1, 1, 1, 3, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("array", "value", "message"),
    [("data", -1, "Negative"), ("data", np.nan, "NaN"), ("indices", 40, "out of range")],
)
def test_bad_cells_are_refused(array, value, message, use_form):
    use_form("sparse")
    rows = many_classes(MultinomialNB, 3)
    model, X = MultinomialNB().fit(**rows.arguments(as_csr=True)), sparse.csr_array(rows.X)
    before = saved(model)
    getattr(X, array)[-1] = value
    for call in (model.fit, model.partial_fit, lambda X, _: model.predict(X)):
        with pytest.raises(ValueError, match=message):
            call(X, rows.y)
    assert saved(model) == before


@pytest.fixture(scope="module")
def huge():
    """4,000 classes by 2^20 features, which as a dense table is 34 GB."""
    random, n_rows = np.random.default_rng(0), 8000
    y = np.arange(n_rows) % 4000
    columns = np.column_stack([y, random.integers(4000, 1 << 20, (n_rows, 4))]).ravel()
    indptr = np.arange(0, len(columns) + 1, 5)
    return sparse.csr_array((np.ones(len(columns)), columns, indptr), (n_rows, 1 << 20)), y


@each_model
def test_memory_follows_the_counts(kind, huge):
    X, y = huge
    tracemalloc.start()
    model = opened(saved(kind().fit(X, y)))
    assert_array_equal(model.predict(X), y)
    assert_array_equal(model.predict_top(X, 3)[0][:, 0], y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6  # rows by classes alone would be 256 MB
    assert len(saved(model)) < 1e6


@pytest.mark.parametrize("kind", [MultinomialNB, BernoulliNB])
def test_what_cannot_fit_is_refused(kind, huge, monkeypatch):
    X, y = huge
    model = kind().fit(X, y)
    model.predict(X[:1])
    monkeypatch.setattr(machine, "usable_memory", lambda: 200_000_000)
    for name in ("feature_count_", "feature_log_prob_"):
        with pytest.raises(MemoryError, match=r"needs 33\.6 GB.*top_features"):
            getattr(model, name)
    with pytest.raises(MemoryError, match=r"needs 0\.3 GB.*predict_top"):
        model.predict_proba(X)
    assert_array_equal(model.predict(X[:5]), y[:5])


@pytest.mark.parametrize("kind", ["MultinomialNB", "ComplementNB", "BernoulliNB"])
@pytest.mark.parametrize("n_classes", [128, 131, 1100])
def test_the_top_of_many_classes_with_ties_and_many_common_columns(
    kind, n_classes, cpu_level, use_form
):
    use_form("sparse")
    rng = np.random.default_rng(n_classes)
    rates = np.append(np.full(60, 2.0), np.full(140, 0.02))
    X, y = rng.poisson(rates, (n_classes, 200)), np.arange(n_classes)
    rows = np.vstack([rng.poisson(rates, (37, 200)), np.zeros(200)])
    model = getattr(fastnb, kind)().fit(sparse.csr_array(X), y)
    expected = getattr(fastnb.reference, kind)().fit(X, y).predict_proba(rows)
    labels, probabilities = model.predict_top(sparse.csr_array(rows), 5)
    assert_allclose(probabilities, -np.sort(-expected)[:, :5], rtol=1e-9)
    assert_allclose(np.take_along_axis(expected, labels, 1), probabilities, rtol=1e-9)
    assert (model.predict(sparse.csr_array(rows)) == labels[:, 0]).all()
    if kind != "BernoulliNB":  # the empty row ties every class
        assert labels[-1].tolist() == [0, 1, 2, 3, 4]
