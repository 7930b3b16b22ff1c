"""From a file to a decision: show, reasons, goals of saved models, and validation by columns."""

import json
import re
from pathlib import Path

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
            "noise": random.integers(0, n_rows // 3, n_rows).astype(str) + "q7",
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


def report(run, line):
    return json.loads(run(f"evaluate {line} --json").out)


@pytest.mark.parametrize("saved", ["", "--mmap"])
def test_a_goal_for_a_saved_model_is_met_on_the_rows_tested(run, rows, saved):
    run(f"train a.csv -o m {saved}")
    assert report(run, "b.csv --model m")["recall"][1] < 0.9
    assert report(run, "b.csv --model m --recall yes=95%")["recall"][1] == pytest.approx(
        0.955, 0.006
    )
    assert report(run, "b.csv --model m --coverage 70%")["coverage"] == pytest.approx(0.7, 0.02)


@pytest.mark.parametrize("flags", ["", "--time index", "--group noise", "--decay 0.5"])
def test_a_goal_with_resume_is_met_on_later_rows(run, rows, flags):
    table(seed=1).reset_index().to_csv("b.csv", index=False)
    table(4000, 2).to_csv("later.csv", index=False)
    run("train a.csv -o m --ignore day")
    assert "Set --cost yes=" in run(f"train b.csv --resume m -o m --recall yes=80% {flags}").err
    assert fastnb.load("m").class_count_.sum() == (1350 if "decay" in flags else 1800)
    assert report(run, "later.csv --model m")["recall"][1] == pytest.approx(0.8, abs=0.05)


def test_a_goal_with_resume_for_a_new_class_in_a_file_that_lacks_an_old_one(run, rows):
    rows.replace({"left": {"yes": "gone"}}).to_csv("c.csv", index=False)
    run("train a.csv -o m --cost yes=2")
    run("train c.csv --resume m -o m --recall gone=90%")
    assert list(fastnb.load("m").costs) == ["gone"]
    run("train c.csv --resume m -o m --coverage 50%")
    assert "hold back" in run("train c.csv --resume m -o m --recall gone=90%", code=1).err


@pytest.fixture
def visits():
    """A customer's label is chance, but its fee gives the customer away."""
    random = np.random.default_rng(0)
    who = random.permutation(np.arange(600) % 100)
    fees, labels = random.permutation(100), random.choice(["no", "yes"], 100)
    visits = pd.DataFrame({"who": [f"C{n}" for n in who], "fee": fees[who], "left": labels[who]})
    visits.to_csv("v.csv", index=False)
    return visits


@pytest.mark.parametrize("flags", ["--folds 3", "--folds 2 --fold 2", "--folds 2 --recall yes=50%"])
def test_a_group_is_never_split_and_is_no_feature(run, visits, flags):
    visits.assign(n=np.arange(600) / 7).to_csv("v.csv", index=False)  # so no row is a copy
    line = f"v.csv --label left {flags}"
    plain, grouped = (
        run(f"evaluate {line} --ignore who --json"),
        run(f"evaluate {line} --group who"),
    )
    assert (
        json.loads(plain.out)["accuracy"]
        > 0.8
        > 0.65
        > report(run, f"{line} --group 1")["accuracy"]
    )
    assert ("'who' repeats" in plain.err, "repeats" in grouped.err) == (True, False)
    assert "ignore: who" in grouped.err


def test_time_is_the_librarys(run, rows, small_batches):
    X, y = rows.drop(columns="left"), rows["left"]
    wanted = fastnb.cross_validate(MixedNB({"day": "ignore"}), X, y, 3, time=X["day"])
    line = "a.csv --time day --ignore day --folds 3"
    assert report(run, line)["log_loss"] == pytest.approx(wanted.log_loss)
    assert sum(report(run, f"{line} --fold {n}")["n"] for n in (1, 2, 3)) == wanted.n


def test_a_leak_is_named_however_the_model_is_tested(run, rows):
    rows.assign(refund=(rows["left"] == "yes") * 5).to_csv("c.csv", index=False)
    run("train c.csv -o m --label left")
    for flags in ("--folds 2", "--model m", "--test c.csv"):
        assert "'refund' alone gives" in run(f"evaluate c.csv --label left {flags}").err


@pytest.mark.parametrize("flags", ["", "--group weak"])
def test_doubtful_names_the_files_rows(run, rows, flags):
    rows.insert(0, "tell", np.where(rows["left"] == "yes", "a", "b"))
    rows.loc[[40, 700], "left"] = rows["left"].map({"yes": "no", "no": "yes"})
    rows.loc[5, "left"] = None
    rows.to_csv("c.csv", index=False)
    result = run(f"doubtful c.csv --top 2 --id noise {flags}")
    assert result.rows[0] == ["row", "noise", "label", "likelier", "probability"]
    wanted = [[str(at + 1), *rows.loc[at, ["noise", "left"]]] for at in (40, 700)]
    assert sorted(row[:3] for row in result.rows[1:]) == wanted


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict m a.csv --reasons-for yes", "does nothing without"),
        ("predict m a.csv --reasons 2 --reasons-for maybe", "not among"),
        ("evaluate a.csv --group noise --time day", "not both"),
        ("evaluate a.csv --group left", "label"),
        ("evaluate a.csv --group nope", "nope"),
        ("evaluate a.csv --group weak --levels weak", "both --levels and --group"),
        ("evaluate a.csv --time noise", "time"),
        ("evaluate a.csv --model m --time day", "there are none"),
        ("evaluate a.csv --html a.csv", "won't be written over"),
        ("train a.csv -o n --time day", "without a goal"),
        ("doubtful a.csv --tune", "no goal"),
    ],
)
def test_slips(run, rows, line, message):
    MixedNB().fit(rows[["weak"]], rows["left"]).save("m")
    assert message in run(line, code=1).err


def test_export_names_every_column_of_text_and_can_leave_them_out(run, loans):
    loans.assign(memo=loans["note"]).to_csv("a.csv", index=False)
    run("train a.csv -o m --label repaid")
    assert re.search("'note'.*'memo'.*--ignore", run("export m --to sql", code=1).err)
    assert "note" not in run("export m --to sql --ignore note --ignore memo").out


@pytest.mark.parametrize(
    "flags",
    ["--folds 2", "--folds 2 --fold 2", "--folds 2 --recall yes=50%", "--model m", "--test a.csv"],
)
def test_the_page_has_the_columns_and_names_the_files_rows(run, rows, flags):
    run("train a.csv -o m")
    run(f"evaluate a.csv --html page.html --id noise {flags}")
    page = Path("page.html").read_text("utf-8")
    assert ("left in a.csv" in page, "=gappy" in page) == (True, True)
    named = re.findall(r"(\d+) \((\d+q7)\)", page)
    assert named
    assert all(rows["noise"][int(row) - 1] == name for row, name in named)


def test_costs_are_not_advised_to_a_model_that_has_them(run, rows):
    assert "Its costs give up accuracy" in run("evaluate a.csv --folds 2 --cost yes=1000").out
