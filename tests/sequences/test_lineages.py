"""Labels that are paths serve any model."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fastnb
from fastnb.export import to_onnx, to_sklearn, to_sql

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


def test_a_separator_at_the_end_leaves_a_class_above_its_children():
    model = fastnb.MultinomialNB(lineage=";", min_probability=0.9)
    assert model.fit([[1]] * 3, ["a;b;", "a;b;", "a;b;c;"]).predict([[1]]).tolist() == ["a;b;"]


def test_a_report_gives_each_depth():
    model = sure_of([0, 0.5, 0.4, 0, 0, 0.1], min_probability=0.8)  # it says food/fruit
    truth = ["food/fruit/fig", "food/nut/", "tool/saw", "food"]
    for tested in (model, make_pipeline(model)):
        report = fastnb.evaluate(tested, np.ones((4, 1)), truth, [4, 2, 1, 1])
        assert report.depths.tolist() == [[7 / 8, 1 / 8, 0], [0.5, 0.5, 0], [0, 0, 1]]
    assert report.to_dict()["depths"][1] == {"right": 0.5, "wrong": 0.5, "unnamed": 0}
    assert ["1", "87.50%", "12.50%", "0.00%"] in map(str.split, str(report).splitlines())
    with pytest.warns(UserWarning, match="never saw the labels .*toy"):
        fastnb.evaluate(model, [[1]], ["toy/ball"])


@pytest.mark.parametrize("least", [0, 0.7])
def test_cross_validation_names_what_refitting_does(least):
    texts = np.array(["red apple", "red pear", "saw", "apple", "pear pear", "zebra", "saw", "red"])
    y = np.array(["f/apple", "f/pear", "t/saw", "f/apple", "f/pear", "f/fig", "t/saw", "f/apple"])
    model, folds = fastnb.TextNB(lineage="/", min_probability=least), np.arange(8) // 4
    each = [
        fastnb.evaluate(clone(model).fit(texts[~held], y[~held]), texts[held], y[held]).depths
        for held in (folds == 0, folds == 1)
    ]
    assert fastnb.cross_validate(model, texts, y, folds).depths == pytest.approx(np.mean(each, 0))


def test_a_report_of_many_classes_prints_briefly():
    y = [f"{n % 7}/{n}" for n in range(300)]
    report = fastnb.evaluate(fastnb.MultinomialNB(lineage="/").fit(np.eye(300), y), np.eye(300), y)
    assert len(str(report).splitlines()) < 25
    assert "confusion" not in vars(report)


@pytest.mark.parametrize("export", [to_onnx, to_sklearn, lambda model: to_sql(model, "t")])
def test_an_export_gives_classes_or_refuses(export):
    export(sure_of(None))
    for model in (
        sure_of(None, min_probability=0.8),
        fastnb.SequenceNB(lineage=None, min_probability=0).fit(["ACGTACGTAA"], ["a"]),
    ):
        with pytest.raises(ValueError, match="can't be exported"):
            export(model)
