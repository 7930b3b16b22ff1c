"""Labels found in narrow arithmetic are the exact path's, ties included."""

import warnings
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import LAYOUTS, make, sample
from scipy import sparse

from fastnb import GaussianNB, MixedNB, MultinomialNB, TextNB
from fastnb.engine.runtime import pool
from fastnb.engine.scoring import screen

each_form = pytest.mark.parametrize("layout", ["c", "csr"])
pytestmark = pytest.mark.filterwarnings("ignore:In some rows every class")


@pytest.fixture(autouse=True)
def screens(monkeypatch):
    """Even a small batch is screened. It lists the screens that were used."""
    used, for_labels = [], screen.Screens.for_labels
    monkeypatch.setattr(pool, "WORK_PER_THREAD", 1)
    monkeypatch.setattr(screen, "CELLS_TO_PAY", 0)
    monkeypatch.setattr(screen, "MOST_REDONE", 1)
    monkeypatch.setattr(screen, "gains", lambda *_: True)
    monkeypatch.setattr(
        screen.Screens, "for_labels", lambda *a: used.append(for_labels(*a)) or used[-1]
    )
    return used


def assert_exact(model, X):
    """`predict_top` is never screened."""
    assert_array_equal(model.predict(X), model.predict_top(X, 1)[0][:, 0])


@pytest.mark.parametrize("name", ["MultinomialNB", "ComplementNB", "BernoulliNB"])
@pytest.mark.parametrize("n_classes", [2, 3, 8, 17, 33, 70, 127, 250])
def test_any_number_of_classes(name, n_classes, cpu_level, screens):
    X, y = sample(name, 2 * n_classes + 101, 150, n_classes)
    model = make(name).fit(X, y)
    probe = sample(name, 131, 150, seed=1)[0]
    for layout in ["csr"] + ["c"] * (name != "BernoulliNB"):
        assert_exact(model, LAYOUTS[layout](probe))
        assert screens[-1] is not None


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
def test_any_layout(layout, dtype, screens):
    X, y = sample("MultinomialNB", 131, 37, 5, dtype=dtype)
    assert_exact(MultinomialNB().fit(X, y), LAYOUTS[layout](X))
    assert screens[-1] is not None


@each_form
@pytest.mark.parametrize(("n_classes", "n_columns"), [(2, 50), (5, 4), (5, 700)])
@pytest.mark.parametrize("scale", [1e-300, 1e-40, 1, 1e12, 1e30, 1e200])
def test_near_ties(layout, n_classes, n_columns, scale, cpu_level):
    """Each row lies on the line between two classes' rows, a hair from where they tie."""
    random = np.random.default_rng(0)
    X = random.gamma(2, 5, (n_classes, n_columns))
    X *= X.sum() / X.sum(axis=1, keepdims=True)
    model = MultinomialNB(fit_prior=False).fit(X, range(n_classes))
    gap = model.feature_log_prob_[0] - model.feature_log_prob_[1]
    tie = gap @ X[1] / (gap @ X[1] - gap @ X[0])
    shares = tie + np.append(0, np.outer([-1, 1], np.geomspace(1e-17, 1e-2, 400)))[:, None]
    rows = LAYOUTS[layout](scale * (shares * X[0] + (1 - shares) * X[1]))
    assert_exact(model, rows)
    assert scale < 1 or {0, 1} <= set(model.predict(rows))


@each_form
def test_exact_ties_go_to_the_first_class(layout, cpu_level):
    X = np.tile(sample("MultinomialNB", 12, 30)[0], (2, 1))
    model = MultinomialNB().fit(X, np.arange(24))
    rows = LAYOUTS[layout](np.vstack([X, np.zeros((3, 30))]))
    assert_exact(model, rows)
    assert model.predict(rows).max() < 12


@each_form
@pytest.mark.parametrize(
    "parameters", [{"alpha": 0}, {"alpha": 1e-300}, {"class_prior": [0, 0.5, 0.5, 0]}], ids=str
)
def test_infinite_and_huge_weights(layout, parameters):
    X, y = sample("MultinomialNB", 8, 30, 4)
    assert_exact(
        MultinomialNB(**parameters).fit(X, y), LAYOUTS[layout](sample("MultinomialNB", 99, 30)[0])
    )


@each_form
def test_weights_that_change_between_calls(layout):
    X, y = sample("MultinomialNB", 200, 30, 6)
    model, rows = MultinomialNB(), LAYOUTS[layout](X)
    for start in range(0, 200, 20):
        assert_exact(model.partial_fit(rows[start : start + 20], y[start : start + 20]), rows)
        assert_exact(model.set_params(alpha=1 + start), rows)


