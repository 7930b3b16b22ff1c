"""What only the command line makes of a file."""

import signal
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

import fastnb
from fastnb.cli import main

AMOUNTS = [f"${37.5 * i:,.2f}" for i in range(300)]
DAYS = pd.date_range("2024-01-01", periods=300).strftime("%d/%m/%Y").tolist()


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its handlers

    def train(flags=""):
        monkeypatch.setattr(sys, "argv", ["fastnb", "train", "a", "-o", "m", *flags.split()])
        with warnings.catch_warnings(), pytest.raises(SystemExit):
            main()
        return capsys.readouterr().err

    return train


def test_libsvm_may_give_a_row_several_labels_or_none(tmp_path, train):
    X, Y = np.eye(3), np.array([[0, 0], [1, 1], [0, 1]])
    dump_svmlight_file(X, Y, str(tmp_path / "a"), multilabel=True)
    train()
    model, expected = fastnb.load(tmp_path / "m"), fastnb.MultiLabel(fastnb.MultinomialNB())
    assert_array_equal(model.predict_proba(X), expected.fit(X, Y).predict_proba(X))


@pytest.mark.parametrize(
    ("cells", "at", "flags"),
    [
        (AMOUNTS, 150, "--gaussian x"),
        (AMOUNTS, 0, ""),
        (AMOUNTS[:3], 2, "--gaussian x"),
        (DAYS, 0, ""),
        (DAYS[20:23], 2, "--date x"),
    ],
    ids=["amounts", "unnamed amounts", "few amounts", "unnamed dates", "few dates"],
)
def test_a_stray_word_is_named_with_its_line(tmp_path, train, cells, at, flags):
    x = [*cells[:at], "TBD", *cells[at:]]
    pd.DataFrame({"x": x, "y": np.arange(len(x)) % 2}).to_csv(tmp_path / "a", index=False)
    error = train(flags)
    assert f"line {at + 2}" in error
    assert "has 'TBD'" in error
    assert "--missing" in error
