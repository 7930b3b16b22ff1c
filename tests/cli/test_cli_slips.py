"""A slip in the labels doesn't spoil a model in silence, and advice can be followed."""

import re
from pathlib import Path

import numpy as np
import pytest

import fastnb


def write(name, labels):
    rows = [f"{row % 3}.5,{label}\n" for row, label in enumerate(labels * 4)]
    Path(name).write_text("".join(["x,y\n", *rows]))


@pytest.mark.parametrize("labels", [["1", "0"], ["yes", "no"], ["Y"]], ids="".join)
def test_recoded_labels_are_refused_unless_they_are_meant(run, labels):
    write("old.csv", ["Yes", "No"])
    write("new.csv", labels)
    run("train old.csv -o m")
    run("train new.csv --label y --categorical y -o other")
    before = Path("m").read_bytes()
    for line in ("train old.csv new.csv --resume m", "merge m m other"):
        error = run(f"{line} -o m", code=1).err
        assert re.search(
            "(new.csv|other): none of its labels.*'No' and 'Yes'.*--new-classes", error
        )
        assert Path("m").read_bytes() == before
        run(f"{line} --new-classes -o both")
        assert {*fastnb.load("both").classes_} == {"Yes", "No", *labels}


@pytest.mark.parametrize("flags", ["", "--label-sep ;"])
def test_each_new_class_is_named_with_the_one_that_it_is_nearly(run, flags):
    write("old.csv", ["card_arrival", "top_up"])
    write("new.csv", ["card_arival", "top_up", "TOP_UP", "refund"])
    run(f"train old.csv -o m {flags}")
    run(f"train new.csv -o other {flags}")
    for line in ("train new.csv --resume m", "merge m other"):
        assert re.findall(r"(?i).*new class.*", run(f"{line} -o both").err) == [
            "Warning: the new class 'TOP_UP' is nearly 'top_up'.",
            "Warning: the new class 'card_arival' is nearly 'card_arrival'.",
            "New class: 'refund'.",
        ]
    assert "class " not in run("train old.csv --resume m -o both").err


def test_a_known_class_may_come_late_in_a_file(run, small_batches):
    write("old.csv", ["a", "b"])
    Path("new.csv").write_text("x,y\n" + "1.5,c\n" * 500 + "1.5,a\n")
    run("train old.csv -o m")
    assert "New class: 'c'" in run("train new.csv --resume m -o m").err


@pytest.mark.parametrize(
    "line",
    [
        "train d.csv -o m",
        "train d.csv --tune -o m",
        "evaluate d.csv",
        "evaluate d.csv --test d.csv",
    ],
)
def test_a_last_column_of_one_value_is_not_taken_for_the_label(run, line):
    Path("d.csv").write_text("x,label,source\n" + "1.5,a,web\n2.5,b,web\n" * 20)
    assert re.search("every row has 'web' in .* 'source'.*--label", run(line, code=1).err)
    assert not Path("m").exists()
    run(f"{line} --label label")


def test_one_class_is_learnt_where_the_label_is_no_guess(run):
    write("a.csv", ["a"])
    write("b.csv", ["b"])
    Path("lines.txt").write_text("__label__a one\n__label__a two\n")
    assert "1 classes" in run("train a.csv --label y -o m").err
    assert "1 classes" in run("train lines.txt -o m").err
    assert "2 classes" in run("train a.csv b.csv -o m").err


def test_prune_takes_another_rule_for_unseen_words(run, loans):
    run("train loans.csv -o m --textbook")
    assert "Warning" not in run("prune m --max-terms 3 --unseen ignore -o small").err
    assert fastnb.load("small").unseen == "ignore"


def test_the_advice_of_export_can_be_followed(run, loans):
    run("train loans.csv --ignore note --unseen error -o m")
    assert "--unseen ignore" in run("export m --to sql", code=1).err
    assert "SELECT" in run("export m --to sql --unseen ignore").out


def test_the_advice_on_a_column_can_be_followed(run, loans):
    rows = [f"{999999 if row == 7 else row / 7},{row % 2}\n" for row in range(100)]
    Path("far.csv").write_text("".join(["x,y\n", *rows]))
    assert "kernel: x" in run("train far.csv -o m --textbook").err
    assert "Warning" not in run("train far.csv --kernel x -o m --textbook").err
    run("train loans.csv --text note -o m")
    assert "--ignore" in run("export m --to sql", code=1).err
    assert "SELECT" in run("export m --to sql --ignore note").out


def test_an_error_about_the_model_asks_for_no_flag_that_is_not_there(run):
    model = fastnb.MixedNB(unseen="error")
    model.partial_fit({"x": ["u", "v"]}, ["a", "b"], classes=["a", "b"]).save("m")
    Path("new.csv").write_text("x,y\nw,a\nu,c\n")
    assert "was trained with --unseen error" in run("predict m new.csv", code=1).err
    assert "or train afresh" in run("train new.csv --resume m -o m", code=1).err
    fastnb.MultiLabel(fastnb.GaussianNB()).fit([[0], [1]], [["a"], ["b"]]).save("m")
    assert "Only Python" in run("export m --to sql", code=1).err


def test_a_report_advises_flags(run, loans):
    assert "--min-probability" in run("evaluate loans.csv --min-probability 1").out


def test_labels_past_int64_are_written_whole(run):
    fastnb.MultinomialNB().fit([[1, 0], [0, 1]], np.array([1, 2**63 + 1], np.uint64)).save("m")
    Path("d.csv").write_text("a,b\n0,5\n5,0\n")
    for flags in ("", "--top 2", "--min-probability 0.6"):
        assert run(f"predict m d.csv {flags}").column("prediction") == [str(2**63 + 1), "1"]


@pytest.mark.parametrize("flags", ["", "--label-sep ;"])
def test_a_test_file_that_shares_no_class_with_the_model_is_refused(run, flags):
    write("old.csv", ["Yes", "No"])
    write("new.csv", ["1", "0"])
    run(f"train old.csv -o m {flags}")
    for line in ("evaluate new.csv --model m", "evaluate old.csv --test new.csv"):
        error = run(f"{line} {flags}", code=1).err
        assert "new.csv: none of its labels, '0' and '1', is among the model's classes" in error
    run(f"evaluate old.csv new.csv --model m {flags}")


def test_so_is_one_of_words_where_the_classes_are_integers(run):
    write("old.csv", ["1", "0"])
    write("new.csv", ["Yes", "No"])
    error = run("evaluate old.csv --test new.csv", code=1).err
    assert re.search("new.csv: the classes are integers, .* has 'Yes'. Write them alike", error)
