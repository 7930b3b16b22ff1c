"""Answers worked out by hand, and `tables()`."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastnb import CategoricalNB, MixedNB

DAYS = """sunny hot high calm no, sunny hot high windy no, overcast hot high calm yes,
rainy mild high calm yes, rainy cool normal calm yes, rainy cool normal windy no,
overcast cool normal windy yes, sunny mild high calm no, sunny cool normal calm yes,
rainy mild normal calm yes, sunny mild normal windy yes, overcast mild high windy yes,
overcast hot normal calm yes, rainy mild high windy no"""  # Quinlan (1986)
NAMES = ["outlook", "temperature", "humidity", "wind"]


def tennis():
    rows = [day.split() for day in DAYS.split(",")]
    return [dict(zip(NAMES, row[:4], strict=True)) for row in rows], [row[4] for row in rows]


def test_mixed_columns():
    model = MixedNB(textbook=True).fit(
        [[1, "r"], [2, "r"], [3, "b"], [4, "r"], [6, "b"]], [0, 0, 1, 1, 1]
    )
    assert_allclose(model.predict_proba([[2.5, "r"]]), [[0.5541775, 0.4458225]], 0, 5e-8)


def test_a_wide_column_does_not_drown_another():
    X = [[0.001, 1e6], [0.002, -1e6], [0.008, 1e6], [0.009, -1e6]]
    assert MixedNB(textbook=True).fit(X, [0, 0, 1, 1]).predict_proba([[0.001, 0]])[0, 0] > 0.999999


@pytest.mark.parametrize(("third_day", "yes"), [("calm", 0.021164021), ("windy", 0.017636684)])
def test_play_tennis(third_day, yes):
    X, y = tennis()
    X[2]["wind"] = third_day
    model, day = MixedNB(alpha=0, textbook=True).fit(X, y), [["sunny", "cool", "normal", "calm"]]
    assert model.tables().prior == pytest.approx({"yes": 9 / 14, "no": 5 / 14})
    assert_allclose(np.exp(model.predict_joint_log_proba(day)), [[0.003428571, yes]], 0, 5e-10)
    assert model.predict(day).tolist() == ["yes"]


@pytest.mark.parametrize("model", [MixedNB(dict.fromkeys([0, 1], "categorical")), CategoricalNB()])
def test_two_dice(model):
    throws = np.array(list(product(range(1, 7), repeat=2)))
    tables = model.set_params(alpha=0).fit(throws, throws.sum(axis=1) <= 4).tables()
    first = next(iter(tables.likelihood))
    assert tables.prior[True] == pytest.approx(6 / 36)
    assert tables.frequency[first][2] == {False: 4, True: 2}
    assert tables.likelihood[first][2][True] == pytest.approx(2 / 6)


def test_tables_print_as_a_textbook_would():
    lines = [
        line.split() for line in str(MixedNB(textbook=True).fit(*tennis()).tables()).splitlines()
    ]
    assert lines[:3] == [
        ["Prior", "no", "yes"],
        ["rows", "5", "9"],
        ["P(class)", "0.3571", "0.6429"],
    ]
    assert lines[4:6] == [["outlook:", "frequency", "no", "yes"], ["overcast", "0", "4"]]
    assert lines[9:11] == [["outlook:", "likelihood", "no", "yes"], ["overcast", "0.125", "0.4167"]]


def test_tables_of_numbers_and_text():
    numbers, texts = [1, 1, 3, 3, 6, 6, 10, 10], ["a a b"] * 4 + ["b"] * 4
    X = dict.fromkeys(["gaussian", "bins", "poisson"], numbers) | {"text": texts}
    tables = MixedNB({kind: kind for kind in X}, textbook=True).fit(X, [0] * 4 + [1] * 4).tables()
    assert tables.likelihood["gaussian"] == {"mean": {0: 2, 1: 8}, "std": {0: 1, 1: 2}}
    assert tables.frequency["bins"] == {"(-inf, 4.5]": {0: 4, 1: 0}, "(4.5, inf)": {0: 0, 1: 4}}
    assert tables.likelihood["poisson"]["mean"] == {0: (8 + 5) / 5, 1: (32 + 5) / 5}
    assert tables.frequency["text"]["a"] == {0: 8, 1: 0}
    assert tables.likelihood["text"]["a"] == pytest.approx({0: 9 / 14, 1: 1 / 6})


def test_printed_tables_are_short_and_hold_no_control_characters():
    values = [f"\x1b[2J{i % 80}" for i in range(160)]
    printed = str(MixedNB().fit({"a\nb": values}, [0, 1] * 80).tables())
    assert "... and 30 more" in printed
    assert "\x1b" not in printed
    assert "a\nb" not in printed
