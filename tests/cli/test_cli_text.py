"""The flags for tokens and for a bounded vocabulary."""

import fastnb


def words(path):
    return set(fastnb.load(path).tables().frequency["note"])


def test_a_pattern_a_bound_and_pruning(run, loans):
    run("train loans.csv -o m --tokenizer [a-z]{4} --max-terms 5 --normalize nfkc")
    assert [len(word) for word in words("m")] == [4] * 5
    run("train loans.csv -o m --resume m --decay 0.5")
    assert fastnb.load("m").class_count_.sum() == 180
    run("prune m --max-terms 2 -o small")
    assert len(words("small")) == 2
    assert "needs --resume" in run("train loans.csv -o m --decay 0.5", code=1).err


def test_symbols(run, loans):
    loans.assign(note=loans["note"] + "!").to_csv("a.csv", index=False)
    run("train a.csv -o m --symbols")
    assert "!" in words("m")
    run("train a.csv -o m --ignore note")
    assert "no column of text" in run("prune m -o m", code=1).err
