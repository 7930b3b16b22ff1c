import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from evaluation_cases import LAYOUTS, MATRIX_MODELS, MODELS, make, refitted, sample, textbook
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes

import fastnb
from fastnb import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MixedNB,
    MultinomialNB,
    TextNB,
    cross_validate,
    stratified_folds,
    tune,
)

every_model = pytest.mark.parametrize("kind", MODELS)
both_calls = pytest.mark.parametrize("call", [cross_validate, tune])
both_recipes = pytest.mark.parametrize("is_textbook", [False, True])
FOLDS = np.arange(60) % 4


def assert_as_refitted(model, X, y, folds=FOLDS, weights=None):
    report = cross_validate(model, X, y, folds, sample_weight=weights)
    numbers = np.arange(len(y)) if isinstance(folds, str) else folds
    assert_allclose(report.probabilities, refitted(model, X, y, numbers, weights), 1e-8, 1e-12)
    return report


def test_shares_of_rows_are_plain_floats():
    report = cross_validate(GaussianNB(), *sample(GaussianNB), FOLDS)
    assert {type(report.accuracy), type(report.baseline), type(report.coverage)} == {float}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", MATRIX_MODELS)
def test_every_layout(kind, layout, n_jobs):
    X, y = sample(kind)
    assert_as_refitted(kind(n_jobs=n_jobs), LAYOUTS[layout](X), y)


@pytest.mark.parametrize("layout", ["C", "Fortran", "CSR 64-bit"])
@pytest.mark.parametrize("kind", MATRIX_MODELS)
def test_rows_of_many_blocks(kind, layout, n_jobs):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.4, (1500, 150)).astype(float), rng.integers(30, size=1500)
    assert_as_refitted(kind(n_jobs=n_jobs), LAYOUTS[layout](X), y, rng.integers(3, size=1500))


@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB, BernoulliNB])
def test_folds_that_touch_little_of_a_wide_table(kind):
    X, y = sample(kind)
    assert_as_refitted(kind(), sparse.hstack([X, sparse.csr_array((60, 3000))], "csr"), y, "loo")


COUNT_MODELS = [MultinomialNB, ComplementNB, BernoulliNB]
count_models = pytest.mark.parametrize("kind", COUNT_MODELS)


def assert_left_out(model, X, y, weights=None):
    found = cross_validate(model, X, y, "loo", sample_weight=weights).probabilities
    assert_allclose(found, refitted(model, X, y, np.arange(len(y)), weights), 1e-9, 1e-300)


@count_models
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.covering(2)
def test_leave_one_out_in_every_layout(kind, layout, n_jobs, cpu_level):
    X, y = sample(kind, n=24)
    assert_left_out(kind(n_jobs=n_jobs), LAYOUTS[layout](X), y)


