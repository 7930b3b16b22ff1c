"""A model that doesn't fit its data says so, once, with the cause and the cure."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets, naive_bayes
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer

import fastnb
from fastnb import CategoricalNB, GaussianNB, MixedNB, MultinomialNB, TextNB

RANDOM = np.random.default_rng(0)
Y = np.arange(200) % 2
PLANS = np.array(["monthly", "yearly", "Two years"])[np.arange(200) % 3]
SIZES = RANDOM.normal(4 * Y)
ENGLISH = [" ".join(RANDOM.choice(["win", "cash", "see", "you", "at", "noon"], 7)) for _ in Y]
TABLE = {"plan": PLANS, "size": SIZES, "note": ENGLISH}
CONSTANT = {"x": [0] * 5 + np.linspace(-1, 1, 201).tolist()}, [0] * 5 + [1] * 201
LARGE_Y = np.arange(4000) % 2
FAR = {"x": np.append([999999, 999999], RANDOM.normal(4 * LARGE_Y[2:]))}, LARGE_Y
TENNIS = {"Day": ["D1", "D2", "D3", "D4"], "Wind": ["weak", "strong", "weak", "weak"]}


def predicting(**changes):
    return lambda: MixedNB().fit(TABLE, Y).predict(TABLE | changes)


def streaming(model, batches):
    return lambda: [
        clone(model).partial_fit(*batches[0]).partial_fit(*batches[1]).partial_fit(*batches[1])
    ]


def labelled(*labels):
    return lambda: MultinomialNB().fit(np.ones((len(labels), 1)), labels)


TOLD = {
    "other values": (predicting(plan=["M"] * 200), "values of column 'plan' are unseen"),
    "other units": (predicting(size=1000 * SIZES), "'size' lie over 10 standard deviations"),
    "other words": (predicting(note=["hej med dig"] * 200), "words of column 'note' are unseen"),
    "other words alone": (
        lambda: TextNB(unseen="ignore").fit(ENGLISH, Y).predict(iter(["hej med dig"] * 20)),
        "Most words .* are unseen",
    ),
    "other codes": (
        lambda: CategoricalNB().fit([[0, 0], [1, 1]], [0, 1]).predict([[0, 5]] * 20),
        "column 1 are unseen",
    ),
    "other units in an array": (
        lambda: GaussianNB().fit(SIZES[:, None], Y).predict_proba(SIZES[:, None] + 100),
        "column 0 lie over",
    ),
    "yes and Yes": (labelled("yes", "no", "Yes"), "'Yes' and 'yes' look like one class.*spell"),
    "a space": (labelled("a b", "a\u00a0b ", "c"), "look like one class"),
    "a stop": (labelled(">50K", ">50K.", "<=50K"), "look like one class"),
    "1 and 1.0": (labelled("1", "1.0", "2"), "look like one class"),
    "a later label": (
        streaming(MultinomialNB(), [([[1], [2]], ["yes", "no"]), ([[1]], ["Yes"])]),
        "look like one class",
    ),
    "a merged label": (lambda: labelled("yes")().merge(labelled("YES")()), "look like one class"),
    "labels in tune": (
        lambda: fastnb.tune(MultinomialNB(), np.ones((30, 1)), ["yes", "no", "Yes"] * 10),
        "look like one class",
    ),
    "fractions": (lambda: CategoricalNB().fit([[0.2], [0.9]], [0, 1]), "fractions in column 0"),
    "a new day": (
        lambda: (
            MixedNB(alpha=0, unseen="smooth")
            .fit(TENNIS, Y[:4])
            .predict([["D1", "weak"], ["D15", "weak"]])
        ),
        "every class was ruled out, by counts of zero for the feature 'Day',.*alpha above 0",
    ),
    "a new word": (
        lambda: (
            TextNB("complement", 0, textbook=True)
            .fit(ENGLISH, Y)
            .predict_proba(["win", "win zebra"] * 10)
        ),
        "every class was ruled out.*'zebra'",
    ),
    "two columns together": (
        lambda: MultinomialNB(alpha=0).fit(np.eye(2), [0, 1]).predict_top([[1, 1]], 1),
        "every class was ruled out.* 0 and 1",
    ),
}


def warnings_of(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return caught


@pytest.mark.parametrize(("call", "message"), TOLD.values(), ids=TOLD)
def test_told_once_at_the_callers_line(call, message):
    (warning,) = warnings_of(call)
    assert re.search(message, str(warning.message))
    assert warning.filename == __file__


QUIET = {
    "a new value": lambda: MixedNB().fit(TABLE, Y).predict([{"plan": "daily", "size": 1e3}]),
    "names": lambda: (
        MixedNB()
        .fit({"name": [f"n{i % 190}" for i in range(200)]}, Y)
        .predict({"name": [f"n{i}" for i in range(185, 300)]})
    ),
    "postcodes": lambda: MixedNB().fit({"zip": [f"{i % 50:05}" for i in range(200)]}, Y),
    "named codes": lambda: MixedNB({0: "categorical"}).fit([[str(i % 50)] for i in range(200)], Y),
    "an alphabet": labelled(*"abcdeABCDE"),
    "grades": labelled("A", "A+", "A-", "C", "C++", "C#"),
    "don't and its tokens": lambda: TextNB(stop_words=["don't", "don", "t"]).fit(ENGLISH, Y),
    "the cures": lambda: [MixedNB(numeric="kernel").fit(*data) for data in (FAR, CONSTANT)],
    "a long tail": lambda: MixedNB().fit({"x": RANDOM.lognormal(0, 1.5, 4000)}, LARGE_Y),
    "one class left": lambda: MultinomialNB(alpha=0).fit(np.eye(2), [0, 1]).predict(np.eye(2)),
}


@pytest.mark.parametrize("call", QUIET.values(), ids=QUIET)
def test_ordinary_input_is_not(call):
    assert not [str(warning.message) for warning in warnings_of(call)]


def assert_quiet(model, X, y, is_held):
    def run():
        training, test = (np.flatnonzero(side) for side in (~is_held, is_held))
        take = X.take if not isinstance(X, np.ndarray) else X.__getitem__
        model.fit(take(training), y[training]).predict(take(test))

    assert not [str(warning.message) for warning in warnings_of(run)]


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer"])
def test_scikit_learns_data_sets_are_clean(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    for model in (GaussianNB(), MixedNB()):
        assert_quiet(model, X, y, np.arange(len(y)) % 4 == 0)


@pytest.mark.parametrize(
    ("path", "label", "options"),
    [
        *[(f"arff/{name}.arff", -1, {}) for name in ("labor", "vote", "soybean")],
        ("arff/ReutersCorn-train.arff.gz", -1, {}),
        ("adult/adult.data.gz", -1, {"header": False}),
        ("mushroom/agaricus-lepiota.data", 0, {"header": False}),
        ("sms/SMSSpamCollection", 0, {"header": False}),
        ("20news/test.jsonl.gz", 0, {}),
    ],
)
def test_real_files_are_clean(data_dir, path, label, options):
    table = fastnb.read_table(data_dir / path, **options)
    X, y = table.drop_columns(table.column_names[label]), np.array(table[label].to_pylist())
    assert_quiet(MixedNB(), X, y, np.arange(len(y)) % 4 == 0)


@pytest.mark.parametrize("labels", [[1, 2, 3], [2, 0, 1]])
@pytest.mark.filterwarnings("error:In columns")
def test_numbered_columns_are_clean_in_folds(labels):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=labels)
    y = X[2] > 0
    assert fastnb.cross_validate(MixedNB(), X, y).accuracy > 0.8
    assert fastnb.self_train(MixedNB(), X, y, X).score(X, y) > 0.8


def test_a_warning_that_is_an_error_changes_nothing():
    model = MultinomialNB().fit([[1, 0], [0, 1]], ["yes", "no"])
    with warnings.catch_warnings(action="error"):
        for learn in (model.partial_fit, model.partial_fit, model.fit):
            with pytest.raises(UserWarning):
                learn([[1, 0], [1, 0]], ["yes", "Yes"])
    assert_allclose(model.class_count_, [1, 1])


def test_errors_name_the_cure():
    with pytest.raises(ValueError, match=r"Negative values.*alternate_sign=False"):
        MultinomialNB().fit(HashingVectorizer().transform(ENGLISH), Y)
    theirs = naive_bayes.MultinomialNB()
    with pytest.raises(ValueError, match="with a MultinomialNB from sklearn, only with"):
        MultinomialNB().merge(theirs)
    with pytest.raises(TypeError, match="not a MultinomialNB from sklearn"):
        fastnb.cross_validate(theirs, [[1], [2]], [0, 1])
