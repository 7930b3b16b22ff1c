"""`train`, `merge` and `show` give the library's models."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastnb
from fastnb import MixedNB, TextNB


def fitted(table, model=None, weights=None):
    return (model or MixedNB()).fit(table.drop(columns="repaid"), table["repaid"], weights)


def assert_saved(expected, table, path="m"):
    found = fastnb.load(path)
    assert found.columns_ == expected.columns_
    assert found.classes_.tolist() == expected.classes_.tolist()
    np.testing.assert_allclose(found.class_count_, expected.class_count_)
    tolerance = 1e-9 if expected.textbook else 1e-4  # calibration works in single precision
    np.testing.assert_allclose(found.predict_proba(table), expected.predict_proba(table), tolerance)


def test_without_flags_it_says_what_it_chose(run, loans):
    result = run("train loans.csv -o m")
    assert_saved(fitted(loans), loans)
    assert not result.out
    assert [" ".join(line.split()) for line in result.err.splitlines()] == [
        "Columns:",
        "label: repaid",
        "levels: income, debts",
        "categorical: home",
        "text: note",
        "Saved m: 120 rows of 2 classes, ['no', 'yes'].",
    ]


def text(**options):
    return {"columns": {"note": TextNB(**options)}}


FLAGS = {
    "--ignore note --ignore 1": {"columns": {"note": "ignore", "income": "ignore"}},
    "--categorical NOTE --text home": {"columns": {"note": "categorical", "home": "text"}},
    "--kernel income --poisson debts": {"columns": {"income": "kernel", "debts": "poisson"}},
    "--textbook": {"textbook": True},
    "--textbook --levels debts": {"textbook": True, "columns": {"debts": "levels"}},
    "--textbook --stem porter": {"textbook": True, **text(stem="porter")},
    "--bins income": {"columns": {"income": "bins"}},
    "--numeric kernel --gaussian debts": {"numeric": "kernel", "columns": {"debts": "gaussian"}},
    "--alpha 0.1 --class-alpha 5 --n-jobs 1": {"alpha": 0.1, "class_alpha": 5},
    "--temperature 3": {"temperature": 3},
    "--unseen smooth": {"unseen": "smooth"},
    "--kind complement --alpha 0.5": {"alpha": 0.5, **text(kind="complement", alpha=0.5)},
    "--weighting count": text(weighting="count"),
    "--no-lowercase --strip-accents": text(lowercase=False, strip_accents=True),
    "--stop-words english --stem porter": text(stop_words="english", stem="porter"),
    "--stop-words words.txt": text(stop_words=["late", "job"]),
    "--lemmatize verb": text(lemmatize="verb"),
    "--analyzer char --ngram-range 2 3": text(analyzer="char", ngram_range=(2, 3)),
    "--min-length 4 --max-features 3": text(min_length=4, max_features=3),
    "--min-df 60": text(min_df=60),
    "--min-df 0.5": text(min_df=0.5),
}


@pytest.mark.parametrize("flags", FLAGS)
def test_a_flag_reaches_the_model(run, loans, flags):
    Path("words.txt").write_text("late\njob\n")
    run(f"train loans.csv -o m {flags}")
    new = loans.assign(note=loans["note"] + " the cafe call run unheard")
    assert_saved(fitted(loans, MixedNB(**FLAGS[flags])), new)


@pytest.mark.parametrize(
    ("flags", "written"),
    [
        ("--encoding utf-16", {"encoding": "utf-16"}),
        ("--sep ~ --header", {"sep": "~"}),
        ("--sep tab --quote none", {"sep": "\t"}),
        ("--decimal ,", {"sep": ";", "decimal": ","}),
        ("--quote '", {"quotechar": "'", "quoting": 1}),
        ("--missing gap --missing void", {"na_rep": "gap"}),
        ("--label 1", {"columns": ["repaid", "income", "debts", "home", "note"]}),
        ("--label Repaid", {"columns": ["income", "repaid", "debts", "home", "note"]}),
    ],
)
def test_a_reading_flag(run, loans, flags, written):
    loans.to_csv("other", index=False, **written)
    run(f"train other -o m {flags}")
    assert_saved(fitted(loans), loans)


def test_the_formats_mix(run, loans):
    loans[:40].to_parquet("a.parquet")
    loans[40:80].to_json("b.jsonl", orient="records", lines=True)
    loans[80:].iloc[:, ::-1].rename(columns=str.upper).to_csv("c.csv.gz", index=False)
    run("train a.parquet b.jsonl c.csv.gz -o m")
    assert_saved(fitted(loans), loans)


@pytest.mark.parametrize(
    "lines",
    [
        ["train a b -o m --label repaid --textbook"],
        ["train a -o m --label repaid --textbook", "train b --resume m -o m --textbook"],
        [
            "train a -o m --label 1 --textbook",
            "train b -o n --label 1 --textbook",
            "merge m n -o m",
        ],
    ],
    ids=["files", "resume", "merge"],
)
def test_shards_give_one_training(run, loans, lines):
    by_label = loans.sort_values("repaid").set_index("repaid")
    by_label[:30].to_csv("a")
    by_label[30:].to_csv("b")
    for line in lines:
        run(line)
    assert_saved(fitted(loans, MixedNB(textbook=True)), loans)


def test_resuming_keeps_the_calibration_and_merging_averages_it(run, loans):
    a, b = loans[:70], loans[70:]
    a.to_csv("a", index=False)
    b.to_csv("b", index=False)
    for line in ("train a -o m", "train b -o n", "train b --resume m -o r", "merge m n -o both"):
        run(line)
    assert str(fastnb.load("r").calibration_) == str(fastnb.load("m").calibration_)
    assert_saved(fitted(a).partial_fit(b.iloc[:, :-1], b["repaid"]), loans, "r")
    assert_saved(fitted(a).merge(fitted(b)), loans, "both")
    assert "--textbook can't change" in run("train b --resume m -o r --textbook", code=1).err


def test_resuming_takes_new_parameters(run, loans):
    run("train loans.csv -o m --stem porter --textbook")
    run("train loans.csv --resume m -o m --alpha 9")
    expected = MixedNB(alpha=9, textbook=True, **text(stem="porter", alpha=9))
    assert_saved(fitted(pd.concat([loans, loans]), expected), loans)


@pytest.mark.parametrize("numeric", ["levels", "gaussian", "kernel", "bins"])
@pytest.mark.slow
def test_small_batches_give_one_training(run, loans, small_batches, monkeypatch, numeric):
    sizes, count = [], MixedNB._count
    monkeypatch.setattr(MixedNB, "_count", lambda m, X, *a: sizes.append(len(X)) or count(m, X, *a))
    table = pd.concat([loans] * 20).sort_values("repaid")
    table.to_csv("long.csv", index=False)
    run(f"train long.csv -o m --numeric {numeric} --text note")
    assert len(sizes) > 2
    assert_saved(fitted(table, MixedNB(numeric=numeric)), loans)


@pytest.mark.parametrize(("name", "flags"), [("w", "--weight w"), ("sample_weight", "")])
def test_a_column_of_weights(run, loans, name, flags):
    weights = np.arange(120) % 4 / 2
    loans.assign(**{name: weights}).to_csv("weighted.csv", index=False)
    run(f"train weighted.csv -o m {flags}")
    assert_saved(fitted(loans, weights=weights), loans)


def test_arff_row_weights(run):
    Path("a.arff").write_text(
        "@relation r\n@attribute x {a,b}\n@attribute y {p,q}\n@data\na,p,{3}\nb,q\nb,p,{0.5}\n"
    )
    run("train a.arff -o m")
    assert fastnb.load("m").class_count_.tolist() == [3.5, 1]
    assert run("predict m a.arff").column("prediction") == ["p", "p", "p"]


@pytest.mark.parametrize(
    ("written", "flags", "classes"),
    [
        ("10 9", "", [9, 10]),
        ("10 9", "--categorical y", ["10", "9"]),
        ("01 1", "", ["01", "1"]),
        ("t f", "", ["f", "t"]),
        ("+1 -1", "", ["+1", "-1"]),
        ("0.50 1.5", "", ["0.50", "1.5"]),
    ],
)
def test_labels_come_back_as_written(run, written, flags, classes):
    Path("a.csv").write_text("x,y\na,{}\nb,{}\n".format(*written.split()))
    run(f"train a.csv -o m {flags}")
    assert fastnb.load("m").classes_.tolist() == classes
    assert run("predict m a.csv").column("prediction") == written.split()


@pytest.mark.parametrize(("n_blank", "flags"), [(5, ""), (90, "--label repaid")])
def test_rows_without_a_label_are_counted_aloud(run, loans, n_blank, flags):
    loans.assign(repaid=loans["repaid"][n_blank:]).to_csv("a.csv", index=False)
    assert f"left out: {n_blank} of 120" in run(f"train a.csv -o m {flags}").err
    assert_saved(fitted(loans[n_blank:]), loans)


def test_an_id_is_left_out_unless_its_kind_is_named(run, loans):
    loans.to_csv("a.csv", index_label="id")
    for flags, kind in (("", "ignore"), ("--levels id", "levels")):
        assert ("ignore (as a row id): id" in run(f"train a.csv -o m {flags}").err) == (not flags)
        assert fastnb.load("m").columns_["id"] == kind


def test_tuning_keeps_what_the_flags_set(run, loans):
    result = run("train loans.csv -o m --tune --alpha 2 --kind bernoulli --stem porter")
    model = fastnb.load("m")
    note = model.columns["note"]
    assert (model.alpha, note.alpha, note.kind, note.stem) == (2, 2, "bernoulli", "porter")
    assert model.calibration_ is not None
    assert "was the best of " in result.err


def test_show(run, trained):
    model, shown = fastnb.load("m"), run("show m --tables --top 1").out
    assert str(model.tables()) in shown
    for label, [(feature, ratio)] in model.top_features(1).items():
        line = shown.split(f"What marks {label}")[1].splitlines()[1]
        assert line.split() == f"{feature} {ratio:+.3f}".split()
    assert "What marks" not in run("show m --tables --top 0").out


@pytest.mark.parametrize("name", [None, "customer"])
def test_a_pandas_index_is_no_column(run, trained, name):
    trained.sample(frac=1, random_state=0).rename_axis(name).to_parquet("shuffled")
    assert "label: repaid" in run("train shuffled -o again").err
    assert fastnb.load("again").columns_ == fastnb.load("m").columns_
    table = fastnb.read_table("shuffled")
    assert table.column_names == [*filter(None, [name]), *trained]
    if name:
        assert run("predict m shuffled --id customer").column(name) == list(
            map(str, table[name].to_pylist())
        )


@pytest.mark.slow
def test_the_machines_time_zone_plays_no_part():
    times = pd.date_range("2020-01-01", periods=2, tz="Europe/Oslo").repeat(2)
    pd.DataFrame({"time": times, "y": times}).to_parquet("times")
    for number, zone in enumerate(["UTC", "Asia/Tokyo"]):
        command = [sys.executable, "-m", "fastnb", "train", "times", "-o", str(number)]
        subprocess.run(command, env=os.environ | {"TZ": zone}, check=True)
    assert Path("0").read_bytes() == Path("1").read_bytes()


def test_a_truth_value_is_one_label_and_one_category_however_it_is_spelt(run):
    Path("a.csv").write_text("x,n,y\nTRUE,1,TRUE\nFALSE,2,FALSE\n")
    Path("b.csv").write_text("x,n,y\nTrue,1.0,true\nfalse,2.0,False\n")
    assert "Warning" not in run("train a.csv b.csv -o m --categorical n --unseen error").err
    counts = {str(x).upper(): n for x, n in fastnb.load("m").tables().frequency["x"].items()}
    assert counts["TRUE"] == {"FALSE": 0, "TRUE": 2}
    assert run("predict m b.csv").column("prediction") == ["TRUE", "FALSE"]


def test_each_doubt_is_one_line_however_many_batches_show_it(run, loans, small_batches):
    loans.assign(repaid=["Yes", *loans.repaid[1:]]).to_csv("loans.csv", index=False)
    assert run("train loans.csv -o m").err.count("'Yes' and 'yes' look like one class") == 1
    loans.assign(home=loans.home + "ed").to_csv("new.csv", index=False)
    assert run("predict m new.csv").err.count("Warning: Most values of column 'home'") == 1
