"""What MixedNB's kinds and shapes cost, against fastnb's own simpler models."""

import io
import timeit

import numpy as np
import pytest

import fastnb
from benchmarks import checks
from fastnb import CategoricalNB, MixedNB


def times_as_long(first, second):
    rounds = [[timeit.timeit(call, number=1) for call in (first, second)] for _ in range(7)]
    return np.divide(*np.median(rounds, axis=0))


def test_one_row(figure):
    random = np.random.default_rng(0)
    rows = [
        {f"number {j}": random.normal() for j in range(5)}
        | {f"name {j}": f"value {random.integers(5)}" for j in range(5)}
        for _ in range(500)
    ]
    model = MixedNB(textbook=True).fit(rows, random.integers(0, 3, len(rows)))
    assert model.predict(rows[:1]) == model.predict(rows)[0]
    seconds = np.median(timeit.repeat(lambda: model.predict(rows[:1]), number=100, repeat=9))
    figure("predict one dict of 5 numbers and 5 strings", 1e4 * seconds, "µs")


@pytest.mark.parametrize("n_classes", [2, 10, 50])
def test_kernel_columns(figure, n_classes):
    random = np.random.default_rng(0)
    y = random.integers(0, n_classes, 5000)
    X = random.normal(0.3 * y[:, None], size=(len(y), 5))
    ratio = times_as_long(
        lambda: MixedNB(textbook=True, numeric="kernel").fit(X, y).predict(X),
        lambda: MixedNB(textbook=True).fit(X, y).predict(X),
    )
    name = f"fit and predict, 5,000 rows, {n_classes} classes: kernel over Gaussian columns"
    figure(name, ratio, "times", 10)


def test_file_of_many_classes(figure):
    X = np.random.default_rng(0).normal(size=(5000, 2))
    MixedNB(textbook=True).fit(X, np.arange(len(X)) % 1000).save(file := io.BytesIO())
    figure("file of 5,000 rows, 2 Gaussian columns, 1,000 classes", file.tell() / 1e6, "MB", 2)


@pytest.mark.parametrize("form", ["Arrow", "pandas", "booleans"])
def test_wide_table(figure, data_directory, form):
    table = fastnb.read_table(data_directory / "arff" / "bibtex-test.arff.gz")
    words = [name for name in table.column_names if not name.startswith("TAG_")]
    X, y = table.select(words), table[len(words)].combine_chunks().indices.to_numpy()
    codes = np.column_stack([column.combine_chunks().indices for column in X.columns])
    codes = codes.astype(np.int64)
    X = {"Arrow": X, "pandas": X.to_pandas(), "booleans": codes > 0}[form]
    found = MixedNB(textbook=True).fit(X, y).predict_joint_log_proba(X)
    checks.close()(found, CategoricalNB().fit(codes, y).predict_joint_log_proba(codes))
    ratio = times_as_long(
        lambda: MixedNB(textbook=True).fit(X, y).predict(X),
        lambda: CategoricalNB().fit(codes, y).predict(codes),
    )
    name = f"fit and predict, {len(words):,} two-valued columns, {form}, over CategoricalNB"
    figure(name, ratio, "times")
