"""The kernels against the NumPy reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import (
    LAYOUTS,
    MAIN_LAYOUTS,
    assert_close,
    assert_same_answers,
    assert_same_attributes,
    check_against_reference,
    every_model,
    make,
    sample,
)
from scipy import sparse

from fastnb import reference
from fastnb.engine.runtime import pool
from fastnb.engine.statistics import counting
from fastnb.kernels.count import settle
from fastnb.kernels.read import cpu_level as level_in_use
from fastnb.kernels.read import cpu_levels, set_cpu_level

DTYPES = ["f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?"]
CLASS_COUNTS = [1, 2, 3, 7, 20, 50, 70]
main_layouts = pytest.mark.parametrize("layout", MAIN_LAYOUTS)


def weights_for(y, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 3, len(y))


@every_model
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.covering(2)
def test_dtypes(name, dtype, cpu_level):
    for layout in MAIN_LAYOUTS:
        check_against_reference(name, *sample(name, 70, 19, dtype=dtype), layout)


@every_model
@pytest.mark.parametrize("dtype", [np.float16, np.longdouble, object])
def test_converted_dtypes(name, dtype):
    X, y = sample(name, dtype="i4")
    model = make(name).fit(X.astype(dtype), y)
    assert_same_answers(model, X.astype(dtype), getattr(reference, name)().fit(X, y), X)


@every_model
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(name, layout, n_jobs):
    check_against_reference(name, *sample(name, dtype="i2"), layout, n_jobs=n_jobs)
    X, y = sample(name, missing=0.1)
    check_against_reference(name, X, y, layout, weights=weights_for(y), n_jobs=n_jobs)


@every_model
@pytest.mark.parametrize("n_classes", CLASS_COUNTS)
@pytest.mark.covering(3)
def test_class_counts(name, n_classes, cpu_level, n_jobs):
    for layout, missing in zip(MAIN_LAYOUTS, (0, 0.05, 0), strict=True):
        X, y = sample(name, 30 + 15 * n_classes, 13, n_classes, missing=missing)
        check_against_reference(name, X, y, layout, queries=X[:37], n_jobs=n_jobs)


@every_model
def test_memory_mapped_input(name, tmp_path):
    X, y = sample(name)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_same_answers(make(name).fit(mapped, y), mapped, getattr(reference, name)().fit(X, y), X)


@every_model
@pytest.mark.parametrize("layout", [*MAIN_LAYOUTS, "csr-duplicates"])
@pytest.mark.parametrize("shape", [(24, 4099), (9001, 3), (40, 1)], ids=str)
@pytest.mark.covering(2)
def test_shapes_with_empty_rows(name, layout, shape, n_jobs):
    X, y = sample(name, *shape, 2)
    X[[0, 5, 6, -1]] = 0
    check_against_reference(name, X, y, layout, n_jobs=n_jobs)


@pytest.mark.parametrize("name", ["MultinomialNB", "ComplementNB", "BernoulliNB", "GaussianNB"])
@pytest.mark.parametrize("layout", ["c", "csr", "csr-duplicates"])
def test_very_long_rows(name, layout):
    X, y = sample(name, 6, 70_001, 2)
    check_against_reference(name, X + 0.5 * np.arange(6)[:, None], y, layout)


@every_model
@pytest.mark.parametrize("layout", ["c", "csr"])
@pytest.mark.parametrize("n_classes", [1, 2, 7])
@pytest.mark.parametrize("spare_bytes", [0, 1 << 30], ids=["whole-classes", "shared-classes"])
@pytest.mark.covering(3)
def test_rows_grouped_by_class(name, layout, n_classes, spare_bytes, n_jobs, monkeypatch):
    monkeypatch.setattr(counting, "CACHE_BYTES", 0)
    monkeypatch.setattr(counting, "GROUPED_ROW_BYTES", 0)
    monkeypatch.setattr(counting, "SPARE_BYTES", spare_bytes)
    X, y = sample(name, 200, 11, n_classes, missing=0.05)
    y[:90] = 0
    check_against_reference(name, X, y, layout, weights=weights_for(y), n_jobs=n_jobs)


@pytest.mark.parametrize("rare_code", [0, 5, 6, 300])
@pytest.mark.parametrize("rare_weight", [0.0, 1.0])
def test_a_category_that_the_sampled_rows_lack(rare_code, rare_weight, n_jobs):
    X, y = sample("CategoricalNB", 8200, 4, missing=0.01)
    weights = np.ones(len(y))
    X[4001, 2], weights[4001] = rare_code, rare_weight
    check_against_reference("CategoricalNB", X, y, weights=weights, n_jobs=n_jobs)


def parameters_of(name, n_columns, n_classes):
    prior = st.sampled_from([None, np.arange(1, n_classes + 1) / sum(range(n_classes + 1))])
    choices = {"temperature": st.sampled_from([1.0, 0.3, 7.0])}
    if name == "GaussianNB":
        choices |= {"priors": prior, "var_smoothing": st.sampled_from([1e-3, 0.5])}
        return st.fixed_dictionaries(choices)
    alphas = [1.0, 0.0, 1e-3, 25.0]
    if name == "CategoricalNB":
        choices["min_categories"] = st.sampled_from([None, 8, np.arange(n_columns) % 9 + 1])
        choices["unseen"] = st.sampled_from(["smooth", "ignore"])
    else:
        alphas += [np.linspace(0.5, 2, n_columns), np.arange(n_columns) % 2]
    if name == "ComplementNB":
        choices["norm"] = st.booleans()
    if name == "BernoulliNB":
        choices["binarize"] = st.sampled_from([0.0, 1.0, 2.3])
    choices |= {"alpha": st.sampled_from(alphas), "class_prior": prior, "fit_prior": st.booleans()}
    return st.fixed_dictionaries(choices)


@every_model
@settings(max_examples=60)
@given(data=st.data())
def test_any_combination(name, data):
    def pick(label, choices):
        return data.draw(st.sampled_from(choices), label=label)

    n_classes, seed = pick("classes", CLASS_COUNTS), pick("seed", range(1000))
    n_rows = 3 * n_classes + pick("more rows", range(5, 150))
    n_columns = pick("columns", range(2, 70))
    cells = {"dtype": pick("dtype", DTYPES), "missing": pick("missing", [0, 0.02, 0.5])}
    X, y = sample(name, n_rows, n_columns, n_classes, seed=seed, **cells)
    queries, _ = sample(name, pick("queries", range(1, 70)), n_columns, seed=seed + 1, **cells)
    queries[::3] += queries[::3]  # codes that training never met
    # Quarters add up exactly, so both sides agree on which counts are zero.
    quarters = np.random.default_rng(seed).integers(0, 9, n_rows) / 4
    params = data.draw(parameters_of(name, n_columns, n_classes))
    level = level_in_use()
    try:
        set_cpu_level(pick("level", cpu_levels()))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(pool, "WORK_PER_THREAD", 1)
            check_against_reference(
                name,
                X,
                y,
                pick("layout", list(LAYOUTS)),
                weights=pick("weights", [None, quarters]),
                queries=queries,
                n_jobs=pick("threads", [1, 2, 5]),
                **params,
            )
    finally:
        set_cpu_level(level)


@main_layouts
@pytest.mark.parametrize("alpha", [0.0, 1.0])
def test_bernoulli_fractions(layout, alpha):
    X, y = sample("MultinomialNB")
    check_against_reference("BernoulliNB", X / 6, y, layout, binarize=None, alpha=alpha)


@pytest.mark.parametrize("name", ["BernoulliNB", "CategoricalNB"])
@main_layouts
def test_inexact_weights_leave_no_residue_in_a_count_of_zero(name, layout):
    X, y = sample(name, 300, 3)
    X[y == 0, 0] = 1
    model = make(name, alpha=0).fit(LAYOUTS[layout](X), y, weights_for(y))
    assert model.predict_proba(LAYOUTS[layout](np.zeros((1, 3))))[0, 0] == 0


@main_layouts
def test_gaussian_keeps_its_digits_beside_a_large_mean(layout, cpu_level):
    X, y = sample("GaussianNB", 500, dtype="i4")
    far = LAYOUTS[layout](X + 1e8)
    model, near = make("GaussianNB").fit(far, y), make("GaussianNB").fit(X, y)
    np.testing.assert_allclose(model.var_, near.var_, rtol=1e-7)
    np.testing.assert_allclose(model.predict_proba(far), near.predict_proba(X), rtol=1e-5)


@every_model
@main_layouts
def test_batches_give_the_model_of_one_fit(name, layout):
    X, y = sample(name, missing=0.1)
    order = np.argsort(-y, kind="stable")
    model = make(name)
    for rows in np.split(order, [1, 2, 50, 53]):
        model.partial_fit(LAYOUTS[layout](X[rows]), y[rows]).predict(X[:1])
    oracle = getattr(reference, name)().fit(X, y)
    assert_same_attributes(model, oracle)
    assert_same_answers(model, X, oracle, X)


@every_model
@main_layouts
def test_the_same_thread_count_gives_the_same_bits(name, layout, n_jobs):
    X, y = sample(name, 3000, 20)
    X, weights = LAYOUTS[layout](X), weights_for(y)
    runs = [make(name, n_jobs=n_jobs).fit(X, y, weights).predict_proba(X) for _ in range(4)]
    for run in runs[1:]:
        assert_array_equal(run, runs[0])


@every_model
@pytest.mark.parametrize("layout", ["csr", "csr-duplicates"])
@pytest.mark.parametrize("alpha", [0.0, 1.0])
def test_the_reference_reads_sparse_as_it_reads_dense(name, layout, alpha):
    X, y = sample(name, 20, missing=0.1)
    model = getattr(reference, name)(**({} if name == "GaussianNB" else {"alpha": alpha}))
    expected = model.fit(X, y).predict_proba(X)
    assert_close(model.fit(LAYOUTS[layout](X), y).predict_proba(LAYOUTS[layout](X)), expected)


@pytest.mark.parametrize(
    ("before", "amount", "left"),
    [(0.1 + 0.2, 0.3, 0), (0.3, 0.1 + 0.2, 0), (2, 2, 0), (3, 2, 1), (2, 3, -1), (0.5, 1, -0.5)],
)
def test_subtracting_clears_a_residue_and_keeps_a_deficit(before, amount, left):
    assert settle(np.float64(before - amount), np.float64(before), 4.0) == left


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB"])
def test_wide_rows_are_counted_class_by_class(name, n_jobs):
    random = np.random.default_rng(0)
    X = sparse.random_array((300, 200_000), density=2e-3, format="csr", random_state=random)
    y, weights = np.minimum(np.arange(300) % 7, 3), np.linspace(0, 2, 300)
    model = make(name, n_jobs=n_jobs).partial_fit(X, y, range(5), weights)
    cells = X if name == "MultinomialNB" else X.sign()
    counts = ((y == np.arange(5)[:, None]) * weights) @ cells
    assert_close(model.feature_count_, counts)
    trials = counts.sum(1) + 200_000 if name == "MultinomialNB" else model.class_count_ + 2
    assert_close(model.feature_log_prob_, np.log((counts + 1) / trials[:, None]))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("odd", [2**51 - 1, 2**51, -(2**51), -(2**51) - 1, 2**63 - 1, -(2**63)])
def test_int64_cells_of_any_size_are_read_as_numpy_reads_them(odd, order, cpu_level):
    X = np.arange(-200, 200).reshape(100, 4).copy(order)
    X[77, 2] = odd
    y = np.arange(100)
    assert (make("GaussianNB").fit(X, y).theta_ == X.astype(float)).all()


@pytest.mark.parametrize("n_classes", range(2, 36))
def test_the_first_of_the_best_classes_is_chosen(n_classes, cpu_level):
    rows = np.random.default_rng(0).integers(0, 3, (200, n_classes))
    rows = rows * (rows == 2) + np.eye(n_classes)[np.arange(200) % n_classes]
    model = make("MultinomialNB").fit(np.eye(n_classes), np.arange(n_classes))
    scores = model.predict_joint_log_proba(rows)
    assert (model.predict(rows) == scores.argmax(axis=1)).all()
    assert ((scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1).any() or n_classes == 2


@pytest.mark.parametrize("layout", ["c", "csr"])
def test_a_thread_that_never_meets_a_class_adds_nothing_to_it(layout, n_jobs):
    X, y = sample("MultinomialNB", 40, 300, 2)
    model = make("MultinomialNB", n_jobs=n_jobs)
    model.fit(LAYOUTS[layout](X + 7), y).fit(LAYOUTS[layout](X), np.sort(y))
    assert_close(model.feature_count_, [X[:20].sum(axis=0), X[20:].sum(axis=0)])