@count_models
@pytest.mark.parametrize("weights", [None, np.arange(24) % 4 / 3 + 0.1], ids=["whole", "fractions"])
@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 1e-10},
        {"alpha": np.linspace(0.01, 3, 8), "temperature": 0.3},
        {"fit_prior": False},
        {"temperature": 1e-300},
        {"class_prior": [0.7, 0.1, 0.2]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_leave_one_out_with_options(kind, options, weights):
    X, y = sample(kind, n=24)
    X = np.column_stack([X / 7, np.ones(24), np.arange(24) == 3])  # in every row, and in one
    X[7] = 0
    assert_left_out(kind(**options), X, y, weights)


@count_models
@pytest.mark.parametrize("layout", ["C", "CSR"])
def test_leave_one_out_of_long_rows(kind, layout, cpu_level):
    X = np.random.default_rng(0).poisson(0.7, (12, 2500)).astype(float)
    assert_left_out(kind(temperature=30.0), LAYOUTS[layout](X), np.arange(12) % 3)


def test_leave_one_out_of_many_complements():
    X, y = np.random.default_rng(0).poisson(2, (1200, 5)), np.arange(1200) % 600
    found = cross_validate(ComplementNB(), X, y, "loo").probabilities
    for row in (0, 511, 512, 1199):
        model = ComplementNB().fit(np.delete(X, row, 0), np.delete(y, row))
        assert_allclose(found[row], model.predict_proba(X[[row]])[0], 1e-9)


@pytest.mark.parametrize("layout", ["C", "CSR"])
@pytest.mark.parametrize("binarize", [None, 0.1])
def test_leave_one_out_of_fractions_of_presence(layout, binarize):
    X, y = sample(BernoulliNB, n=24)
    assert_left_out(BernoulliNB(binarize=binarize), LAYOUTS[layout](X / 11), y)


@count_models
def test_leave_one_out_of_cells_stored_twice(kind):
    rng = np.random.default_rng(0)
    X = sparse.csr_array((np.ones(120), rng.integers(9, size=120), np.arange(25) * 5), (24, 9))
    assert_left_out(kind(), X, np.arange(24) % 3)


@count_models
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_leave_one_out_of_a_class_of_one_row(kind, form, use_form):
    X, y = sample(kind, n=24)
    y[4] = "0"
    use_form(form)
    assert_left_out(kind(), sparse.csr_array(X), y)


@pytest.mark.parametrize(
    ("model", "cell"),
    [
        *((kind(alpha=0), 1) for kind in COUNT_MODELS),
        (MultinomialNB(alpha=1e-310), 1),
        (MultinomialNB(class_prior=[0, 0.5, 0.5]), 1),
        (ComplementNB(norm=True), 1),
        (BernoulliNB(), np.nan),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:In some rows every class was ruled out")
def test_leave_one_out_without_a_closed_form(model, cell):
    X, y = sample(MultinomialNB, n=24)
    X = np.column_stack([X, np.arange(24) == 3])
    X[0, 0] = cell
    assert_as_refitted(model, X, y, "loo")


@count_models
def test_the_closed_form_reports_and_tunes_as_refitting_does(kind):
    class Refitted(kind):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, y, sample_weight)

    X, y = sample(kind, n=24)
    X, folds = 3000 * X, np.random.default_rng(0).permutation(24)
    weights, grid = np.linspace(0.5, 2, 24), {"alpha": [0.1, 0, 5]}

    def measures(model):
        report = cross_validate(model, X, y, folds, sample_weight=weights)
        tuned = tune(model, X, y, grid, folds)
        losses = [trial["log_loss"] for trial in tuned.tuning_]
        return [report.rae, report.rrse, *report.roc_auc, tuned.temperature, *losses]

    assert_allclose(measures(kind()), measures(Refitted()), 1e-7)


@count_models
def test_leave_one_out_of_more_rows_than_models_could_be_derived_for(kind):
    """A model for each row would take 10^10 logarithms."""
    rng, n = np.random.default_rng(0), 50_000
    X = sparse.csr_array((np.ones(4 * n), rng.integers(2 * n, size=4 * n), np.arange(n + 1) * 4))
    y = np.arange(n) % 2
    found = cross_validate(kind(), X, y, "loo").probabilities
    assert_allclose(found[:1], kind().fit(X[1:], y[1:]).predict_proba(X[:1]), 1e-8)


def wide_counts(n=60):
    """A column is in every row, some are in one, and one holds a stored zero alone."""
    rng, y = np.random.default_rng(0), np.arange(n) % 5
    X = rng.poisson(2 / np.arange(1, 701) ** 0.6 * (1 + (np.arange(700) % 5 == y[:, None]))) / 4
    X[:, 0], X[:, -1] = 1, np.arange(n) == n - 1
    X = sparse.csr_array(X.clip(max=1))
    X.data[-1] = 0
    return X, y


@count_models
@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 60)], ids=["whole", "fractions"])
@pytest.mark.parametrize(
    "options",
    [{"alpha": 1e-10}, {"alpha": np.linspace(0.01, 3, 700)}, {"class_prior": np.arange(1, 6) / 15}],
    ids=["tiny", "each", "prior"],
)
@pytest.mark.parametrize("folds", [FOLDS, np.arange(60) // 2], ids=["four", "thirty"])
@pytest.mark.covering(2)
def test_sparse_folds(kind, weights, options, folds, n_jobs):
    assert_as_refitted(kind(n_jobs=n_jobs, **options), *wide_counts(), folds, weights)


@count_models
def test_candidates_share_sparse_folds(kind):
    X, y = wide_counts()
    for trial in tune(kind(), X, y, {"alpha": [0.1, 1e-200, 5]}, FOLDS).tuning_:
        of_truth = refitted(kind(**trial["parameters"]), X, y, FOLDS)[np.arange(60), y]
        expected = -np.log(of_truth.clip(np.finfo(float).eps)).mean()
        assert trial["log_loss"] == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize("binarize", [None, 0.3])
def test_sparse_folds_of_presence(binarize):
    assert_as_refitted(BernoulliNB(binarize=binarize), *wide_counts())


@count_models
def test_a_sparse_fold_that_fills_no_column(kind):
    X, y = sample(kind)
    assert_as_refitted(kind(), sparse.csr_array(X * (FOLDS > 0)[:, None]), y)


@count_models
def test_sparse_folds_without_smoothing_or_with_a_lone_class_or_a_gap(kind):
    X, y = wide_counts()
    assert_as_refitted(kind(alpha=0.0), X[:, :3], y)
    assert_as_refitted(kind(), X, np.where(np.arange(60) == 3, 9, y))
    X.data[X.indptr[41]] = np.nan
    if kind is BernoulliNB:
        assert_as_refitted(kind(), X, y)
    else:
        with pytest.raises(ValueError, match=r"[Rr]ow 41\b"):
            cross_validate(kind(), X, y, FOLDS)


def documents():
    """Many words are in one fold alone, and so are all those of the last document."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{i}" for i in rng.zipf(1.3, rng.integers(12))) + " The" for _ in range(59)]
    return [*texts, "never seen before never"], np.arange(60) % 3


@pytest.mark.parametrize("kind", ["multinomial", "complement"])
@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
@pytest.mark.parametrize("weights", [None, np.arange(60) % 7 / 3 + 0.1], ids=["whole", "fractions"])
@pytest.mark.parametrize(
    "options",
    [{}, {"weighting": "log-l2", "alpha": 1e-9}, {"ngram_range": (1, 2), "stop_words": ["the"]}],
)
@pytest.mark.covering(2)
def test_folds_of_text(kind, unseen, weights, options, n_jobs):
    model = TextNB(kind=kind, unseen=unseen, textbook=True, n_jobs=n_jobs, **options)
    assert_as_refitted(model, *documents(), FOLDS, weights)


def test_ignored_words_leave_a_tie_a_tie():
    probabilities = cross_validate(TextNB(unseen="ignore"), *documents(), FOLDS).probabilities
    assert len(set(probabilities[-1])) == 1


def test_candidates_share_folds_of_text():
    X, y = documents()
    grid = {"kind": ["multinomial", "complement"], "unseen": ["smooth", "ignore"], "min_df": [1, 2]}
    for trial in tune(TextNB(), X, y, grid, FOLDS).tuning_:
        of_truth = refitted(TextNB(**trial["parameters"]), X, y, FOLDS)[np.arange(60), y]
        assert trial["log_loss"] == pytest.approx(-np.log(of_truth).mean(), 1e-9)


@pytest.mark.parametrize("kind", [*COUNT_MODELS, TextNB])
@pytest.mark.parametrize("folds", [FOLDS, "loo"], ids=["four", "loo"])
@pytest.mark.parametrize("heavy", [1e12, 1e17])
def test_a_heavy_row_leaves_the_others_their_digits(kind, folds, heavy):
    X, y = documents() if kind is TextNB else wide_counts()
    assert_as_refitted(textbook(kind), X, y, folds, np.where(np.arange(60) == 5, heavy, 0.7))


@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB])
@pytest.mark.parametrize("folds", [FOLDS, "loo"], ids=["four", "loo"])
@pytest.mark.parametrize("layout", ["C", "Fortran", "CSR 64-bit"])
@pytest.mark.parametrize("huge", [1e13, 1e20])
def test_a_huge_cell_leaves_the_others_their_digits(kind, folds, layout, huge):
    X, y = wide_counts()
    X = X.toarray() * 1.1
    X[57, 0] = huge
    assert_as_refitted(kind(), LAYOUTS[layout](X), y, folds)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_cells_of_one_extreme_scale(scale, n_jobs):
    X, y = wide_counts()
    X.data[-1] = -0.0
    assert_as_refitted(MultinomialNB(alpha=scale / 1e10, n_jobs=n_jobs), X * scale, y)


@count_models
@pytest.mark.parametrize("n_classes", [2, 9, 30])
@pytest.mark.parametrize("alpha", [1e-90, 1e6])
def test_sparse_folds_of_other_classes(kind, n_classes, alpha):
    X, y = wide_counts()[0], np.arange(60) // 2 % n_classes
    assert_as_refitted(kind(alpha=alpha), X, y)


@pytest.mark.parametrize(("part", "value"), [("data", -1), ("data", np.inf), ("indices", 700)])
def test_a_bad_cell_of_a_sparse_fold(part, value):
    X, y = wide_counts()
    getattr(X, part)[X.indptr[58]] = value
    with pytest.raises(ValueError, match=r"[Rr]ow 58\b"):
        cross_validate(MultinomialNB(), X, y, FOLDS)


@pytest.mark.parametrize("kind", [*COUNT_MODELS, GaussianNB])
@pytest.mark.parametrize("weights", [None, np.arange(600) % 7 / 3], ids=["whole", "fractions"])
def test_dense_folds_that_lack_classes_or_cells(kind, weights, n_jobs):
    X, y = sample(kind, n=600)
    folds = np.arange(600) % 5
    y[folds == 2] = "b"  # a fold without the first class or the last
    if kind in (BernoulliNB, GaussianNB):
        X[folds == 1, 3] = np.nan
    report = assert_as_refitted(kind(n_jobs=n_jobs), X, y, folds, weights)
    assert_array_equal(report.predicted, report.probabilities.argmax(axis=1))


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, pd.DataFrame.to_numpy])
def test_every_kind_of_table(convert):
    X, y = sample(MixedNB)
    model = MixedNB({1: "poisson", 3: "text"})
    found = cross_validate(model, convert(X), y, FOLDS).probabilities
    assert_allclose(found, refitted(model, X, y, FOLDS), 1e-8)


@every_model
@pytest.mark.parametrize("weighing", ["none", "fractions", "zeros", "a weightless class"])
@pytest.mark.parametrize(
    "folds", [FOLDS * 10 - 7, np.arange(60) % 19, "loo"], ids=["given", "nineteen", "loo"]
)
@pytest.mark.covering(2)
def test_folds_and_weights(kind, folds, weighing):
    X, y = sample(kind)
    weights = np.random.default_rng(1).uniform(0.1, 3, 60)
    weights = {
        "none": None,
        "fractions": weights,
        "zeros": weights * (np.arange(60) % 7 > 0),
        "a weightless class": weights * (y != "b"),
    }[weighing]
    assert_as_refitted(textbook(kind, temperature=2.0), X, y, folds, weights)
    if kind not in MATRIX_MODELS and not isinstance(folds, str):
        assert_as_refitted(make(kind, temperature=2.0), X, y, folds, weights)


def noise(kind, n, seed=0):
    rng = np.random.default_rng(seed)
    cells, y = rng.integers(4 if kind is MixedNB else 500, size=(n, 12)), rng.integers(3, size=n)
    words = np.char.add("w", cells.astype(str))
    return words if kind is MixedNB else list(map(" ".join, words)), y


@pytest.mark.parametrize("kind", [TextNB, MixedNB])
@pytest.mark.parametrize("folds", [10, 40])
def test_random_labels_get_chance(kind, folds):
    report = cross_validate(kind(), *noise(kind, 600), folds)
    assert report.accuracy == pytest.approx(1 / 3, abs=0.07)
    assert np.log(3) - 0.01 < report.log_loss < np.log(3) + 0.1


@pytest.mark.parametrize("kind", [TextNB, MixedNB])
def test_a_row_that_is_left_out_is_not_judged_by_its_label(kind):
    """The row is not its fold's first, whose class decides which folds share a calibration."""
    (X, y), folds = sample(kind), np.arange(60) // 2
    before = cross_validate(make(kind), X, y, folds).probabilities
    y[1] = "a" if y[1] != "a" else "b"
    after = cross_validate(make(kind), X, y, folds).probabilities
    assert_allclose(after[:2], before[:2], 1e-9)
    assert not np.allclose(after[2:], before[2:])


@pytest.mark.parametrize("kind", [TextNB, MixedNB])
def test_shared_calibrations_come_near_refitting_on_sorted_rows(kind):
    X, y = sample(kind, n=45)
    order = y.argsort(kind="stable")
    X, y = [X[row] for row in order] if kind is TextNB else X.iloc[order], y[order]
    found = cross_validate(make(kind), X, y, "loo").probabilities
    assert abs(found - refitted(make(kind), X, y, np.arange(45))).mean() < 0.02


def test_folds_that_share_a_calibration_keep_its_pairs():
    X, _ = noise(MixedNB, 300)
    assert cross_validate(MixedNB(), X[:, :3], X[:, 0] == X[:, 1], 30).accuracy > 0.95


@every_model
@pytest.mark.parametrize("seed", [None, 3])
def test_a_number_means_stratified_folds(kind, seed):
    X, y = sample(kind)
    expected = refitted(make(kind), X, y, stratified_folds(y, 5, seed))
    assert_allclose(cross_validate(make(kind), X, y, 5, seed).probabilities, expected, 1e-8)


@every_model
def test_a_class_in_one_fold(kind):
    X, y = sample(kind)
    y[[1, 5]] = "A"
    report = assert_as_refitted(make(kind), X, y)
    assert report.recall[0] == 0


@pytest.mark.parametrize("kind", [kind for kind in MODELS if kind is not GaussianNB])
@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 60)], ids=["whole", "fractions"])
def test_no_smoothing(kind, weights):
    assert_as_refitted(make(kind, alpha=0), *sample(kind), weights=weights)