@each_form
@pytest.mark.parametrize(
    ("value", "cause"), [(-1e-200, "Negative"), (np.nan, "NaN"), (np.inf, "infinity")]
)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_bad_cell_is_still_refused(layout, value, cause, n_classes, cpu_level):
    X, y = sample("MultinomialNB", 99, 30, n_classes)
    model, X[70, 29] = MultinomialNB().fit(X, y), value
    with pytest.raises(ValueError, match=f"{cause}.* row 70, column 29"):
        model.predict(LAYOUTS[layout](X))


@pytest.mark.parametrize("form", [sparse.csr_array, np.array])
@pytest.mark.parametrize("place", [0, 3, 6, 13, 31, 33, 39, 42])
def test_the_sign_of_any_entry_of_a_row_is_seen(form, place, cpu_level):
    X, y = form(np.random.default_rng(0).random((20, 43))), np.arange(20) % 2
    row = (X.data if sparse.issparse(X) else X.ravel())[3 * 43 :]
    row[place] = -0.0
    assert_exact(model := MultinomialNB().fit(X, y), X)
    row[place] = -1e-300
    for call in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match=f"Negative.* row 3, column {place}"):
            call(X)


@pytest.mark.parametrize("column", [30, -1, 2**31 - 1])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_column_out_of_range_is_still_refused(column, n_classes, cpu_level):
    X, y = sample("MultinomialNB", 99, 30, n_classes)
    model, rows = MultinomialNB().fit(X, y), sparse.csr_array(X)
    rows.indices[500] = column
    with pytest.raises(ValueError, match="out of range"):
        model.predict(rows)


@pytest.mark.parametrize("layout", ["c", "fortran"])
@pytest.mark.parametrize("n_columns", [1, 7, 64, 65, 150])
@pytest.mark.parametrize("n_classes", [2, 5, 17, 70])
def test_normal_columns(n_classes, n_columns, layout, cpu_level, screens):
    X, y = sample("GaussianNB", 30 * n_classes, n_columns, n_classes)
    probe = sample("GaussianNB", 203, n_columns, seed=1, missing=0.002)[0]
    assert_exact(GaussianNB().fit(X, y), LAYOUTS[layout](probe))
    assert screens[-1] is not None


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
def test_normal_columns_in_any_layout(layout, dtype, screens):
    X, y = sample("GaussianNB", 131, 70, 5, dtype=dtype)
    rows = LAYOUTS[layout](X)
    assert_exact(GaussianNB().fit(X, y), rows)
    assert (screens[-1] is None) == sparse.issparse(rows)


def test_a_tall_frame_of_normal_columns(cpu_level, screens):
    X, y = sample("GaussianNB", 5001, 6, 5, missing=0.01)
    frame = pd.DataFrame(X).assign(**{"n": y + np.arange(5001) % 7}).rename(columns=str)
    frame = frame.astype({"1": "f4"})
    for model in (GaussianNB(), MixedNB(dict.fromkeys(frame, "gaussian"))):
        assert_exact(model.fit(frame, y), frame)
        assert screens.pop() is not None


