"""`evaluate` gives the library's reports, on generated and on real data."""

import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import fastnb
from fastnb import MixedNB


def assert_report(result, expected):
    found = json.loads(result.out, parse_constant=pytest.fail)
    assert "probabilities" not in found
    for name in ("n", "accuracy", "kappa", "log_loss", "mae", "rmse", "rae", "rrse", "confusion"):
        np.testing.assert_allclose(found[name], getattr(expected, name), 1e-9, err_msg=name)


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("", {}),
        ("--folds 3 --seed 4", {"folds": 3, "seed": 4}),
        ("--folds 3 --no-shuffle", {"folds": 3, "seed": None}),
        ("--folds loo", {"folds": "loo"}),
    ],
)
def test_cross_validation(run, loans, flags, arguments):
    loans = loans[:30]
    loans.to_csv("a.csv", index=False)
    y = loans.pop("repaid")
    expected = fastnb.cross_validate(MixedNB(alpha=0.5), loans, y, **arguments)
    assert_report(run(f"evaluate a.csv --json --alpha 0.5 {flags}"), expected)


def test_weighted_rows(run, loans):
    weights = 1 + np.arange(120) % 3
    loans.assign(w=weights).to_csv("a.csv", index=False)
    y, model = loans.pop("repaid"), MixedNB()
    expected = fastnb.cross_validate(model, loans, y, 3, sample_weight=weights)
    assert_report(run("evaluate a.csv --json --weight w --folds 3"), expected)

    held = fastnb.stratified_folds(y, 3) == 1
    model.fit(loans[~held], y[~held], weights[~held])
    expected = fastnb.evaluate(model, loans[held], y[held], weights[held])
    assert_report(run("evaluate a.csv --json --weight w --folds 3 --fold 2"), expected)


def test_a_test_file_and_a_saved_model(run, loans):
    loans[:80].to_csv("a.csv", index=False)
    loans[80:].to_csv("b.csv", index=False)
    y = loans.pop("repaid")
    expected = fastnb.evaluate(MixedNB().fit(loans[:80], y[:80]), loans[80:], y[80:])
    assert_report(run("evaluate a.csv --test b.csv --json"), expected)
    run("train a.csv -o m")
    assert run("evaluate b.csv --model m").out == f"{expected}\n"
    expected = fastnb.evaluate(MixedNB(textbook=True).fit(loans[:80], y[:80]), loans[80:], y[80:])
    run("train a.csv -o m --textbook --alpha 7")
    assert run("evaluate b.csv --model m --alpha 1").out == f"{expected}\n"


def test_an_undefined_figure_is_valid_json(run, trained):
    trained[trained["repaid"] == "no"].to_csv("a.csv", index=False)
    report = json.loads(run("evaluate a.csv --model m --json").out, parse_constant=pytest.fail)
    assert report["confusion"][1] == [0, 0]


def test_plot(run, trained):
    run("evaluate loans.csv --model m --plot a.png")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("is_remote", [False, True], ids=["path", "URL"])
def test_iris(run, data_dir, url, is_remote):
    Path("iris.arff").symlink_to(data_dir.absolute() / "arff/iris.arff")
    source = f"{url}/iris.arff" if is_remote else "iris.arff"
    out = run(f"evaluate {source} --textbook --folds 5 --fold 1 --no-shuffle").out
    assert [re.split(r"\s{2,}", line) for line in out.splitlines()[5:12]] == [
        ["Correctly classified", "29", "96.6667%"],
        ["Incorrectly classified", "1", "3.3333%"],
        ["Kappa statistic", "0.9500"],
        ["Mean absolute error", "0.0364"],
        ["Root mean squared error", "0.1543"],
        ["Relative absolute error", "8.1968%"],
        ["Root relative squared error", "32.7321%"],
    ]


def test_the_python_example_prints_the_same(run, data_dir, monkeypatch, capsys):
    iris = data_dir / "arff/iris.arff"
    expected = run("evaluate --folds 5 --fold 1 --no-shuffle", iris).out
    monkeypatch.setattr(sys, "argv", ["iris.py", iris])
    runpy.run_path(Path(__file__).parents[2] / "examples/iris.py")
    assert capsys.readouterr().out.startswith(expected)


# The flags that say what the file doesn't, its rows, and a floor under the accuracy.
DATA_SETS = {
    "sms/SMSSpamCollection": ("--no-header --label 1", 5574, 0.95),
    "sms/spam.csv": ("--encoding latin-1 --label v1", 5572, 0.95),
    "20news/train.jsonl.gz": ("--label label", 11314, 0.6),
    "20news/test.jsonl.gz": ("--label label", 7532, 0.6),
    "nusax/indonesian-train.csv": ("", 500, 0.55),
    "nusax/indonesian-valid.csv": ("", 100, 0.45),
    "nusax/indonesian-test.csv": ("", 400, 0.55),
    "adult/adult.data.gz": ("--no-header", 32561, 0.82),
    "adult/adult.test.gz": ("--no-header", 16281, 0.82),
    "mushroom/agaricus-lepiota.data": ("--no-header --label 1", 8124, 0.93),
    "arff/iris.arff": ("", 150, 0.9),
    "arff/weather.nominal.arff": ("", 14, 0.25),
    "arff/weather.numeric.arff": ("", 14, 0.25),
    "arff/vote.arff": ("", 435, 0.85),
    "arff/labor.arff": ("", 57, 0.75),
    "arff/soybean.arff": ("", 683, 0.85),
    "arff/ReutersCorn-train.arff.gz": ("", 1554, 0.9),
    "arff/ReutersCorn-test.arff.gz": ("", 604, 0.9),
    "arff/bibtex-test.arff.gz": ("", 2515, 0.8),
}


@pytest.mark.parametrize("name", DATA_SETS)
def test_a_real_data_set_in_one_command(run, data_dir, name):
    flags, n_rows, floor = DATA_SETS[name]
    report = json.loads(run(f"evaluate --json --folds 2 --fold 1 {flags}", data_dir / name).out)
    assert report["n"] == (n_rows + 1) // 2
    assert report["accuracy"] > floor


def test_latin_1_is_not_guessed(run, data_dir):
    assert "--encoding" in run("train -o m --label v1", data_dir / "sms/spam.csv", code=1).err


@pytest.mark.parametrize(
    ("name", "start"), [("c.svg", b"<?xml"), ("c.PDF", b"%PDF"), ("c", b"\x89PNG")]
)
def test_a_plot_has_the_format_that_its_name_says(run, loans, name, start):
    run("evaluate loans.csv --folds 2 --plot", name)
    assert Path(name).read_bytes().startswith(start)
    assert "can't draw a .x file" in run("evaluate loans.csv --plot c.x", code=1).err


def test_the_rows_of_a_file_without_weights_weigh_1(run, trained):
    trained[:50].assign(sample_weight=3).to_csv("a.csv", index=False)
    trained[50:].to_csv("b.csv", index=False)
    X, y = trained.drop(columns="repaid"), trained["repaid"]
    expected = fastnb.evaluate(fastnb.load("m"), X, y, np.repeat([3, 1], [50, 70]))
    assert_report(run("evaluate a.csv b.csv --model m --json"), expected)
