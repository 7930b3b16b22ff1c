"""MixedNB's entries in the model file."""

import numpy as np
import pytest
from mixed_cases import blank, random_table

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
