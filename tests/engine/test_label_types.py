import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fastnb import MultinomialNB

LABELS = [
    *[
        np.array([5, 1, 3], dtype)
        for dtype in ("i1", "u2", "i4", ">i4", "f2", "f4", "f8", "g", "O")
    ],
    np.array([2**63 - 1, -(2**63), 0]),
    np.array([2**64 - 1, 2**64 - 2, 0], np.uint64),
    np.array([True, False]),
    np.array([True, False], object),
    np.array([b"b", b"a", b"long one"]),
    *[np.array(["猫", "", "a much longer label"], dtype) for dtype in ("U", "O", "T")],
    np.array([9, 0, 7, 0, 8, 0])[::2],
    np.arange(3000)[::-1] * 2**20,
    ["b", "a", "c"],
    (3, 1, 2),
    range(3),
    pd.Series(["b", "a", "c"], index=[7, 8, 9]),
    pd.Series([3, 1, 2], dtype="Int64"),
    pd.Categorical(["b", "a"], categories=["z", "b", "a"]),
]


@pytest.mark.parametrize("y", LABELS, ids=lambda y: f"{type(y).__name__}-{np.asarray(y).dtype}")
def test_labels_come_back_as_they_went_in(y):
    X = np.random.default_rng(0).dirichlet(np.ones(8), len(y))
    model = MultinomialNB(alpha=0).fit(X, y)
    assert model.classes_.tolist() == sorted(y)
    assert model.predict(X).tolist() == list(y)
    assert model.score(X, y) == 1
    assert_array_equal(model.partial_fit(X, y).class_count_, 2)


def test_both_zeros_are_one_class():
    assert_array_equal(MultinomialNB().fit(np.eye(3), [0.0, -0.0, 1.0]).class_count_, [2, 1])


def test_a_later_label_may_be_longer_or_larger():
    for first, later in ((["b"], ["a longer one"]), (np.int8([1]), [1000])):
        model = MultinomialNB().partial_fit([[1, 0]], first).partial_fit([[0, 1]], later)
        assert model.predict(np.eye(2)).tolist() == [*first, *later]


def test_large_signed_and_unsigned_labels_stay_apart():
    y = np.array([2**60, 2**60 + 1, 2**60 + 2])
    model = MultinomialNB().fit(np.eye(3), y)
    assert model.score(np.eye(3), y.astype(np.uint64)) == 1
    assert_array_equal(model.partial_fit(np.eye(3), y.astype(np.uint64)).class_count_, [2, 2, 2])


def test_strings_and_numbers_do_not_mix_across_batches():
    with pytest.raises(ValueError, match=r"classes are numbers.*labels are strings"):
        MultinomialNB().fit(np.eye(2), [0, 1]).partial_fit(np.eye(2), ["0", "1"])


def test_a_column_of_labels_warns():
    with pytest.warns(UserWarning, match="column-vector"):
        assert MultinomialNB().fit(np.eye(2), [[4], [5]]).classes_.tolist() == [4, 5]


def test_new_labels_of_another_integer_type_stay_exact():
    large = np.array([2**63 + 1, 2**63 + 2], np.uint64)
    model = MultinomialNB().fit([[1], [2]], [0, 1]).partial_fit([[1], [2]], large)
    assert model.classes_.tolist() == [0, 1, *large.tolist()]
    with pytest.raises(ValueError, match="No integer type holds both"):
        model.partial_fit([[1]], [-1])


@pytest.mark.parametrize("form", [list, tuple, lambda y: np.array(y, object)])
def test_wide_integers_among_other_labels_are_not_rounded(form):
    for y in ([1, 2**63 + 1, 2**63 + 2], [-1.0, 2**53, 2**53 + 1]):
        assert MultinomialNB().fit(np.eye(3), form(y)).predict(np.eye(3)).tolist() == y
    with pytest.raises(ValueError, match="No integer type holds both"):
        MultinomialNB().fit(np.eye(2), form([-1, 2**63 + 1]))


@pytest.mark.parametrize("n_letters", range(1, 11))
def test_names_of_any_length_come_back_whole(n_letters):
    names = np.array(["abcdefghij"[:n_letters], "klmnopqrst"[:n_letters]])
    X, y = np.eye(2)[[0, 1, 1, 0, 1]], names[[0, 1, 1, 0, 1]]
    assert MultinomialNB().fit(X, y).predict(X).tolist() == y.tolist()