@pytest.mark.parametrize("kind", ["multinomial", "complement", "bernoulli"])
@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
@pytest.mark.parametrize(
    "options",
    [
        {"weighting": "log-l2"},
        {"weighting": "log-l2", "alpha": 0},
        {"min_df": 3},
        {"min_df": 0.1},
        {"max_features": 7},
        {"ngram_range": (1, 3), "weighting": "binary"},
    ],
    ids=str,
)
@both_recipes
@pytest.mark.covering(2)
def test_held_out_words_do_not_leak(kind, unseen, options, is_textbook):
    model = TextNB(kind, unseen=unseen, textbook=is_textbook, **options)
    assert_as_refitted(model, *sample(TextNB))
    assert_as_refitted(model, *sample(TextNB), folds=(np.arange(60) < 6).astype(int))


@pytest.mark.parametrize("numeric", ["gaussian", "kernel", "bins"])
@both_recipes
def test_held_out_numbers_do_not_leak_into_the_grid(numeric, is_textbook):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=12_000)
    X = rng.normal(y[:, None], size=(12_000, 2))
    folds = np.arange(12_000) % 3
    X[folds == 0, 0] *= 50  # with this fold the grid is coarser
    assert_as_refitted(MixedNB(numeric=numeric, textbook=is_textbook), X, y, folds)