@pytest.mark.parametrize("n_columns", [1, 5, 700])
@pytest.mark.parametrize("scale", [1e-14, 1, 1e14])
@pytest.mark.parametrize(("centre", "gap"), [(0, 1), (0, 1e4), (2e3, 1)])
def test_normal_columns_near_a_tie(n_columns, scale, centre, gap, cpu_level, screens):
    """Two classes mirror each other, so they tie on the plane between them."""
    random = np.random.default_rng(0)
    way = np.ones(n_columns) / n_columns**0.5
    X = random.standard_normal((50, n_columns)) + gap * way
    X, across = np.vstack([X, -X]), random.standard_normal((801, n_columns))
    model = GaussianNB().fit(scale * (X + centre), np.arange(100) // 50)
    normal = X[:50].mean(axis=0) / X[:50].var(axis=0)
    hairs = np.append(0, np.outer([-1, 1], np.geomspace(1e-17, 1e-1, 400)))
    rows = across + (hairs - across @ normal / (way @ normal))[:, None] * way
    assert_exact(model, scale * (rows + centre))
    assert screens[-1] is not None
    assert set(model.predict(scale * (rows + centre))) == {0, 1}


@pytest.mark.parametrize("value", [1e-50, 1e12, 1e19, 1e38, 1e39, 1e200, np.nan])
@pytest.mark.parametrize("priors", [None, [0.5, 0, 0.5, 0]], ids=str)
def test_normal_columns_with_extreme_cells(value, priors, cpu_level, screens):
    X, y = sample("GaussianNB", 200, 9, 4)
    X[y == 1, 2], X[:, 3] = 0, 0  # constant in one class, and in all
    model = GaussianNB(priors=priors).fit(X, y)
    X[np.arange(90), np.arange(90) % 9] = value
    with warnings.catch_warnings(action="ignore"):
        assert_exact(model, X)
    assert screens[-1] is not None


@pytest.mark.parametrize(("scale", "centre"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_normal_columns_past_float32_are_not_screened(scale, centre, screens):
    X, y = sample("GaussianNB", 200, 9, 4)
    assert_exact(GaussianNB().fit(scale * X + centre, y), scale * X + centre)
    assert screens == [None]


@pytest.mark.parametrize("layout", ["c", "fortran"])
def test_an_infinite_number_is_still_refused(layout, cpu_level):
    X, y = sample("GaussianNB", 99, 70, 5)
    model, X[70, 69] = GaussianNB().fit(X, y), -np.inf
    with pytest.raises(ValueError, match=r"infinity.* row 70, column 69"):
        model.predict(LAYOUTS[layout](X))


@pytest.mark.parametrize("layout", ["c", "fortran"])
def test_many_doubtful_rows_end_the_screen(layout, monkeypatch):
    monkeypatch.setattr(screen, "MOST_REDONE", 1 / 16)
    X, y = sample("GaussianNB", 30_000, 4, 5)
    X[1000:9000, 1] = X[20_000:, 2] = np.nan
    model = GaussianNB(n_jobs=1).fit(X, y)
    assert_exact(model, LAYOUTS[layout](X))
    X[25_000, 3] = np.inf
    with pytest.raises(ValueError, match="row 25000, column 3"):
        model.predict(LAYOUTS[layout](X))


@pytest.mark.parametrize("n_classes", [2, 5, 30])
@pytest.mark.parametrize("n_columns", [3, 130])
def test_tall_columns_score_as_rows_do(n_classes, n_columns, cpu_level):
    """They are summed where they lie, with gaps and far cells among them."""
    X, y = sample("GaussianNB", 4101, n_columns, n_classes, missing=0.001)
    model, X[::97, 1] = GaussianNB().fit(X, y), 1e9
    columns = np.asfortranarray(X)
    assert_array_equal(model.predict_joint_log_proba(columns), model.predict_joint_log_proba(X))
    assert_exact(model, columns)


@pytest.mark.parametrize(
    ("name", "layout"), [("MultinomialNB", "c"), ("MultinomialNB", "csr"), ("GaussianNB", "c")]
)
@pytest.mark.parametrize("n_classes", [2, 20])
@pytest.mark.parametrize("temperature", [1e-4, 1, 30])
def test_rows_a_hair_from_the_least_probability(name, layout, n_classes, temperature, cpu_level):
    X, y = sample(name, 200, 30, n_classes)
    costs = np.linspace(1, 3, n_classes)
    model = make(name, temperature=temperature, costs=dict(enumerate(costs)), fallback=-1).fit(X, y)
    rows = LAYOUTS[layout](X)
    probabilities, chosen = model.predict_proba(rows), model.predict(rows)
    chances = probabilities[np.arange(200), chosen]
    for chance in np.sort(chances)[::40]:
        for least in (chance, np.nextafter(chance, 1)):
            found = model.set_params(min_probability=least).predict(rows)
            assert_array_equal(found, np.where(chances < least, -1, chosen))


def test_gaps_and_text():
    X, y = sample("BernoulliNB", 99, 30, 4, missing=0.05)
    assert_exact(make("BernoulliNB").fit(X, y), sparse.csr_array(X))
    texts = [" ".join(f"w{j}" for j in np.flatnonzero(row > 0)) for row in X]
    for kind in ("multinomial", "complement", "bernoulli"):
        assert_exact(TextNB(kind).fit(texts[:30], y[:30]), [text + " new" for text in texts])


def test_a_table_is_made_only_once_the_rows_pay_for_it(monkeypatch, screens):
    monkeypatch.setattr(screen, "CELLS_TO_PAY", 25)
    X, y = sample("MultinomialNB", 10, 30)
    model = MultinomialNB().fit(X, y)
    with mock.patch.object(screen, "measure", wraps=screen.measure) as making:
        for _ in range(4):
            model.predict(X)
    assert [made is None for made in screens] == [True, True, False, False]
    assert making.call_count == 1
