"""The flags for priors, costs and doubt, the goals of training, and output for other programs."""

import json

import numpy as np
import pytest

import fastnb
from fastnb import MixedNB
from fastnb.cli import training

RULE = "--prior no=0.25 --prior yes=75% --cost no=3 --min-probability 0.6 --fallback ask"
AS_PARAMETERS = {
    "class_prior": {"no": 0.25, "yes": 0.75},
    "costs": {"no": 3},
    "min_probability": 0.6,
    "fallback": "ask",
}


def test_every_command_obeys_the_rule(run, trained, small_batches):
    X, y = trained.drop(columns="repaid"), trained["repaid"]
    run(f"train loans.csv -o ruled {RULE}")
    model = fastnb.load("ruled")
    assert model.get_params().items() >= AS_PARAMETERS.items()
    expected = model.predict(X).tolist()
    assert set(expected) == {"yes", "no", "ask"}
    for start in ("ruled loans.csv", f"m loans.csv {RULE}"):
        assert run(f"predict {start}").column("prediction") == expected
        top = run(f"predict {start} --top 1")
        assert top.column("prediction") == expected
        assert top.column("likeliest") == model.predict_top(X, 1)[0].ravel().tolist()
        lines = run(f"explain {start} --json").out.splitlines()
        assert [json.loads(line)["label"] for line in lines] == expected
    for flags in ("--model ruled", f"--model m {RULE}", f"--test loans.csv {RULE}"):
        report = json.loads(run(f"evaluate loans.csv --json {flags}").out)
        assert report["coverage"] == pytest.approx(1 - expected.count("ask") / len(y))
    report = json.loads(run(f"evaluate loans.csv --json {RULE}").out)
    assert report["confusion"] == fastnb.cross_validate(model, X, y).confusion.tolist()


@pytest.mark.parametrize(
    ("flag", "written"), [("", ""), ("--fallback -1", "-1"), ("--fallback =1+1", "'=1+1")]
)
def test_a_fallback_among_integer_labels(run, loans, flag, written):
    loans.assign(repaid=(loans["repaid"] == "yes") * 1).to_csv("a.csv", index=False)
    run(f"train a.csv -o m --cost 1=2 --prior uniform --min-probability 0.9 {flag}")
    assert set(run("predict m a.csv --id debts").column("prediction")) == {"0", "1", written}


def test_a_row_without_an_answer_is_no_blank_line(run, trained):
    assert set(run("predict m loans.csv --min-probability 0.99").column("prediction")) == {
        "yes",
        "no",
        "",
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--cost maybe=2", "--cost names 'maybe', which is not among"),
        ("--cost yes", "takes a label, = and a number"),
        ("--cost yes=-1", "not negative"),
        ("--cost yes=1 --cost yes=2", "twice"),
        ("--prior yes=0.5 --prior no=0.6", "should be 1"),
        ("--min-probability 2", "from 0 to 1"),
        ("--min-probability 0.5 --fallback no", "also a class"),
        ("--fallback ask", "does nothing without"),
        ("--scoring best", "--scoring is one of"),
        ("--recall no=0.9 --precision no=0.9", "both set the costs"),
        ("--scoring macro_f1 --cost no=2", "both set the costs"),
        ("--recall no=0.9 --min-probability 0.6", "would hold back rows"),
        ("--recall no=7", "from 0 to 1"),
        ("--tune --resume m", "starts afresh"),
    ],
)
def test_a_bad_value_leaves_the_old_model(run, trained, flags, message):
    before = fastnb.load("m").get_params()
    assert message in run(f"train loans.csv -o m {flags}", code=1).err
    assert fastnb.load("m").get_params() == before


@pytest.mark.parametrize(("demand", "wanted"), [("recall", 0.98), ("false_positive_rate", 0.01)])
def test_a_demand_at_training(run, loans, demand, wanted):
    result = run(f"train loans.csv -o m --{demand.replace('_', '-')} no={wanted}")
    y = loans.pop("repaid")
    costs = fastnb.cross_validate(MixedNB(), loans, y).costs_for("no", **{demand: wanted})
    assert fastnb.load("m").costs == pytest.approx(costs)
    assert "On the held-out folds that chose it" in result.err


def test_tuning_is_evaluated_on_rows_that_it_never_saw(run, loans, monkeypatch):
    sizes, tune = [], training.tune

    def watched(model, X, *others, **more):
        sizes.append(len(X))
        return tune(model, X, *others, **more)

    monkeypatch.setattr(training, "tune", watched)
    flags = "--folds 3 --ignore note --scoring balanced_accuracy --json"
    whole = json.loads(run(f"evaluate loans.csv {flags}").out)["confusion"]
    assert sizes == [80, 80, 80]
    parts = [json.loads(run(f"evaluate loans.csv {flags} --fold {n}").out) for n in (1, 2, 3)]
    assert np.sum([part["confusion"] for part in parts], axis=0).tolist() == whole


def test_explanations_and_models_for_other_programs(run, trained):
    model = fastnb.load("m")
    why = model.explain(trained.drop(columns="repaid"), 3)[0]
    table = run("explain m loans.csv --format csv --top 3 --id debts")
    assert table.rows[0][:3] == ["row", "debts", "label"]
    evidence = [
        float(n)
        for row, n in zip(table.column("row"), table.column("evidence"), strict=True)
        if row == "1"
    ]
    assert sum(evidence) == pytest.approx(why.log_odds)
    first = json.loads(run("explain m loans.csv --format json --top 3").out.splitlines()[0])
    assert [
        (term["feature"], term["evidence"]) for term in first["contributions"]
    ] == why.contributions
    shown = json.loads(run("show m --json").out, parse_constant=pytest.fail)
    lines = model.tables().likelihood["home"]
    assert shown["likelihood"]["home"] == {str(value): line for value, line in lines.items()}
    assert shown["top_features"]["no"] == dict(model.top_features()["no"])
    rent = str(model.tables().frequency["home"]["rent"]["no"])
    assert ["frequency", "home", "rent", "no", rent] in run("show m --format csv").rows


def test_a_spam_filter_keeps_to_its_false_positive_rate(run, data_dir, tmp_path):
    lines = (data_dir / "sms/SMSSpamCollection").read_bytes().splitlines(keepends=True)
    (tmp_path / "old.tsv").write_bytes(b"".join(lines[:4000]))
    (tmp_path / "new.tsv").write_bytes(b"".join(lines[4000:]))
    reading = "--no-header --quote none --label 1"
    run(f"train old.tsv -o m {reading} --false-positive-rate spam=0.005")
    report = json.loads(run(f"evaluate new.tsv --model m {reading} --json").out)
    assert 1 - report["recall"][0] < 0.01
    assert report["recall"][1] > 0.9
