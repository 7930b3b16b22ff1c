"""What tuning and unlabelled rows gain, and that they are declined where they wouldn't."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fastnb
from fastnb import MixedNB, TextNB


def echoes(n, seed):
    """Five copies of a weak column drown a strong one."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    weak = rng.normal(y, 2)
    X = {f"weak{j}": weak + rng.normal(0, 0.05, n) for j in range(5)}
    return pd.DataFrame(X | {"strong": rng.normal(y, 0.7)}), y


def crossed(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {name: rng.choice(list("pq"), n) for name in "abc"} | {"x": rng.normal(size=n)}
    )
    return X, (X["a"] == "p") ^ (X["x"] > 0) ^ (rng.random(n) < 0.1)


def test_what_the_user_has_set_is_kept():
    given = {"column_weights": {"a": 2}, "pairs": [("b", "c")], "alpha": 7, "temperature": 2}
    for textbook in False, True:
        tuned = fastnb.tune(MixedNB(textbook=textbook, **given), *crossed(400, 0))
        assert tuned.get_params().items() >= given.items()
    tuned = fastnb.tune(TextNB(alpha=7, ngram_range=(1, 1)), *documents(99, 0, in_order))
    assert (tuned.alpha, tuned.ngram_range, tuned.analyzer) == (7, (1, 1), "word")


def test_a_tuned_table_keeps_the_pairs_that_a_fit_chooses():
    tuned = fastnb.tune(MixedNB(), *crossed(1000, 0))
    assert {} in [trial["parameters"] for trial in tuned.tuning_]
    assert tuned.temperature == 1
    assert tuned.score(*crossed(3000, 1)) > 0.8


def documents(n, seed, phrase):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.3
    return [
        f"{phrase(label, rng)} " + " ".join(f"w{j}" for j in rng.zipf(1.3, 30) % 3000)
        for label in y
    ], y


def in_order(is_true, rng):
    return "dog bites man" if is_true else "man bites dog"


def inflected(is_true, rng):
    """No word comes twice, and only its ending tells."""
    return "".join(rng.choice(list("bcdfghjklm"), 8)) + ("ung" if is_true else "ito")


def test_bigrams_and_selected_terms_are_chosen_where_they_help():
    tuned = fastnb.tune(TextNB(textbook=True), *documents(300, 0, in_order))
    assert tuned.ngram_range == (1, 2)
    X, y = documents(300, 0, lambda is_true, rng: "corn" * int(is_true))
    tuned = fastnb.tune(TextNB(), X, y)
    assert "corn" in tuned.vocabulary_
    assert tuned.select <= 5


@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("columns", [{"note": "text"}, {0: TextNB(weighting="binary")}])
def test_a_text_column_is_tuned_but_for_its_own_options(columns, textbook):
    (texts, y), (new, truth) = (documents(300, seed, inflected) for seed in (0, 1))
    tuned = fastnb.tune(MixedNB(columns, textbook=textbook), {"note": texts}, y)
    assert tuned.columns["note"].analyzer == "char_wb"
    assert "note" in columns or tuned.columns["note"].weighting == "binary"
    assert tuned.score({"note": new}, truth) > 0.9


def test_characters_are_chosen_where_words_say_nothing():
    tuned = fastnb.tune(TextNB(), *documents(300, 0, inflected))
    assert tuned.score(*documents(300, 1, inflected)) > 0.95


def test_progress_shows_only_in_a_terminal(capsys, monkeypatch):
    fastnb.tune(MixedNB(), *crossed(99, 0))
    assert not capsys.readouterr().err
    monkeypatch.setattr(
        sys, "stderr", terminal := type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    )
    fastnb.tune(MixedNB(), *crossed(99, 0))
    assert "Tuning: columns" in terminal.getvalue()
    assert terminal.getvalue().endswith("\r\x1b[K")


def topics(n, seed, shares=(1 / 3,) * 3):
    words = np.random.default_rng(0).dirichlet(np.full(1500, 0.3), 3) + 1 / 1500
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=shares)
    return np.array(
        [" ".join(f"w{j}" for j in rng.choice(1500, 25, p=words[c] / 2)) for c in y], object
    ), y


@pytest.mark.parametrize("shares", [(1 / 3,) * 3, (0.7, 0.2, 0.1)])
@pytest.mark.parametrize("textbook", [False, True])
def test_unlabelled_rows_help(shares, textbook):
    model, (X, y), test = TextNB(textbook=textbook), topics(40, 1, shares), topics(1000, 3, shares)
    taught = fastnb.self_train(model, X, y, iter(topics(1500, 2, shares)[0]))
    assert taught.score(*test) > TextNB(textbook=textbook).fit(X, y).score(*test) + 0.05
    assert not hasattr(model, "classes_")


def test_guessed_labels_do_not_calibrate():
    X, y = topics(40, 1)
    taught = [fastnb.self_train(TextNB(), X, y, topics(900, seed)[0]) for seed in (2, 3)]
    assert taught[0].class_count_.sum() > 500
    assert repr(taught[0].calibration_) == repr(taught[1].calibration_) != "None"


def test_unlabelled_rows_of_another_kind_are_declined():
    X, y = echoes(200, 0)
    other = echoes(3000, 1)[0][["strong"]] + 4
    taught = fastnb.self_train(MixedNB(), X[["strong"]], y, other)
    assert_array_equal(taught.predict_proba(X), MixedNB().fit(X[["strong"]], y).predict_proba(X))
    assert fastnb.self_train(MixedNB(), X, y, X[:0]).class_count_.sum() == 200
    with pytest.raises(ValueError, match="lacks the model's column"):
        fastnb.self_train(MixedNB(), X, y, other)