@pytest.mark.parametrize("kind", [GaussianNB, MixedNB])
def test_an_outlier_leaves_no_trace_in_its_fold(kind):
    X, y = sample(GaussianNB)
    X[0, 1] = 1e12
    assert_as_refitted(kind(), X, y)


@pytest.mark.parametrize("kind", [GaussianNB, BernoulliNB, CategoricalNB, MixedNB])
def test_missing_cells_and_useless_columns(kind):
    X, y = sample(GaussianNB)
    X[::4, 2] = X[FOLDS > 0, 3] = X[:, 4] = np.nan
    X[:, 5] = 1
    assert_as_refitted(kind(), X, y)


@pytest.mark.parametrize("value", [np.nan, 3.0])
@pytest.mark.parametrize("numeric", ["gaussian", "kernel", "bins"])
@both_recipes
def test_an_empty_or_constant_column_is_harmless(numeric, value, is_textbook):
    X, y = sample(MixedNB)
    model = make(MixedNB, numeric=numeric, textbook=is_textbook)
    found, expected = (cross_validate(model, table, y, 4) for table in (X.assign(same=value), X))
    if is_textbook:  # a calibration is found only to a tolerance, which may tip a near tie
        assert_array_equal(found.predicted, expected.predicted)
    assert_allclose(found.probabilities, expected.probabilities, atol=0.02)


