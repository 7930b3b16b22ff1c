"""Labels that are paths serve any model."""

import numpy as np
import pytest

import fastnb

CLASSES = ["food", "food/fruit/apple", "food/fruit/pear", "food/nut/", "foods", "tool/saw"]


def sure_of(shares, **options):
    """A model that gives every row these probabilities."""
    model = fastnb.MultinomialNB(class_prior=shares, lineage="/", **options)
    return model.fit(np.ones((len(CLASSES), 1)), CLASSES)


@pytest.mark.parametrize(
    ("shares", "label", "mass"),
    [
        ([0, 0.9, 0.1, 0, 0, 0], "food/fruit/apple", 0.9),
        ([0, 0.5, 0.4, 0, 0, 0.1], "food/fruit", 0.9),
        ([0.1, 0.4, 0.1, 0.25, 0.15, 0], "food", 0.85),
        ([0.5, 0.35, 0, 0, 0.15, 0], "food", 0.85),
        ([0, 0, 0, 0.95, 0, 0.05], "food/nut/", 0.95),
        ([0, 0.4, 0.2, 0, 0.1, 0.3], "?", 0.6),
    ],
)
def test_the_deepest_ancestor_that_is_likely_enough(shares, label, mass):
    model = sure_of(shares, min_probability=0.8, fallback="?")
    labels, masses = model.predict_lineage([[1]])
    assert (labels.tolist(), masses.tolist()) == ([label], [pytest.approx(mass)])
    assert model.predict([[1]]).tolist() == [label] == [model.explain([[1]])[0].label]
    assert model.predict_top([[1]], 1)[0][0, 0] == CLASSES[np.argmax(shares)]


def test_without_a_least_probability_the_answer_is_a_class():
    model = sure_of([0, 0.5, 0.4, 0, 0, 0.1])
    assert model.predict([[1]]).tolist() == ["food/fruit/apple"]
    assert model.predict_lineage([[1]])[1].tolist() == [pytest.approx(0.5)]


def test_a_document_of_unseen_words_gets_the_fallback():
    model = fastnb.TextNB(lineage=">", min_probability=0.8).fit(["apple", "pear"], ["a>b", "a>c"])
    assert model.predict(["apple pear", "zebra"]).tolist() == ["a", None]


def test_without_a_lineage_each_class_stands_alone():
    model = sure_of([0, 0.5, 0.4, 0, 0, 0.1], min_probability=0.8).set_params(lineage=None)
    labels, masses = model.predict_lineage([[1]])
    assert (labels.tolist(), masses.tolist()) == ([None], [pytest.approx(0.5)])
