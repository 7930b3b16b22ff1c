"""The measures that decisions rest on, costs that meet a demand, and tuning for a measure."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastnb


def skewed(n, shares=(0.85, 0.15), seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.choice(len(shares), n, p=shares)
    return rng.normal(codes[:, None] * 0.7, 1, (n, 3)), np.array(["no", "yes", "zero"])[codes]


@pytest.mark.parametrize("shares", [(0.85, 0.15), (0.7, 0.25, 0.05)])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("least", [0, 0.7])
@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
def test_the_measures_are_scikit_learns(shares, is_weighted, least):
    model = fastnb.GaussianNB(min_probability=least, fallback="?").fit(*skewed(400, shares))
    X, y = skewed(500, shares, seed=1)
    X = X.round()  # for ties
    weights = np.random.default_rng(0).uniform(0, 2, 500) if is_weighted else np.ones(500)
    report = fastnb.evaluate(model, X, y, weights if is_weighted else None)
    kept = (predicted := model.predict(X)) != "?"
    answered, options = (y[kept], predicted[kept]), {"sample_weight": weights[kept]}
    assert report.coverage == pytest.approx(np.average(kept, weights=weights))
    assert report.accuracy == pytest.approx(metrics.accuracy_score(*answered, **options))
    assert report.baseline == pytest.approx(np.average(y[kept] == "no", weights=weights[kept]))
    assert report.kappa == pytest.approx(metrics.cohen_kappa_score(*answered, **options))
    assert report.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(*answered, **options)
    )
    assert report.macro_f1 == pytest.approx(metrics.f1_score(*answered, average="macro", **options))
    expected = [
        metrics.average_precision_score(y == label, scores, sample_weight=weights)
        for label, scores in zip(model.classes_, model.predict_proba(X).T, strict=True)
    ]
    assert_allclose(report.average_precision, expected)
    assert ("Unclassified" in repr(report)) == bool(least)


def test_the_baseline_is_of_the_training_rows():
    model = fastnb.MultinomialNB().fit([[1, 0], [1, 0], [0, 1]], ["a", "a", "b"])
    assert fastnb.evaluate(model, [[0, 1]] * 3 + [[1, 0]], list("bbba")).baseline == 0.25
    X, y = [[1]] * 6, list("aabbba")
    assert fastnb.cross_validate(model, X, y, [0, 0, 0, 1, 1, 1]).baseline == pytest.approx(1 / 3)


def test_a_report_says_when_the_model_does_not_beat_the_baseline():
    X, y = skewed(600, (0.95, 0.05))
    text = repr(fastnb.cross_validate(fastnb.GaussianNB(priors="uniform"), X, y))
    assert "does not beat the baseline" in text
    assert text.index("Baseline") < text.index("tune") < text.index("Kappa")
    assert "does not beat" not in repr(
        fastnb.cross_validate(fastnb.GaussianNB(), *skewed(600, (0.5, 0.5)))
    )


def test_a_report_of_nothing_but_fallbacks():
    X, y = skewed(50)
    report = fastnb.evaluate(fastnb.GaussianNB(min_probability=1).fit(X, y), X, y)
    assert (report.coverage, report.accuracy, report.kappa, report.macro_f1) == (0, 0, 0, 0)
    assert "Lower min_probability (--min-probability)" in repr(report)


class Backwards:
    """A classifier with nothing but probabilities, whose classes aren't sorted."""

    def __init__(self, model):
        self.model, self.classes_ = model, model.classes_[::-1].tolist()

    def predict_proba(self, X):
        return self.model.predict_proba(X)[:, ::-1]


def test_any_classifier_can_be_evaluated():
    X, y = skewed(300, (0.5, 0.3, 0.2))
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    for model in (pipeline, Backwards(pipeline)):
        report = fastnb.evaluate(model, X, y)
        assert report.accuracy == pytest.approx(pipeline.score(X, y))
        assert report.log_loss == pytest.approx(metrics.log_loss(y, pipeline.predict_proba(X)))
        assert report.baseline == np.mean(y == "no")
    ours = make_pipeline(StandardScaler(), fastnb.GaussianNB(min_probability=0.6)).fit(X, y)
    assert fastnb.evaluate(ours, X, y).coverage == np.mean(ours.predict_proba(X).max(1) >= 0.6)
    with pytest.raises(TypeError, match="predict_proba"):
        fastnb.evaluate(StandardScaler(), X, y)


