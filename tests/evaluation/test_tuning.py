import pickle

import numpy as np
import pandas as pd
import pytest
from evaluation_cases import MODELS, make, refitted, sample, textbook
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from sklearn import metrics

import fastnb
from fastnb import GaussianNB, MixedNB, MultinomialNB, TextNB, cross_validate, evaluate, tune
from fastnb.evaluation.tuning.samples import Sample

FOLDS = np.arange(60) % 3


def assert_tuned_as_by_refitting(model, X, y, grid=None, weights=None):
    tuned = tune(model, X, y, grid, FOLDS, sample_weight=weights)
    measures = []
    for trial in tuned.tuning_:
        candidate = type(model)(**model.get_params() | trial["parameters"])
        answers = refitted(candidate, X, y, FOLDS, weights)
        accuracy = np.average(tuned.classes_[answers.argmax(axis=1)] == y, weights=weights)
        loss = metrics.log_loss(y, answers, sample_weight=weights)
        assert_allclose([trial["accuracy"], trial["log_loss"]], [accuracy, loss], 1e-7)
        measures.append((-round(accuracy, 9), round(loss, 7)))
    assert measures == sorted(measures)
    best = model.get_params() | tuned.tuning_[0]["parameters"] | {"temperature": tuned.temperature}
    assert tuned.get_params() == best
    expected = type(model)(**best).fit(X, y, weights)
    assert_allclose(tuned.predict_proba(X), expected.predict_proba(X))
    return tuned


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("weights", [None, np.arange(60) % 4 * 0.7], ids=["plain", "weighted"])
def test_the_default_grid_picks_what_refitting_picks(kind, weights):
    tuned = assert_tuned_as_by_refitting(make(kind), *sample(kind), weights=weights)
    assert len(tuned.tuning_) > 2


@pytest.mark.parametrize(
    ("kind", "grid"),
    [
        (TextNB, {"ngram_range": [(1, 1), (1, 2)], "min_df": [1, 2, 3], "alpha": [0, 1]}),
        (TextNB, {"max_features": [3, None, 5], "unseen": ["smooth", "ignore"]}),
        (TextNB, {"stem": [lambda word: word[:2], lambda word: word[-1]]}),
        (TextNB, {"weighting": ["binary"], "kind": ["multinomial", "bernoulli", "multinomial"]}),
        (fastnb.BernoulliNB, {"binarize": [0.0, 1.0], "fit_prior": [True, False]}),
        (fastnb.ComplementNB, [{"norm": [True]}, {"alpha": np.array([0.5, 2])}]),
        (fastnb.CategoricalNB, {"min_categories": [None, 20], "unseen": ["smooth", "ignore"]}),
        (MixedNB, {"columns": [{"note": TextNB(kind)} for kind in ("complement", "bernoulli")]}),
        (MixedNB, {"columns": [{"note": "ignore"}, {"note": "text"}], "class_alpha": [0, 9]}),
        (TextNB, {"textbook": [True, False], "weighting": ["count"], "ngram_range": [(1, 1)]}),
        (GaussianNB, {}),
    ],
)
def test_a_given_grid(kind, grid):
    assert_tuned_as_by_refitting(make(kind), *sample(kind), grid)


@pytest.mark.parametrize("scoring", ["accuracy", "log_loss"])
def test_a_large_table_is_judged_on_its_first_folds(scoring):
    X, y = sample(GaussianNB, n=5000)
    X, is_judged = X[:, :2], fastnb.stratified_folds(y, 5) < 2
    found = next(t for t in tune(MixedNB(), X, y, scoring=scoring).tuning_ if not t["parameters"])
    answers = cross_validate(MixedNB(), X, y, 5).probabilities
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y[is_judged], answers[is_judged]))


def test_changing_the_kind_leaves_no_stale_weights_for_the_next_fold():
    X, y = sample(TextNB)
    X = [text + " ".join(f" pad{i}" for i in range(1500)) * (row < 3) for row, text in enumerate(X)]
    grid = {"kind": ["multinomial", "bernoulli", "multinomial"]}
    model = TextNB(weighting="binary", textbook=True)
    for trial in tune(model, X, y, grid, "loo").tuning_:
        report = cross_validate(model.set_params(**trial["parameters"]), X, y, "loo")
        assert_allclose(trial["log_loss"], report.log_loss)


@pytest.mark.parametrize("kind", MODELS)
def test_the_given_model_is_left_alone(kind):
    X, y = sample(kind)
    model = make(kind, temperature=3.0).fit(*sample(kind, seed=1))
    parameters, answers = model.get_params(), model.predict_proba(X)
    assert tune(model, X, y, folds=2) is not model
    assert model.get_params() == parameters
    assert not hasattr(model, "tuning_")
    assert_array_equal(model.predict_proba(X), answers)


