"""The rows of a group, and copies that are too many to be chance, share a fold."""

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose, assert_array_equal

import fastnb
from fastnb import MixedNB, MultinomialNB, TextNB, cross_validate

RNG = np.random.default_rng(0)
WORDS = RNG.integers(0, 2000, (750, 12))
MESSAGES = np.array([" ".join(f"w{word}" for word in words) for words in WORDS])
COUNTS = scipy.sparse.csr_array((np.ones(WORDS.size), (np.arange(750).repeat(12), WORDS.ravel())))
LABELS = RNG.integers(0, 2, 750)
ROWS = RNG.permutation(600) % 150  # each of the first 150, four times
Y = LABELS[ROWS]


def table(rows):
    columns = {f"c{j}": [f"v{word % 40}" for word in WORDS[rows, j]] for j in range(12)}
    return columns | {"id": [f"r{row}" for row in range(len(rows))]}


CASES = {
    "text": (TextNB(), MESSAGES.__getitem__),
    "textbook text": (TextNB(textbook=True), MESSAGES.__getitem__),
    "a text column": (MixedNB(), lambda rows: {"note": MESSAGES[rows], "n": WORDS[rows, 0] % 3}),
    "a table with an id": (MixedNB(pairs=[]), table),
    "textbook table": (MixedNB(textbook=True), table),
    "sparse": (MultinomialNB(), COUNTS.__getitem__),
    "dense": (fastnb.BernoulliNB(), lambda rows: COUNTS[rows].toarray()),
}


@pytest.mark.parametrize("case", CASES)
def test_copies_with_random_labels_score_as_a_coin(case):
    model, rows = CASES[case]
    assert 0.35 < cross_validate(model, rows(ROWS), Y, 5).accuracy < 0.65
    assert cross_validate(model, rows(ROWS), Y, np.arange(600) % 5).accuracy > 0.75


@pytest.mark.parametrize("case", ["text", "a text column", "a table with an id"])
def test_copies_do_not_make_a_default_model_sure(case):
    model, rows = CASES[case]
    new = np.arange(150, 750)
    assert fastnb.evaluate(model.fit(rows(ROWS), Y), rows(new), LABELS[new]).log_loss < 0.76


def test_nor_do_copies_past_the_sample():
    rng = np.random.default_rng(1)
    X = np.array(
        [" ".join(f"w{word}" for word in row) for row in rng.integers(0, 30000, (9000, 6))]
    )
    y = rng.integers(0, 2, 9000)
    model = TextNB().fit(X[:8000].repeat(4), y[:8000].repeat(4))
    assert fastnb.evaluate(model, X[8000:], y[8000:]).log_loss < 0.71


def test_copies_with_several_labels_a_row():
    y = np.column_stack([LABELS, LABELS[::-1]])
    model = fastnb.MultiLabel(TextNB())
    assert 0.4 < cross_validate(model, MESSAGES[ROWS], y[ROWS], 5).hamming_loss < 0.6
    model.fit(MESSAGES[ROWS], y[ROWS])
    assert fastnb.evaluate(model, MESSAGES[150:], y[150:]).log_loss < 0.76


@pytest.mark.parametrize("model", [MultinomialNB(), fastnb.ComplementNB(), fastnb.BernoulliNB()])
def test_leave_one_out_leaves_out_the_copies(model):
    y, weights = np.where(ROWS == 7, 2, Y), 1 + np.arange(600) % 3
    y[:5] = 1 - Y[:5]  # some copies disagree
    found, expected = (
        cross_validate(model, COUNTS[ROWS], y, folds, sample_weight=weights)
        for folds in ("loo", ROWS)
    )
    assert_allclose(found.probabilities, expected.probabilities, atol=1e-9)
    assert found.rae == pytest.approx(expected.rae)


CODES = RNG.integers(0, 5, (600, 4))
BY_CHANCE = {
    "codes": (fastnb.CategoricalNB(), CODES),
    "one-hot": (MultinomialNB(), np.eye(50)[WORDS[:600, 0] % 50]),
    "a few messages": (TextNB(textbook=True), MESSAGES[ROWS % 8]),
    "short messages": (TextNB(textbook=True), [f"w{a} w{b}" for a, b in WORDS[:600, :2] % 20]),
}


@pytest.mark.parametrize("case", BY_CHANCE)
def test_rows_that_repeat_by_chance_keep_their_folds(case):
    model, X = BY_CHANCE[case]
    found, expected = (cross_validate(model, X, Y, f) for f in (10, fastnb.stratified_folds(Y)))
    assert_array_equal(found.probabilities, expected.probabilities)


def test_groups_share_a_fold():
    X, groups = [f"{text} n{i}" for i, text in enumerate(MESSAGES[ROWS])], ROWS.astype(str)
    model = TextNB(textbook=True)
    assert cross_validate(model, X, Y).accuracy > 0.9
    assert cross_validate(model, X, Y, groups=groups).accuracy < 0.65
    found, expected = (
        cross_validate(model, X, Y, "loo", groups=groups),
        cross_validate(model, X, Y, ROWS),
    )
    assert_allclose(found.probabilities, expected.probabilities)
    assert fastnb.tune(model, X, Y, {"alpha": [1, 2]}, groups=groups).tuning_[0]["accuracy"] < 0.65


@pytest.mark.parametrize(
    "groups",
    [
        [("Acme {}", "ACME {}", " acme  {}")[at % 3].format(row) for at, row in enumerate(ROWS)],
        np.datetime64("2024-01-01") + ROWS,
        ROWS / 10,
    ],
    ids=["spellings", "days", "fractions"],
)
def test_a_group_is_any_value_however_it_is_spelt(groups):
    report = fastnb.cross_validate(fastnb.MultinomialNB(), COUNTS[ROWS], Y, 5, groups=groups)
    assert report.accuracy < 0.65


def test_groups_are_stratified_as_far_as_they_allow():
    seen = []

    class Spy(MultinomialNB):
        def fit(self, X, y):
            seen.append(np.bincount(y))
            return super().fit(X, y)

    groups = np.append(np.zeros(20, int), 1 + np.arange(100) // np.repeat([2, 1], [40, 60]))
    cross_validate(Spy(), COUNTS[:120], np.repeat([0, 1], [110, 10]), 5, groups=groups)
    assert_array_equal(seen, [[88, 8]] * 5)


@pytest.mark.parametrize(
    ("folds", "groups", "message"),
    [
        (10, ROWS % 3, r"more folds \(10\) than groups \(3\)"),
        (10, ROWS[1:], "groups must have one value a row"),
        (10, [None, *ROWS[1:]], "groups must.*missing"),
        (ROWS, ROWS, "With groups, folds must be"),
    ],
)
def test_bad_groups(folds, groups, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(MultinomialNB(), COUNTS[ROWS], Y, folds, groups=groups)
