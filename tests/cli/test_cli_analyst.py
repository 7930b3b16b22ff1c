"""From a file to a decision: show, reasons, goals of saved models, and validation by columns."""

import re

import numpy as np
import pandas as pd
import pytest

import fastnb
from fastnb import BernoulliNB, GaussianNB, MixedNB


def table(n_rows=900, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(n_rows) < 0.3
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        random.integers(0, 700, n_rows) + 500 * y, "D"
    )
    return pd.DataFrame(
        {
            "noise": random.integers(0, n_rows // 3, n_rows).astype(str) + "x",
            "weak": random.normal(0.6 * y).round(2),
            "day": days.strftime("%Y-%m-%d"),
            "=gappy": np.where(random.random(n_rows) < 0.05 + 0.5 * y, np.nan, 1.0),
            "left": np.where(y, "yes", "no"),
        }
    )


@pytest.fixture
def rows():
    (rows := table()).to_csv("a.csv", index=False)
    table(seed=1).to_csv("b.csv", index=False)
    return rows


def test_show_opens_with_the_label_the_rule_and_the_columns_in_order(run, rows):
    run("train a.csv -o m --cost yes=3 --min-probability 0.2 --fallback ask")
    shown = run("show m").out
    assert "predicts 'left'" in shown
    assert "'yes' above a probability of 25.00%, by the costs no=1, yes=3" in shown
    assert "0.2 it answers 'ask'" in shown
    assert re.findall(r"(\S+) +\w+ +\d\.\d{3}", shown) == ["day", "=gappy", "weak", "noise"]


def test_show_credits_a_pair_and_no_silenced_column(run):
    u, v, w = np.random.default_rng(0).integers(0, 2, (3, 2000))
    X = pd.DataFrame({"u": u, "v": v, "w": np.where(w, u ^ v, 2)})
    MixedNB(pairs=[("u", "v")], column_weights={"w": 0}).fit(X, u ^ v).save("m")
    evidence = dict(re.findall(r"  (\S.*?)  +\w+ +(\d\.\d{3})", run("show m").out))
    assert (next(iter(evidence)), evidence["w"]) == ("u & v", "0.000")


def test_show_fits_a_screen_and_cuts_no_cost(run):
    y = [f"class number {n}" for n in range(77)] * 3
    model = fastnb.TextNB(costs=dict.fromkeys(y, 2.5)).fit([f"w{label[13:]} a" for label in y], y)
    model.save("m")
    shown = run("show m").out
    assert (shown.count("=2.5"), len(shown.splitlines()) < 24) == (77, True)
    assert re.search(r"class number 10 +3  w10", shown)


def parsed(result):
    return [
        [
            (name, float(size))
            for name, size in re.findall(r"'?(.*) \((\S+)\)$", "\n".join(row[1:]), re.M)
        ]
        for row in result.rows[1:]
    ]


@pytest.mark.parametrize(
    ("flags", "favoured"), [("", "no"), ("--cost yes=2", "yes"), ("--reasons-for yes", "yes")]
)
def test_reasons_are_the_explanations_with_one_sign(run, trained, flags, favoured):
    result = run(f"predict m loans.csv --reasons 3 {flags}")
    assert result.rows[0][1:] == [f"reason_{n} (+ is for {favoured})" for n in (1, 2, 3)]
    whys = fastnb.load("m").explain(trained.drop(columns="repaid"), 3)
    for found, why in zip(parsed(result), whys, strict=True):
        sign = 1 if why.label == favoured else -1
        wanted = [sign * size for _, size in why.contributions]
        assert [size for _, size in found] == pytest.approx(wanted, abs=0.0051)
        assert all(f"  {name} " in str(why) for name, _ in found)


@pytest.mark.parametrize("model", [GaussianNB(), BernoulliNB(temperature=2), MixedNB()], ids=str)
def test_reasons_among_many_classes(run, model):
    y = np.arange(300) % 3
    X = pd.DataFrame(np.random.default_rng(0).normal(np.eye(3)[y]), columns=list("abc"))
    X.to_csv("x.csv", index=False)
    model.fit(X, y).save("m")
    own, of_2 = (parsed(run(f"predict m x.csv --reasons 2 {f}")) for f in ("", "--reasons-for 2"))
    for mine, theirs, why in zip(own, of_2, model.explain(X, 2), strict=True):
        assert mine[0][1] == pytest.approx(why.contributions[0][1], abs=0.0051)
        if 2 in (why.label, why.rival):
            assert theirs == [(name, size if why.label == 2 else -size) for name, size in mine]


def test_a_reason_names_a_gap_is_no_formula_and_may_be_lacking(run, rows):
    run("train a.csv -o m")
    cells = {
        cell.partition(" (")[0] for row in run("predict m a.csv --reasons 9").rows for cell in row
    }
    assert {"'=gappy is missing", "'=gappy = 1", ""} <= cells


def test_a_model_remembers_its_label(run, rows):
    rows.assign(source="crm").to_csv("more.csv", index=False)
    run("train a.csv -o m")
    assert run("evaluate more.csv --model m").out == run("evaluate a.csv --model m").out
