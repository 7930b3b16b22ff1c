"""A test label that is one class but for case, outer spaces or a last full stop is that class."""

import numpy as np
import pytest

import fastnb

X = np.tile([[3, 0], [0, 3]], (10, 1))
Y, RESPELT = ["yes", "no"] * 10, ["yes.", " No", "YES. ", "no"] * 5


@pytest.mark.parametrize("name", ["Multinomial", "Complement", "Bernoulli", "Categorical", "Mixed"])
def test_a_respelt_label_is_its_class(name):
    model = getattr(fastnb, name + "NB")().fit(X, Y)
    assert model.score(X, RESPELT) == 1
    assert fastnb.evaluate(model, X, RESPELT).to_dict() == fastnb.evaluate(model, X, Y).to_dict()
    expected = model.calibrate(X, Y).predict_proba(X)
    np.testing.assert_array_equal(model.fit(X, Y).calibrate(X, RESPELT).predict_proba(X), expected)


def test_a_label_that_could_be_two_classes_is_neither():
    with pytest.warns(UserWarning, match="spelt"):
        model = fastnb.MultinomialNB().fit(X, ["yes", "Yes"] * 10)
    assert model.score(X, ["yes", "YES"] * 10) == 0.5


def test_several_labels_a_row():
    model = fastnb.MultiLabel(fastnb.MultinomialNB()).fit(X, [[label] for label in Y])
    y = [[label, label.upper()] for label in RESPELT]
    assert model.score(X, y) == fastnb.evaluate(model, X, y).accuracy == 1
    assert model.calibrate(X, y).classes_.tolist() == ["no", "yes"]
