"""MixedNB's entries in the model file."""

import numpy as np
import pytest
from mixed_cases import assert_same_model, blank, random_table, through_file
from stream_cases import saved

from fastnb import MixedNB
from fastnb.engine.statistics.record import Record
from fastnb.mixed.likelihood import MixedLikelihood


@pytest.fixture
def record():
    record = Record({}, {})
    blank().fit(*random_table(50))._state.statistics.likelihood.write(record)
    return record


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("keys", lambda keys: [keys[1], *keys[1:]]),
        ("keys", lambda keys: [0.0, 1, 2, 3, 4, 5]),
        ("kinds", lambda kinds: kinds[1:]),
        ("kinds", lambda kinds: ["normal", *kinds[1:]]),
        ("kinds", lambda kinds: ["ignore"] * 6),
        ("kinds", lambda kinds: kinds[::-1]),
        ("kinds", lambda kinds: [*kinds[:4], "categorical", "categorical"]),
        ("unsettled", lambda _: ["stranger"]),
        ("unsettled", lambda _: [[]]),
        ("0/classes/squares", np.negative),
        ("1/grid/exponent", lambda _: 5000),
        ("1/grid/exponent", lambda _: 3),
        ("1/grid/cells", np.flip),
        ("1/grid/cells", lambda cells: cells * 1e200),
        ("2/grid/counts", np.transpose),
        ("2/grid/counts", np.negative),
        ("2/grid/counts", np.zeros_like),
        ("2/grid/counts", lambda counts: counts * np.nan),
        ("3/table/n_columns", lambda _: 3),
        ("4/declared", lambda _: ["n1"]),
        ("4/declared", lambda _: [""]),
        ("4/declared", lambda _: ["sred", "sred"]),
        ("4/lexicon/text", lambda text: np.where(text == ord("s"), np.uint8(ord("n")), text)),
        ("4/is_bernoulli", lambda _: True),
    ],
)
def test_a_damaged_entry_is_refused(record, name, damage):
    entries = record.arrays if name in record.arrays else record.values
    entries[name] = damage(entries[name])
    with pytest.raises(ValueError, match="saved model is invalid"):
        MixedLikelihood.read(record, 3)


def test_a_missing_entry_is_refused(record):
    assert MixedLikelihood.read(record, 3).n_columns == 6
    for entries in (record.values, record.arrays):
        for name in list(entries):
            entry = entries.pop(name)
            with pytest.raises(ValueError, match="saved model is invalid"):
                MixedLikelihood.read(record, 3)
            entries[name] = entry


def test_many_classes_save_small_and_lose_nothing():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(5000, 2)), np.arange(5000) % 1000
    model = MixedNB().fit(X, y, random.random(5000))
    assert len(saved(model)) < 2e6
    loaded = through_file(model)
    for own, theirs in zip(
        *(m._state.statistics.likelihood.columns.values() for m in (model, loaded)), strict=True
    ):
        np.testing.assert_array_equal(own.grid.counts, theirs.grid.counts)
    assert_same_model(loaded, model, X[:5])


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "n_values", "version"),
    [(4000, 16, 4000, 1), (4000, 17, 4000, 2), (100_000, 100, 1000, 1)],
)
def test_only_a_large_and_hollow_grid_takes_format_2(n_rows, n_classes, n_values, version):
    y = np.random.default_rng(0).integers(0, n_classes, n_rows)
    model = MixedNB().fit(np.arange(n_rows)[:, None] % n_values / 2, y)
    assert model.__getstate__()["version"] == version


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("places", np.flip),
        ("places", np.negative),
        ("places", np.zeros_like),
        ("places", lambda places: places + 1),
        ("places", lambda places: places[1:]),
        ("places", lambda places: places.astype(float)),
        ("amounts", np.negative),
        ("amounts", np.zeros_like),
        ("amounts", lambda amounts: amounts * np.inf),
    ],
)
def test_a_damaged_list_of_cells_is_refused(name, damage):
    record, model = Record({}, {}), MixedNB().fit(np.arange(900)[:, None] / 2, np.arange(900) // 9)
    model._state.statistics.likelihood.write(record)
    record.arrays[f"0/grid/{name}"] = damage(record.arrays[f"0/grid/{name}"])
    with pytest.raises(ValueError, match="saved model is invalid"):
        MixedLikelihood.read(record, 100)