def test_the_temperature_undoes_repeated_columns():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=6000)
    X = np.tile(rng.normal(y)[:, None], 8)
    tuned = tune(GaussianNB(), X[:3000], y[:3000], {})
    assert tuned.temperature == pytest.approx(8, rel=0.1)
    plain = GaussianNB().fit(X[:3000], y[:3000])
    after, before = (evaluate(model, X[3000:], y[3000:]) for model in (tuned, plain))
    assert after.accuracy == before.accuracy
    assert after.log_loss < before.log_loss / 2


@pytest.mark.parametrize("kind", MODELS)
def test_the_temperature_lowers_the_held_out_log_loss(kind):
    X, y = sample(kind, n=600)
    tuned = tune(textbook(kind), X, y)
    fitted = tuned.temperature
    losses = [
        cross_validate(tuned.set_params(temperature=temperature), X, y, 5).log_loss
        for temperature in (fitted, 1.0, fitted * 1.2, fitted / 1.2)
    ]
    assert losses[0] <= min(losses) + 1e-4


def test_rows_that_are_all_right_do_not_make_the_model_certain():
    y = np.arange(40) % 2
    X = np.eye(2)[y]
    assert 0.9 < tune(MultinomialNB(), X, y).predict_proba(X).max() < 0.999


def test_a_large_sample_is_thinned_evenly():
    rng = np.random.default_rng(0)
    logs = log_softmax(rng.normal(size=(60_000, 40)), axis=1)
    truth = (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
    rows = Sample(np.arange(len(truth)), truth, np.ones(len(truth)))
    assert rows.temperature(5 * logs) == pytest.approx(5, rel=0.05)


def test_a_single_class_keeps_a_temperature_of_one():
    assert tune(GaussianNB(), sample(GaussianNB)[0], np.zeros(60)).temperature == 1


def test_generators_and_column_names():
    X, y = sample(TextNB)
    assert tune(TextNB(), iter(X), iter(y), {}).tuning_ == tune(TextNB(), X, y, {}).tuning_
    frame = pd.DataFrame(sample(GaussianNB)[0], columns=list("uvwxyz"))
    assert tune(GaussianNB(), frame, y).feature_names_in_.tolist() == list("uvwxyz")


def test_a_saved_model_keeps_the_choice_and_not_the_trials(tmp_path):
    tuned = tune(MultinomialNB(), *sample(MultinomialNB))
    tuned.save(tmp_path / "model")
    for copy in (fastnb.load(tmp_path / "model"), pickle.loads(pickle.dumps(tuned))):
        assert copy.get_params() == tuned.get_params()
    assert not hasattr(fastnb.load(tmp_path / "model"), "tuning_")


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("alpha", "must map parameters"),
        ({"alpha": 1.0}, "list of values for 'alpha'"),
        ({"alpha": []}, "nothing to try"),
        ([], "nothing to try"),
        ({"alpha": [1, -1]}, "alpha"),
        ({"colour": [1]}, "colour"),
        ({1: [1]}, "must map parameters"),
        ({"temperature": [1]}, "fits the temperature"),
    ],
)
def test_a_bad_grid(grid, message):
    with pytest.raises(ValueError, match=message):
        tune(MultinomialNB(), *sample(MultinomialNB), grid)


def test_a_default_candidate_that_is_refused_is_passed_over():
    class Smooth(MultinomialNB):
        def fit(self, X, y):
            if self.alpha < 1:
                raise ValueError("alpha is too small.")
            return super().fit(X, y)

    X, y = sample(MultinomialNB)
    assert {trial["parameters"]["alpha"] for trial in tune(Smooth(), X, y).tuning_} == {1, 3, 10}
    with pytest.raises(ValueError, match="too small"):
        tune(Smooth(), X, y, {"alpha": [1, 0.1]})


@pytest.mark.parametrize("is_multi_label", [False, True])
def test_a_winner_that_a_fit_refuses_gives_way(is_multi_label):
    """The words mislead, so the folds' model that keeps none of them does best."""
    X, y, folds = ["up", "down", "down", "up"] * 5, [0, 1] * 10, np.arange(20) // 2 % 2
    model = fastnb.MultiLabel(TextNB(textbook=True)) if is_multi_label else TextNB()
    y = [["ab"[label]] for label in y] if is_multi_label else y
    tuned = tune(model, X, y, {"min_df": [99, 1]}, folds)
    assert [trial["parameters"] for trial in tuned.tuning_] == [{"min_df": 1}]
    with pytest.raises(ValueError, match="min_df"):
        tune(model, X, y, {"min_df": [99, 98]}, folds)


def test_adult(data_dir):
    def read(name, **options):
        table = pd.read_csv(
            data_dir / "adult" / name, header=None, skipinitialspace=True, na_values="?", **options
        )
        return table.iloc[:, :-1], table.iloc[:, -1].str.rstrip(".")

    report = evaluate(tune(MixedNB(), *read("adult.data.gz")), *read("adult.test.gz", skiprows=1))
    assert report.n == 16_281
    assert report.accuracy > 0.8514
    assert report.log_loss < 0.33
