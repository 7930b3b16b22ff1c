"""Fuzz the model file behind its checksum: it must raise ValueError or give a model that works.

python fuzz/model_file.py CORPUS_FOLDER -max_total_time=600 -len_control=0 -max_len=48
"""

import contextlib
import copy
import io
import sys
import tracemalloc
from pathlib import Path
from unittest import mock

import atheris
import numpy as np

sys.path += [str(Path(__file__).parents[1] / "tests" / name) for name in (".", "released")]
with atheris.instrument_imports(include=["fastnb"]):
    from forms import FORMS, use_form
    from stream_cases import opened, saved
    from write_fixtures import WEIGHTS, Y, cases

    import fastnb
    from fastnb.engine.statistics.record import Record
    from fastnb.models import archive

MOST_BYTES = 1 << 28  # that a file of a few kilobytes may cost
INTEGERS = [0, 1, 2, 3, -1, 255, 10**5, 2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1]
FLOATS = [0.0, 0.5, -1.0, 5e-324, 1e-300, 1e18, 1e300, 1.7e308, -1.7e308, np.inf, np.nan]
STRINGS = [
    "",
    "a",
    "\ud800",
    "\0",
    "ignore",
    "text",
    "kernel",
    "bernoulli",
    "error",
    "char",
    "levels",
]
STRINGS += ["MultinomialNB", "ComplementNB", "BernoulliNB", "GaussianNB", "TextNB", "MixedNB"]
TAGGED = [{tag: [1, [2]]} for tag in ("tuple", "set", "dict", "array", "model")]
TAGGED += [{"array": 1}, {"array": []}, {"array": ["a"]}, {"model": ["GaussianNB", {}]}]
VALUES = [None, True, False, [], {}, [[]], 10**400, *INTEGERS, *FLOATS, *STRINGS, *TAGGED]
TYPES = ["?", "i1", "u1", ">i4", "u8", "f2", "f4", ">f8", "g", "S2", "U2"]


def originals() -> list:
    """Each model's record, with its counts as a table and as cells, and rows that it reads."""
    found = []
    for _, model, rows, _, _ in cases():
        for classes in (None, ["eggs", "ham", "jam", "spam"]):
            fitted = copy.deepcopy(model).partial_fit(rows, Y, classes, WEIGHTS)
            found.append((archive.record_of(saved(fitted)), rows))
    n = np.arange(len(Y))
    table = {"x": n / 2, "c": list(Y), "day": n.astype("M8[D]")}
    texts = [f"w{at} w{at % 2} all" for at in n]
    crossed = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    for model, rows in (
        (fastnb.MixedNB({"day": "date"}, pairs=[("x", "c")], costs={Y[0]: 2}).fit(table, Y), table),
        (fastnb.MixedNB().fit(crossed, np.equal(*crossed.T)), crossed),  # it chooses a pair
        (fastnb.GaussianNB().fit(n[:, None], Y).calibrate(n[:, None], Y), n[:, None]),
        (fastnb.TextNB(max_terms=4, select=2, unseen="ignore").fit(texts, Y), texts),
        (fastnb.MultiLabel(fastnb.TextNB()).fit(texts, [[own] for own in Y]), texts),
    ):
        found.append((archive.record_of(saved(model)), rows))
    return found


def altered_value(value, choices: atheris.FuzzedDataProvider):
    way = choices.ConsumeIntInRange(0, 7)
    if way and value and isinstance(value, list | dict):
        value = copy.copy(value)
        key = choices.PickValueInList(list(value if isinstance(value, dict) else range(len(value))))
        if way == 1:
            del value[key]
        else:
            value[key] = altered_value(value[key], choices)
        return value
    if way > 3 and type(value) is int:
        return choices.PickValueInList([value - 1, value + 1, 2 * value, *INTEGERS])
    return choices.PickValueInList(VALUES)


def altered_array(array: np.ndarray, choices: atheris.FuzzedDataProvider) -> np.ndarray:
    array, pick = np.array(array, ndmin=1), choices.PickValueInList
    way, at = choices.ConsumeIntInRange(0, 7), choices.ConsumeIntInRange(0, max(0, array.size - 1))
    if way == 0:
        return array.astype(pick(TYPES))
    if way == 1:
        return pick(
            [array[:0], array[1:], array[..., 1:], array[::-1], array.T, array.repeat(2, 0)]
        )
    if way == 2:
        bytes_ = array.reshape(-1).view(np.uint8)
        bytes_[choices.ConsumeIntInRange(0, bytes_.size)] = choices.ConsumeIntInRange(0, 255)
        return bytes_.view(array.dtype).reshape(array.shape)
    odd = np.array(pick(FLOATS if array.dtype.kind == "f" else INTEGERS))
    array.flat[slice(None) if way == 3 else at] = odd.astype(array.dtype)
    return array


def altered_file(original: Record, choices: atheris.FuzzedDataProvider) -> bytes:
    values, arrays = dict(original.values), dict(original.arrays)
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        name = choices.PickValueInList([*values, *arrays, *["parameters"] * 3])
        if name in values:
            values[name] = altered_value(values[name], choices)
        else:
            with (
                np.errstate(all="ignore"),
                contextlib.suppress(ValueError, IndexError, OverflowError),
            ):
                arrays[name] = altered_array(arrays[name], choices)
    # Now and then as an old format, so that the migrations meet it too.
    with mock.patch.object(
        archive, "VERSION", choices.PickValueInList([1, 2, *[archive.VERSION] * 6])
    ):
        archive.write(Record(values, arrays), file := io.BytesIO())
    return file.getvalue()


def use(model, rows) -> None:
    for call in (
        lambda: model.predict(rows),
        lambda: model.predict_proba(rows),
        lambda: model.explain(rows),
        lambda: model.top_features(),
        lambda: model.partial_fit(rows, Y).predict(rows),
        lambda: model.forget(rows, Y).predict(rows),
        lambda: model.merge(model).decay(0.5).predict(rows),
        lambda: saved(model),
    ):
        with contextlib.suppress(ValueError):
            call()


def load_and_use(data: bytes) -> None:
    choices = atheris.FuzzedDataProvider(data)
    use_form(choices.PickValueInList(list(FORMS)))
    record, rows = choices.PickValueInList(ORIGINALS)
    contents = altered_file(record, choices)
    tracemalloc.start()
    try:
        with contextlib.suppress(ValueError), np.errstate(all="ignore"):
            use(opened(contents), rows)
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()


if __name__ == "__main__":
    ORIGINALS = originals()
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    atheris.Setup(sys.argv, load_and_use)
    atheris.Fuzz()
