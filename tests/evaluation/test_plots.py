from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import calibration, metrics

import fastnb
from fastnb import evaluate, plot

NAMES = [r"$\nonsense{$", "_hidden", "plain"]  # the first fails to draw if read as mathtext
Y = np.array(NAMES)[np.arange(90) % 3]
X = pd.DataFrame({"$x^$": np.random.default_rng(0).normal(np.arange(90) % 3), "same": 1.0})
MODEL = fastnb.GaussianNB().fit(X, Y)
REPORT = evaluate(MODEL, X, Y)


def drawn(picture, *arguments):
    ax = Figure().subplots()
    assert picture(*arguments, ax=ax) is ax
    ax.figure.draw_without_rendering()
    return ax


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_confusion_matrix():
    ax = drawn(plot.confusion_matrix, REPORT)
    assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == NAMES
    assert {text.get_position()[::-1]: int(text.get_text()) for text in ax.texts} == dict(
        np.ndenumerate(metrics.confusion_matrix(Y, MODEL.predict(X)))
    )


def test_roc():
    ax = drawn(plot.roc, REPORT)
    assert [text.split()[0] for text in texts(ax.get_legend().get_texts())] == NAMES
    for code, name in enumerate(NAMES):
        rates = metrics.roc_curve(name == Y, REPORT.probabilities[:, code], drop_intermediate=False)
        assert_allclose(ax.lines[code].get_data(), rates[:2])


def test_roc_leaves_out_undefined_curves():
    assert drawn(plot.roc, evaluate(MODEL, X[:1], Y[:1])).get_legend() is None


def test_reliability():
    right, said = calibration.calibration_curve(
        MODEL.predict(X) == Y, MODEL.predict_proba(X).max(axis=1), n_bins=10
    )
    assert_allclose(drawn(plot.reliability, REPORT).lines[0].get_data(), [said, right])


def test_an_explanation_with_an_infinite_term():
    terms = [(NAMES[0], np.inf), (3, -2.0)]
    explanation = SimpleNamespace(
        label=NAMES[0], rival="b", log_odds=np.inf, prior=0.5, contributions=terms, rest=0.25
    )
    ax = drawn(plot.explanation, explanation)
    assert texts(ax.get_yticklabels()) == ["(prior)", NAMES[0], "3", "(the rest)"]
    assert texts(ax.texts) == ["+0.50", "+inf", "-2.00", "+0.25"]
    assert [bar.get_width() for bar in ax.patches] == [0.5, 2.5, -2, 0.25]


@pytest.mark.parametrize("column", ["$x^$", 0])
def test_gaussian_distributions(column):
    ax = drawn(plot.distributions, MODEL, column)
    assert texts(ax.get_legend().get_texts()) == NAMES
    assert ax.get_xlabel() == "$x^$"
    for line, mean, variance in zip(ax.lines, MODEL.theta_[:, 0], MODEL.var_[:, 0], strict=True):
        assert_allclose(line.get_ydata(), stats.norm.pdf(line.get_xdata(), mean, variance**0.5))


def test_a_column_with_no_spread_is_a_vertical_line():
    ax = drawn(plot.distributions, fastnb.GaussianNB(var_smoothing=0).fit(X, Y), "same")
    assert [list(line.get_xdata()) for line in ax.lines] == [[1, 1]] * 3


@pytest.mark.parametrize("column", ["absent", 2, -1, None])
def test_an_unknown_column(column):
    with pytest.raises(ValueError, match=f"no column {column!r}"):
        plot.distributions(MODEL, column)


def test_a_model_with_no_distributions():
    with pytest.raises(TypeError, match="not TextNB"):
        plot.distributions(fastnb.TextNB(), 0)


def test_long_names_that_differ_at_the_end_stay_apart():
    y = np.array([f"a very long class name that goes on and on, {i % 20}" for i in range(90)])
    model = fastnb.GaussianNB().fit(X, y)
    report = evaluate(model, X, y)
    assert len(set(texts(drawn(plot.confusion_matrix, report).get_yticklabels()))) == 20
    assert len(set(texts(drawn(plot.distributions, model, 0).get_legend().get_texts()))) == 20
    assert "on and on, 19" in repr(report)


def test_rounding_gets_no_bar():
    ax = drawn(plot.explanation, MODEL.explain(X)[0])
    assert "(the rest)" not in texts(ax.get_yticklabels())


@pytest.mark.parametrize("kind", ["gaussian", "kernel", "poisson"])
def test_a_tables_curves_hold_all_the_probability(kind):
    counts = np.random.default_rng(0).geometric(0.2, (90, 1))
    ax = drawn(plot.distributions, fastnb.MixedNB({0: kind}).fit(counts, Y), 0)
    for x, heights in (line.get_data() for line in ax.lines):
        area = heights.sum() if kind == "poisson" else (np.diff(x) * heights[1:]).sum()
        assert area == pytest.approx(1, abs=0.02)
    assert len(ax.lines) == 3


@pytest.mark.parametrize("kind", ["categorical", "levels", "bins", "text"])
def test_a_tables_bars_are_its_likelihoods(kind):
    values = np.arange(90) % 3 if kind in ("levels", "bins") else Y
    model = fastnb.MixedNB({"v": kind}).fit({"v": values}, Y)
    likelihood = model.tables().likelihood["v"]
    ax = drawn(plot.distributions, model, "v")
    assert texts(ax.get_xticklabels()) == list(likelihood)
    for label, bars in zip(NAMES, ax.containers, strict=True):
        assert_allclose(bars.datavalues, [row[label] for row in likelihood.values()])


@pytest.mark.parametrize("value", [np.nan, 2.0])
@pytest.mark.parametrize("kind", ["levels", "gaussian", "kernel", "bins", "poisson", "categorical"])
def test_an_empty_or_constant_column_is_drawn(kind, value):
    model = fastnb.MixedNB({"same": kind}).fit(X.assign(same=value), Y)
    assert drawn(plot.distributions, model, "same").get_xlabel() == "same"


def test_an_ignored_column():
    with pytest.raises(ValueError, match="ignores column 'same'"):
        plot.distributions(fastnb.MixedNB({"same": "ignore"}).fit(X, Y), "same")


def test_distributions_of_dates_and_codes():
    days = pd.date_range("2020-01-01", periods=90, freq="5D")
    model = fastnb.MixedNB().fit({"day": days, "code": ["007", "7", "010"] * 30}, Y)
    assert model.columns_ == {"day": "date", "code": "code"}
    assert {"March", "Monday"} <= set(
        texts(drawn(plot.distributions, model, "day").get_xticklabels())
    )
    assert texts(drawn(plot.distributions, model, "code").get_xticklabels()) == ["007", "010", "7"]
    drawn(plot.explanation, model.explain({"day": days[:1], "code": ["007"]})[0])
