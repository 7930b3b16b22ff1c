import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import arff
from sklearn import metrics

from fastnb import GaussianNB, MultinomialNB, Report, TextNB, evaluate, stratified_folds

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def random_report(classes, n=300, **options):
    rng, k = np.random.default_rng(0), len(classes)
    truth = rng.integers(k, size=n)
    votes = rng.integers(3, size=(n, k)) + np.eye(k)[truth]  # few values, so many ties
    options.setdefault("class_counts", np.ones((1, k)))
    return Report(classes, truth, votes / votes.sum(axis=1, keepdims=True), **options)


@pytest.mark.parametrize("scale", [None, 1, 1e-200, 1e200])
@pytest.mark.parametrize("k", [2, 5])
def test_measures_are_scikit_learns(k, scale):
    weights = scale and np.random.default_rng(1).integers(4, size=300) / 3
    report = random_report(range(k), weights=scale and weights * scale)
    y, p, by = report.truth, report.probabilities, {"sample_weight": weights}
    answers, one_hot = p.argmax(axis=1), np.eye(k)[y]
    assert_allclose(report.confusion / (scale or 1), metrics.confusion_matrix(y, answers, **by))
    assert_allclose(report.accuracy, metrics.accuracy_score(y, answers, **by))
    assert_allclose(report.kappa, metrics.cohen_kappa_score(y, answers, **by))
    assert_allclose(report.log_loss, metrics.log_loss(y, p, **by))
    assert_allclose(report.mae, metrics.mean_absolute_error(one_hot, p, **by))
    assert_allclose(report.rmse**2, metrics.mean_squared_error(one_hot, p, **by))
    assert_allclose(report.roc_auc, metrics.roc_auc_score(one_hot, p, average=None, **by))
    assert_allclose(
        [report.precision, report.recall, report.f1],
        metrics.precision_recall_fscore_support(y, answers, **by)[:3],
    )


def test_the_iris_fold(data_dir):
    rows = arff.loadarff(data_dir / "arff/iris.arff")[0].tolist()
    X, y = np.array([row[:4] for row in rows]), np.array([row[4].decode() for row in rows])
    held = stratified_folds(y, 5, seed=None) == 0
    assert np.flatnonzero(held).tolist() == list(range(0, 150, 5))
    report = evaluate(GaussianNB().fit(X[~held], y[~held]), X[held], y[held])
    assert np.flatnonzero(held)[report.predicted != report.truth].tolist() == [70]
    assert_allclose(
        [report.kappa, report.mae, report.rmse, report.rae, report.rrse],
        [0.95, 0.0364301, 0.1543006, 0.0819678, 0.3273210],
        rtol=0,
        atol=5e-8,
    )
    lines = [" ".join(line.split()) for line in str(report).splitlines()]
    assert {
        "Correctly classified 29 96.6667%",
        "Incorrectly classified 1 3.3333%",
        "Relative absolute error 8.1968%",
        "Root relative squared error 32.7321%",
        "Iris-versicolor 0 9 1",
    } <= set(lines)


def test_each_fold_has_its_own_baseline():
    counts = [[2, 0], [0, 3]]  # q is [3/4, 1/4], then [1/5, 4/5]
    report = Report(
        [0, 1], [0, 0], [[0.9, 0.1], [0.6, 0.4]], weights=[1, 2], class_counts=counts, folds=[0, 1]
    )
    assert_allclose(report.rae, (0.1 + 2 * 0.4) / (0.25 + 2 * 0.8))
    assert_allclose(report.rrse**2, (0.1**2 + 2 * 0.4**2) / (0.25**2 + 2 * 0.8**2))


def test_given_predictions_outrank_the_probabilities():
    report = Report([0, 1], [1], [[0.5, 0.5]], predicted=[1], class_counts=[[1, 1]])
    assert report.confusion.tolist() == [[0, 0], [0, 1]]


def test_a_single_class():
    report = evaluate(GaussianNB().fit([[1]], [b"only"]), [[2]], [b"only"])
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (data["classes"], data["roc_auc"], data["probabilities"]) == (["only"], [None], [[1]])
    assert [data[name] for name in ("accuracy", "kappa", "mae", "rae", "rrse")] == [1, 1, 0, 0, 0]
    assert "probabilities" not in report.to_dict(probabilities=False)
    assert "nan" not in str(report)


def test_a_label_that_only_the_test_rows_have():
    X = [[3, 0], [0, 3], [0, 2]]
    model = MultinomialNB().fit(X, ["a", "c", "c"])
    with pytest.warns(UserWarning, match=r"never saw the labels \['bb'\]"):
        report = evaluate(model, X, ["a", "bb", "c"])
    assert report.classes.tolist() == ["a", "bb", "c"]
    assert report.confusion.tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 1]]
    assert_allclose(report.probabilities, np.insert(model.predict_proba(X), 1, 0, axis=1))
    assert_allclose(report.log_loss, metrics.log_loss(report.truth, report.probabilities))
    assert_allclose(report.mae / report.rae, 2 * (4 / 6 + 5 / 6 + 3 / 6) / 9)
    assert report.f1[1] == 0


def test_rows_labels_and_weights_may_be_generators():
    texts, y = ["good fine", "bad awful"], ["yes", "no"]
    report = evaluate(TextNB().fit(texts, y), iter(texts), iter(["yes", "yes"]), iter([3, 1]))
    assert (report.n, report.accuracy) == (2, 0.75)


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        ([0], None, "2 rows and 1 labels"),
        (["0", "1"], None, "classes are numbers"),
        ([0, 1], [0, 0], "above zero"),
        ([0, 1], [1, -1], "sample_weight"),
    ],
)
def test_bad_labels_and_weights(y, weights, message):
    with pytest.raises(ValueError, match=message):
        evaluate(GaussianNB().fit([[0], [1]], [0, 1]), [[0], [1]], y, weights)


def test_many_long_names_print_as_numbered_columns():
    report = random_report([f"{i:02}\x1b[31m\n" + "long " * 20 for i in range(20)])
    text = str(report)
    assert "\x1b" not in text
    heading, *rows = text.splitlines()[-21:]
    assert heading.split() == [f"#{number}" for number in range(1, 21)]
    assert [list(map(int, row.split()[-20:])) for row in rows] == report.confusion.tolist()
    assert {len(row) for row in rows} == {len(heading)}


def test_a_matrix_that_is_too_wide_can_be_had_from_python_and_from_the_command():
    report = random_report(range(51))
    assert str(report).endswith("too wide to print. Get it from to_dict() (--json).")
    assert np.shape(report.to_dict()["confusion"]) == (51, 51)
