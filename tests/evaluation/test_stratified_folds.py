import numpy as np
import pytest

from fastnb import stratified_folds


@pytest.mark.parametrize("seed", [None, 0, 7])
@pytest.mark.parametrize("n", [2, 7, np.int8(10)])
def test_sizes_and_class_shares_are_even(n, seed):
    y = np.random.default_rng(1).choice(["a", "b", "c", "d"], 503, p=[0.6, 0.2, 0.1, 0.1])
    folds = stratified_folds(y, n, seed)
    assert set(folds) == set(range(n))
    for rows in (folds, *(folds[y == label] for label in "abcd")):
        assert np.ptp(np.bincount(rows, minlength=n)) <= 1


def test_without_a_seed_each_class_is_dealt_in_order():
    assert stratified_folds(list("babab" + "ab"), 2, None).tolist() == [1, 0, 0, 1, 1, 0, 0]


def test_the_seed_decides_the_folds():
    y = np.arange(100) % 3
    assert np.array_equal(stratified_folds(y), stratified_folds(y, seed=0))
    assert not np.array_equal(stratified_folds(y), stratified_folds(y, seed=1))


def test_a_seed_keeps_its_folds():
    expected = [0, 2, 3, 1, 1, 2, 1, 3, 2, 3, 3, 0, 0, 1, 2, 0, 0]
    assert stratified_folds(np.arange(17) % 2, 4, seed=7).tolist() == expected


def test_a_row_is_as_likely_in_any_fold():
    folds = np.array([stratified_folds([0] * 5, 5, seed) for seed in range(2000)])
    assert all(np.ptp(np.bincount(of_row)) < 120 for of_row in folds.T)


def test_a_small_class_is_dealt_too():
    folds = stratified_folds(["rare"] * 2 + ["usual"] * 7, 3)
    assert np.bincount(folds).tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 0], 4), r"more folds \(4\) than rows \(3\)"),
        (([], 2), "more folds"),
        (([0, 1, 0], 1), "2 or more, not 1"),
        (([0, 1, 0], 2.0), "an integer"),
        (([0, 1, 0], 2, -1), "seed"),
        ((None, 2), "one label a row"),
        (([[0, 1], [1, 0]], 2), "one label a row"),
        ((["a", None], 2), "missing label .* row 1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        stratified_folds(*arguments)


@pytest.mark.parametrize("n", [2, 7, np.uint8(200)])
def test_a_seed_means_a_shuffle_and_then_a_deal_class_by_class(n):
    y, rows = np.random.default_rng(0).integers(3, size=1000), np.arange(1000)
    np.random.default_rng(5).shuffle(rows)
    in_turn = sorted(rows, key=y.__getitem__)
    assert stratified_folds(y, n, 5)[in_turn].tolist() == [i % int(n) for i in range(1000)]