def rates(is_given, is_true, weights):
    right = weights @ (is_given & is_true)
    return {
        "precision": right / (weights @ is_given or 1),
        "recall": right / (weights @ is_true),
        "false_positive_rate": weights @ (is_given & ~is_true) / (weights @ ~is_true),
    }


@pytest.mark.parametrize("shares", [(0.85, 0.15), (0.6, 0.3, 0.1)])
@pytest.mark.parametrize(
    ("demand", "wanted", "gain"),
    [
        ("precision", 0.45, "recall"),
        ("recall", 0.9, "precision"),
        ("false_positive_rate", 0.02, "recall"),
    ],
)
def test_costs_meet_a_demand_and_no_other_threshold_does_better(shares, demand, wanted, gain):
    X, y = skewed(400, shares)
    X, weights = X.round(1), np.random.default_rng(0).integers(0, 3, 400)
    model = fastnb.GaussianNB(temperature=2, costs={"no": 9}).fit(X, y)
    model.costs = fastnb.evaluate(model, X, y, weights).costs_for("yes", **{demand: wanted})
    sign, logs = -1 if demand == "false_positive_rate" else 1, model.predict_log_proba(X)
    leads = logs[:, 1] - np.delete(logs, 1, axis=1).max(axis=1)
    others = [rates(leads >= lead, y == "yes", weights) for lead in leads]
    reached = rates(model.predict(X) == "yes", y == "yes", weights)
    assert sign * reached[demand] >= sign * wanted
    assert reached[gain] == max(one[gain] for one in others if sign * one[demand] >= sign * wanted)


def test_a_demand_among_probabilities_that_round_to_one():
    model = fastnb.MultinomialNB().fit([[99, 0], [0, 99]], [0, 1])
    X, y = [[0, 20], [0, 30], [0, 40], [0, 50]], [0, 0, 1, 1]
    model.costs = fastnb.evaluate(model, X, y).costs_for(1, precision=1)
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize(
    ("label", "demand", "message"),
    [
        (1, {"precision": 0.9}, "No cost gives a precision of 0.9.*the best is 0.5"),
        (1, {}, "exactly one"),
        (1, {"precision": 0.1, "recall": 0.1}, "exactly one"),
        (1, {"recall": 5}, "from 0 to 1"),
        ("1", {"recall": 0.5}, "not among the classes"),
    ],
)
def test_a_demand_that_cannot_be_met(label, demand, message):
    model = fastnb.MultinomialNB().fit([[9, 0], [0, 9]], [0, 1])
    with pytest.raises(ValueError, match=message):
        fastnb.evaluate(model, [[1, 1], [1, 1]], [0, 1]).costs_for(label, **demand)


@pytest.mark.parametrize("shares", [(0.92, 0.08), (0.8, 0.15, 0.05)])
@pytest.mark.parametrize("scoring", ["balanced_accuracy", "macro_f1"])
def test_tuning_for_a_measure_raises_it_on_new_rows(shares, scoring):
    training, test = skewed(3000, shares), skewed(20_000, shares, seed=1)
    plain, tuned = (
        fastnb.tune(fastnb.GaussianNB(), *training, scoring=way) for way in ("accuracy", scoring)
    )
    before, after = (getattr(fastnb.evaluate(model, *test), scoring) for model in (plain, tuned))
    assert after > before + 0.02
    assert plain.costs is None
    assert tuned.tuning_[0][scoring] == max(trial[scoring] for trial in tuned.tuning_)


def test_tuning_for_log_loss_ranks_by_it_and_keeps_the_rule():
    model = fastnb.GaussianNB(costs={"yes": 3}, min_probability=0.6, fallback="?")
    tuned = fastnb.tune(model, *skewed(500), {"var_smoothing": [30, 1e-9, 3]}, scoring="log_loss")
    losses = [trial["log_loss"] for trial in tuned.tuning_]
    assert losses == sorted(losses)
    assert (tuned.costs, tuned.min_probability, tuned.fallback) == ({"yes": 3}, 0.6, "?")
    with pytest.raises(ValueError, match="scoring must be one of"):
        fastnb.tune(model, *skewed(50), scoring="f1")
