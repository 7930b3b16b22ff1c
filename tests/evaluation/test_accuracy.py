"""What tuning and unlabelled rows gain, and that they are declined where they wouldn't."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fastnb
from fastnb import MixedNB, TextNB
from fastnb.evaluation.tuning.pairing import Pairing
from fastnb.evaluation.tuning.samples import Sample
from fastnb.mixed.frames.column import Column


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


@pytest.mark.parametrize("options", [{}, {"folds": 20}, {"sample_weight": np.arange(900) % 3 / 7}])
def test_weights_stop_copies_from_drowning_a_column(options):
    tuned = fastnb.tune(MixedNB(), *echoes(900, 0), **options)
    assert tuned.column_weights["strong"] > 2 * max(
        tuned.column_weights[f"weak{j}"] for j in range(5)
    )
    assert (
        tuned.score(*echoes(5000, 1))
        > MixedNB().fit(*echoes(900, 0)).score(*echoes(5000, 1)) + 0.05
    )
    assert tuned.tuning_[0]["parameters"]["column_weights"] == tuned.column_weights


def test_the_pair_that_matters_is_found_from_a_sample():
    tuned = fastnb.tune(MixedNB(), *crossed(51_000, 0), folds=2)
    assert {"a", "x"} in map(set, tuned.pairs)
    assert tuned.score(*crossed(3000, 1)) > 0.85


@pytest.mark.parametrize(("digits", "pairs"), [(9, None), (1, [(0, 1)])])
def test_with_many_classes_only_numbers_of_few_values_are_paired(digits, pairs):
    """Unrounded, each fills the 256 cells of its axis, and 300 classes of those are too many."""
    x, y = np.random.default_rng(0).uniform(1, 2, 3000), np.arange(3000) % 300
    X = np.column_stack([x, np.where(y % 2, x, 3 - x)]).round(digits)
    assert fastnb.tune(MixedNB({0: "bins", 1: "bins"}), X, y, folds=3).pairs == pairs


def test_pairs_are_sized_by_the_rows_outside_the_sample_too():
    X, y = crossed(7000, 0)
    X["x"], is_used = np.where(X["x"] > 0, "up", "down"), np.arange(7000) < 1000
    assert fastnb.tune(MixedNB(), X, y, sample_weight=is_used).pairs
    X.loc[~is_used, "a"] = X.loc[~is_used, "x"] = [f"v{i % 3000}" for i in range(6000)]
    model = MixedNB({"a": "categorical", "x": "categorical"})
    tuned = fastnb.tune(model, X, y, sample_weight=is_used)
    assert {"a", "x"} not in map(set, tuned.pairs or ())


def test_noise_seldom_gets_pairs():
    def has_pairs(seed):
        rng = np.random.default_rng(seed)
        X = rng.choice(list("pqr"), (150, 8))
        return fastnb.tune(MixedNB(), X, rng.integers(2, size=150)).pairs is not None

    assert sum(map(has_pairs, range(8))) <= 1


def test_what_the_user_has_set_is_kept():
    assert fastnb.tune(MixedNB(column_weights={"a": 2}), *crossed(400, 0)).column_weights == {
        "a": 2
    }
    assert fastnb.tune(MixedNB(pairs=[("b", "c")]), *crossed(400, 0)).pairs == [("b", "c")]
    assert fastnb.tune(MixedNB(), *crossed(400, 0), grid={}).pairs is None


@pytest.mark.parametrize("weights", [np.ones(60), np.arange(60) % 3 / 2])
def test_a_pairs_search_scores_leave_each_row_out(weights):
    rng = np.random.default_rng(0)
    X, y = rng.choice(["p", "q", "r", None], (60, 2)), rng.integers(3, size=60)
    columns = {j: (Column(X[:, j]), True) for j in (0, 1)}
    found = Pairing(columns, Sample(np.arange(60), y, weights), 3).scores((0, 1), weights)
    for row in range(12):
        refitted = MixedNB(pairs=[(0, 1)], column_weights={0: 0, 1: 0}).fit(
            X, y, weights * (np.arange(60) != row)
        )
        expected = refitted.predict_joint_log_proba(X[[row]])[0] - refitted.class_log_prior_
        np.testing.assert_allclose(found[row], expected, atol=1e-9)


def documents(n, seed, phrase):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.3
    return [
        f"{phrase(label, rng)} " + " ".join(f"w{j}" for j in rng.zipf(1.3, 30) % 3000)
        for label in y
    ], y


def in_order(is_true, rng):
    return "dog bites man" if is_true else "man bites dog"


def test_bigrams_and_selected_terms_are_chosen_where_they_help():
    assert fastnb.tune(TextNB(), *documents(300, 0, in_order)).ngram_range == (1, 2)
    X, y = documents(300, 0, lambda is_true, rng: "corn" * int(is_true))
    tuned = fastnb.tune(TextNB(), X, y)
    assert "corn" in tuned.vocabulary_
    assert tuned.select <= 5


def test_a_text_column_is_tuned_but_for_its_own_options():
    texts, y = documents(300, 0, in_order)
    X = {"note": texts, "x": np.random.default_rng(0).normal(y, 1)}
    note = fastnb.tune(MixedNB({"note": TextNB(weighting="binary")}), X, y).columns["note"]
    assert (note.ngram_range, note.weighting) == ((1, 2), "binary")


def test_progress_shows_only_in_a_terminal(capsys, monkeypatch):
    fastnb.tune(MixedNB(), *crossed(99, 0))
    assert not capsys.readouterr().err
    monkeypatch.setattr(
        sys, "stderr", terminal := type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    )
    fastnb.tune(MixedNB(), *crossed(99, 0))
    assert "Tuning: column weights" in terminal.getvalue()
    assert terminal.getvalue().endswith("\r\x1b[K")


def topics(n, seed, shares=(1 / 3,) * 3):
    words = np.random.default_rng(0).dirichlet(np.full(1500, 0.3), 3) + 1 / 1500
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=shares)
    return np.array(
        [" ".join(f"w{j}" for j in rng.choice(1500, 25, p=words[c] / 2)) for c in y], object
    ), y


@pytest.mark.parametrize("shares", [(1 / 3,) * 3, (0.7, 0.2, 0.1)])
def test_unlabelled_rows_help(shares):
    model, (X, y), test = TextNB(), topics(40, 1, shares), topics(1000, 3, shares)
    taught = fastnb.self_train(model, X, y, iter(topics(1500, 2, shares)[0]))
    assert taught.score(*test) > TextNB().fit(X, y).score(*test) + 0.05
    assert not hasattr(model, "classes_")


def test_unlabelled_rows_of_another_kind_are_declined():
    X, y = echoes(200, 0)
    other = echoes(3000, 1)[0][["strong"]] + 4
    with pytest.warns(UserWarning, match="did worse with the unlabelled rows"):
        taught = fastnb.self_train(MixedNB(), X[["strong"]], y, other)
    assert_array_equal(taught.predict_proba(X), MixedNB().fit(X[["strong"]], y).predict_proba(X))
    assert fastnb.self_train(MixedNB(), X, y, X[:0]).class_count_.sum() == 200
    with pytest.raises(ValueError, match="lacks the model's column"):
        fastnb.self_train(MixedNB(), X, y, other)
