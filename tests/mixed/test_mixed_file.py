"""MixedNB's entries in the model file."""

import hashlib
import io
import json
import tracemalloc
import zipfile

import numpy as np
import pytest
from mixed_cases import BLOCK, assert_same_model, blank, entries_of, random_table, through_file
from stream_cases import saved

import fastnb
from fastnb import MixedNB, MultiLabel


@pytest.fixture(scope="module")
def model():
    return blank(pairs=[("gaussian", "categorical")]).fit(*random_table(50))


def load_with(model, name, entry):
    """Its file, with one entry replaced, or with None left out."""
    source, name = zipfile.ZipFile(io.BytesIO(saved(model))), BLOCK + name
    members = {member: source.read(member) for member in source.namelist()}
    manifest = json.loads(members["model.json"])
    manifest["values"].pop(name, None)
    members.pop(f"{name}.npy", None)
    if isinstance(entry, np.ndarray):
        np.save(array := io.BytesIO(), np.ascontiguousarray(entry))
        members[f"{name}.npy"] = array.getvalue()
    elif entry is not None:
        manifest["values"][name] = entry
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.comment = bytes(64)
        for member, contents in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(member, contents)
    body = file.getvalue()[:-64]
    return fastnb.load(io.BytesIO(body + hashlib.sha256(body).hexdigest().encode()))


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
        ("1/closes_gaps", lambda _: "yes"),
        ("2/grid/places", np.flip),
        ("2/grid/places", np.negative),
        ("2/grid/places", np.zeros_like),
        ("2/grid/places", lambda places: places + 1000),
        ("2/grid/places", lambda places: places[1:]),
        ("2/grid/places", lambda places: places.astype(float)),
        ("2/grid/amounts", np.negative),
        ("2/grid/amounts", np.zeros_like),
        ("2/grid/amounts", lambda amounts: amounts * np.nan),
        ("pair0/amounts", lambda amounts: amounts * 1e290),
        ("filled", np.transpose),
        ("3/table/n_columns", lambda _: 3),
        ("4/declared", lambda _: ["n1"]),
        ("4/declared", lambda _: [""]),
        ("4/declared", lambda _: ["sred", "sred"]),
        ("4/lexicon/text", lambda text: np.where(text == ord("s"), np.uint8(ord("n")), text)),
        ("4/is_bernoulli", lambda _: True),
    ],
)
def test_a_damaged_entry_is_refused(model, name, damage):
    with pytest.raises(ValueError, match="saved model is invalid"):
        load_with(model, name, damage(entries_of(model)[name]))


def test_a_missing_entry_is_refused():
    model = blank().fit(*random_table(50))
    entries = entries_of(model)
    assert_same_model(load_with(model, "keys", entries["keys"]), model)
    for name in entries:
        with pytest.raises(ValueError, match="saved model is invalid"):
            load_with(model, name, None)


def test_many_classes_save_small_and_lose_nothing():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(5000, 2)), np.arange(5000) % 1000
    model = MixedNB().fit(X, y, random.random(5000))
    assert len(saved(model)) < 2e6
    assert saved(through_file(model)) == saved(model)
    assert_same_model(through_file(model), model, X[:5])


@pytest.mark.parametrize("has_label_lists", [False, True])
def test_memory_follows_the_rows_and_not_classes_by_values(has_label_lists):
    X, y = np.random.default_rng(0).normal(size=(2000, 10)), np.arange(2000)
    model, y = (
        (MultiLabel(MixedNB(textbook=True)), y[:, None].tolist())
        if has_label_lists
        else (MixedNB(textbook=True), y)
    )
    tracemalloc.start()
    try:
        model.fit(X, y).partial_fit(X, y).forget(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20e6  # a whole grid of one column takes 32 MB