def test_each_fold_is_measured_against_its_own_class_shares():
    X, y = sample(GaussianNB)
    report = cross_validate(GaussianNB(), X, y, FOLDS)
    truth = y[:, None] == report.classes
    shares = np.array([(truth[fold != FOLDS].sum(axis=0) + 1) / (45 + 3) for fold in FOLDS])
    assert_allclose(report.rae, abs(report.probabilities - truth).sum() / abs(shares - truth).sum())


@every_model
def test_the_model_is_left_alone(kind):
    X, y = sample(kind)
    model = make(kind).fit(*sample(kind, seed=1))
    before = model.predict_proba(X)
    assert_as_refitted(model, X, y)
    assert_array_equal(model.predict_proba(X), before)


@both_calls
@pytest.mark.parametrize(
    ("folds", "message"),
    [
        (61, r"more folds \(61\) than rows \(60\)"),
        (1, "2 or more"),
        (2.5, "2 or more"),
        (True, "2 or more"),
        (None, "2 or more"),
        ("ten", "'loo'"),
        ([0, 1], "each of the 60 rows"),
        (FOLDS / 2, "an integer for each"),
        (FOLDS * 0, "all the rows are in one"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_folds(call, folds, message):
    with pytest.raises(ValueError, match=message):
        call(GaussianNB(), *sample(GaussianNB), folds=folds)


@both_calls
@pytest.mark.parametrize("kind", [*MATRIX_MODELS, MixedNB])
@pytest.mark.parametrize("layout", ["C", "Fortran"])
def test_a_bad_cell_is_named_by_the_callers_row(call, kind, layout):
    X, y = sample(GaussianNB)
    X[41, 2] = np.inf
    with pytest.raises(ValueError, match=r"[Rr]ow 41\b"):
        call(kind(), LAYOUTS[layout](X), y)


@pytest.mark.parametrize("kind", [CategoricalNB, TextNB, MixedNB])
def test_an_unseen_value_may_be_refused(kind):
    with pytest.raises(ValueError, match="unseen") as caught:
        cross_validate(make(kind, unseen="error"), *sample(kind), FOLDS)
    assert "held-out" in caught.value.__notes__[0]


def test_a_row_that_rules_out_every_class_is_warned_of():
    X, y = sample(MultinomialNB)
    X = np.column_stack([X, np.arange(60) == 41])
    with pytest.warns(UserWarning, match="every class was ruled out.* feature 6"):
        cross_validate(MultinomialNB(alpha=0), X, y, FOLDS)


@both_calls
def test_other_bad_input(call):
    X, y = sample(GaussianNB)
    with pytest.raises(TypeError, match="one of fastnb's"):
        call(naive_bayes.GaussianNB(), X, y)
    with pytest.raises(ValueError, match="59"):
        call(GaussianNB(), X, y[1:])
    with pytest.raises(ValueError, match="sample_weight"):
        call(GaussianNB(), X, y, folds=FOLDS, sample_weight=FOLDS == 0)
    with pytest.raises(ValueError, match="sample_weight"):
        call(GaussianNB(), X, y, sample_weight=np.zeros(60))
    with pytest.raises(ValueError, match="'absent'"):
        call(MixedNB({"absent": "bins"}), *sample(MixedNB))
    with pytest.raises(ValueError, match="'twin'"):
        call(MixedNB(), pd.DataFrame(X[:, :2], columns=["twin", "twin"]), y)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: X.drop(columns="size"),
        lambda X: pd.concat([X, X["size"]], axis=1),
        lambda X: X.assign(size="big"),
    ],
    ids=["missing", "repeated", "retyped"],
)
def test_a_spoilt_column_is_named(spoil):
    X, y = sample(MixedNB)
    model = make(MixedNB).fit(X, y)
    with pytest.raises((ValueError, TypeError), match="'size'"):
        fastnb.evaluate(model, spoil(X), y)
    with pytest.raises((ValueError, TypeError), match="'size'"):
        model.explain(spoil(X))
