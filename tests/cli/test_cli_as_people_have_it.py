"""With no flag, a file is read as its writer meant it, and as Python's other readers give it."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastnb

N = 600
RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(0, 2, N)
NOISE = RANDOM.normal(size=N).round(3)
AMOUNTS = (RANDOM.uniform(1, 9, N) + 10 * Y) * 123_456.789
DAYS = pd.Timestamp("2019-01-01") + pd.to_timedelta(RANDOM.integers(0, 731, N) + 731 * Y, "D")
POSTCODES = RANDOM.choice(np.arange(10_000, 99_999), (2, 20), replace=False)


def either(*choices):
    return [choices[label][row % len(choices[label])] for row, label in enumerate(Y)]


def with_some(cells, cell):
    return [cell if row % 100 == 7 else each for row, each in enumerate(cells)]


COLUMNS = {
    "lakhs": [f"{w[:-5]},{w[-5:-3]},{w[-3:]}.00" for w in map(str, AMOUNTS.astype(int))],
    "a dash": with_some(map("${:,.2f}".format, AMOUNTS), " $-   "),
    "sheet errors": with_some(AMOUNTS.round(2), "#DIV/0!"),
    "durations": pd.to_timedelta(AMOUNTS.round(), "s"),
    "a placeholder": with_some(RANDOM.normal(5 * Y).round(3), 999_999),
    "postcodes": POSTCODES[Y, RANDOM.integers(0, 20, N)],
    "diagnoses": either(["250.1", "401.9", "005.9"], ["250.10", "401.90", "5.9"]),
    "years": DAYS.strftime("%d/%m/%Y"),
    "gaps": either([""], ["SAVE"]),
    "serials": [
        f"{word} {100_000 + 37 * n}" for n, word in enumerate(either(["BAKERY"], ["TAXI"]))
    ],
    "regions": either(["EU", "APAC"], ["NA"]),
}


def write(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def report(run, line):
    return json.loads(run(f"evaluate {line} --json").out)


def probabilities(run, line):
    return np.array([row[1:] for row in run(f"predict {line} --proba").rows[1:]], float)


def means(name="x"):
    return list(fastnb.load("m").tables().likelihood[name]["mean"].values())


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_learnt(run, name):
    table = pd.DataFrame({"x": COLUMNS[name], "noise": NOISE, "y": Y})
    table[:400].to_csv("a.csv", index=False)
    table[400:].to_csv("b.csv", index=False)
    assert "Warning" not in run("train a.csv -o m").err
    assert report(run, "b.csv --model m")["accuracy"] >= 0.93


def test_a_dash_is_no_money_and_a_sheets_error_is_missing(run):
    Path("a.csv").write_text("x,z,y\n$4,1.5,a\n $-   ,#DIV/0!,a\n$9,2.5,b\n")
    run("train a.csv -o m --textbook")
    assert (means("x"), means("z")) == ([2, 9], [1.5, 2.5])


@pytest.mark.parametrize("flags", ["", "--textbook"])
def test_codes_that_come_late_are_two_more_values(run, monkeypatch, flags):
    monkeypatch.setattr("fastnb.io.reader.BATCH_CELLS", 100_000)
    monkeypatch.setattr("fastnb.io.csv.blocks.BLOCK", 200_000)
    rows = "".join(f"{100 + n},{'ab'[n % 2]}\n" for n in range(50))
    Path("a.csv").write_text("x,y\n" + rows * 3000 + "007,a\n7,b\n" * 20)
    run(f"train a.csv -o m {flags}")
    assert fastnb.load("m").columns_["x"] in ("code", "categorical")
    Path("b.csv").write_text("x\n007\n7\n")
    assert run("predict m b.csv").column("prediction") == ["a", "b"]


@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_a_saved_index_with_gaps_is_no_feature(run, order):
    index = order(np.random.default_rng(1).choice(10**6, N, replace=False))
    pd.DataFrame({"noise": NOISE, "y": np.sort(Y)}, index).to_csv("a.csv")
    assert "ignore (as a row id): column1" in run("train a.csv -o m").err
    assert report(run, "a.csv --folds 3")["accuracy"] < 0.6


def test_spellings_of_a_category_and_of_a_test_label(run):
    write("a.csv", x=either(["yearly"], ["monthly"]), y=either(["yes"], ["no"]))
    write("b.csv", x=either([" YEARLY"], ["Monthly"]), y=either(["yes."], ["No."]))
    run("train a.csv -o m")
    for line in ("a.csv --test b.csv", "b.csv --model m"):
        assert report(run, line)["accuracy"] == 1


@pytest.mark.parametrize(
    ("labels", "classes"), [("EU NA ?", ["EU", "NA"]), ("0 1 NA", [0, 1])], ids=["words", "numbers"]
)
def test_na_is_a_label_among_words(run, labels, classes):
    write("a.csv", x=["u", "v", "w"] * 4, y=labels.split() * 4)
    assert "Warning" not in run("train a.csv -o m").err
    assert fastnb.load("m").classes_.tolist() == classes


@pytest.mark.parametrize("textbook", [False, True])
def test_a_file_its_frame_and_its_dicts_give_one_model(run, textbook):
    names = [
        "lakhs",
        "a dash",
        "sheet errors",
        "durations",
        "postcodes",
        "years",
        "gaps",
        "serials",
    ]
    noisy = np.where(NOISE > 0.5, 1 - Y, Y)
    write("a.csv", id=range(N), **{name: COLUMNS[name] for name in names}, y=noisy)
    run("train a.csv -o m" + " --textbook" * textbook)
    with Path("a.csv").open(newline="") as file:
        dicts = [{k: v for k, v in row.items() if k != "y"} for row in csv.DictReader(file)]
    expected = probabilities(run, "m a.csv")
    for X in (pd.read_csv("a.csv").iloc[:, :-1], dicts, fastnb.read_table("a.csv").drop(["y"])):
        model = fastnb.MixedNB(textbook=textbook).fit(X, noisy)
        assert model.columns_ == fastnb.load("m").columns_
        assert_allclose(model.predict_proba(X), expected, 1e-6, 1e-12)


def test_later_rows_tell_the_order_of_day_and_month(run, small_batches):
    Path("a.csv").write_text("day,y\n" + "01/02/2024,a\n03/04/2024,b\n" * 200 + "05/13/2024,b\n")
    assert "written as %m/%d/%Y" in run("train a.csv -o m").err
    Path("b.csv").write_text("day\n" + "02/01/2024\n" * 200 + "13/05/2024\n")
    assert set(run("predict m b.csv").column("prediction")[:-1]) == {"a"}


def test_a_point_between_semicolons_is_in_doubt(run, small_batches):
    start = "x;y\n" + "1;a\n3;b\n" * 100 + "1.234;c\n"
    Path("a.csv").write_text(start)
    error = run("train a.csv -o m --textbook", code=1).err
    assert "a.csv, line 202: '1.234' in column 'x'" in error
    assert "Pass --decimal . or --decimal , to" in error
    for more, flags, mean in [("", "--decimal ,", 1234), ("1;a\n" * 200 + "0.5;d\n", "", 1.234)]:
        Path("a.csv").write_text(start + more)
        run(f"train a.csv -o m --textbook {flags}")
        assert means()[2] == pytest.approx(mean)


def test_each_file_has_its_own_decimal_mark(run):
    Path("a.csv").write_text("x,y\n" + "1.5,a\n2.5,a\n1500.5,b\n1400.5,b\n" * 3)
    Path("b.csv").write_text("x;y\n" + "1,5;a\n2,500;a\n1.500;b\n1.401;b\n" * 3)
    for files in ("a.csv b.csv", "b.csv a.csv"):
        run(f"train {files} -o m --textbook")
        assert means() == [2, 1450.5]
        assert report(run, f"{files} --folds 2 --textbook")["accuracy"] == 1


def test_a_column_can_be_named_as_codes(run):
    write("a.csv", x=[1, 2, 3, 4], y=list("abab"))
    assert "code: x" in run("train a.csv -o m --code x").err
