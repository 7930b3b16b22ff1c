"""Turns labels into sorted classes and one code a row."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.inputs.frames import as_array
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices
from fastnb.kernels import read as kernels

SMALL_LABELS = 256  # integers below this need no hashing


class Labels(NamedTuple):
    """A batch's labels: row r is of class `classes[codes[r]]` and has `weights[r]`."""

    classes: Array
    codes: Codes
    weights: Floats | None
    class_weights: Floats

    def row_weights(self) -> Floats:
        return np.ones(len(self.codes)) if self.weights is None else self.weights

    def take(self, rows: Array) -> "Labels":
        codes, weights = self.codes[rows], None if self.weights is None else self.weights[rows]
        sizes = np.bincount(codes, weights, len(self.classes)).astype(np.float64)
        return Labels(self.classes, codes, weights, sizes)

    def spelt_as(self, classes: Array) -> "Labels":
        """Test labels, as a model of these sorted classes spells them."""
        spelt, places = np.unique(respelt(self.classes, classes), return_inverse=True)
        return _renumbered(spelt, self.codes.copy(), places, self.weights)

    def among(self, classes: Array) -> "Labels":
        """Numbered by these sorted classes, which must include its own."""
        places, sizes = locate(classes, self.classes), np.zeros(len(classes))
        if (places < 0).any():
            raise ValueError(
                f"The model has no class {listed(self.classes[places < 0])}. "
                f"Its classes are {listed(classes)}."
            )
        sizes[places] = self.class_weights
        return Labels(classes, places.astype(np.int32).take(self.codes), self.weights, sizes)


def as_label_array(y: Any) -> Array:
    """An array in which a missing or odd label among strings is still what it was."""
    try:
        array = as_array(y)
    except ValueError as error:
        raise ValueError(f"y should be a 1d array, one label a row: {error}") from None
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype.kind in "US" and isinstance(y, list | tuple):
        objects = np.asarray(y, object)
        plain = {str, np.str_} if array.dtype.kind == "U" else {bytes, np.bytes_}
        if set(map(type, objects.ravel().tolist())) - plain:
            return objects
    if isinstance(y, np.ma.MaskedArray) and np.ma.is_masked(y):
        return np.where(y.mask, None, array)  # type: ignore[call-overload]
    return _unrounded(y, array) if isinstance(y, list | tuple) else array


def encode(y: Array, weights: Floats | None = None) -> Labels:
    """Number a non-empty vector of labels."""
    codes = np.empty(len(y), np.int32)
    if y.dtype == np.int64 and y.flags.c_contiguous and y.flags.aligned:
        sizes = np.zeros(SMALL_LABELS, np.int64)
        if kernels.tally_small(y, codes, sizes):
            classes = sizes.nonzero()[0].astype(np.int64, copy=False)
            if weights is None and classes[-1] < len(classes):  # the labels are the codes
                return Labels(classes, codes, None, sizes[: len(classes)].astype(np.float64))
            return _renumbered(classes, codes, (sizes > 0).cumsum() - 1, weights)
    if y.dtype.kind in "OT":
        try:
            first_rows = kernels.number_objects(y.tolist(), codes)
        except TypeError as error:
            raise ValueError(f"Unknown label type: labels must be single values: {error}") from None
        distinct = _native_labels(y[first_rows].tolist(), first_rows)
    else:
        first_rows = kernels.number_values(y, codes)
        distinct = y[first_rows]
    _check_values(distinct, first_rows)
    classes, new_codes = np.unique(distinct, return_inverse=True)  # 0.0 and -0.0 become one
    return _renumbered(classes, codes, new_codes, weights)


def encode_factorized(codes: Array, values: Array, weights: Floats | None) -> Labels:
    """As `encode(values[codes], weights)`, where each value has a row."""
    classes, new_codes, _, _ = encode(values)
    return _renumbered(classes, codes.astype(np.int32), new_codes.astype(np.intp), weights)


def _renumbered(classes: Array, codes: Codes, new_codes: Indices, weights: Floats | None) -> Labels:
    class_weights = np.zeros(len(classes))
    kernels.renumber(codes, new_codes, weights, class_weights)
    return Labels(classes, codes, weights, class_weights)


def _native_labels(labels: list[Any], rows: Indices) -> Array:
    """Strings stay objects; numbers and booleans get NumPy's types."""
    for label, row in zip(labels, rows, strict=True):
        if not isinstance(label, str | Real | np.bool_) or label != label:
            if label is None or str(label) in ("nan", "<NA>", "NaT"):
                raise ValueError(f"y has a missing label ({label}) at row {row}.")
            raise ValueError(
                f"Unknown label type: y has a {type(label).__name__} at row {row}. "
                "Labels may be numbers, strings or booleans."
            )
        if isinstance(label, str) != isinstance(labels[0], str):
            raise ValueError(
                f"y mixes strings and numbers: {labels[0]!r} at row 0, {label!r} at row {row}."
            )
    if isinstance(labels[0], str):
        return np.array([str.__str__(label) for label in labels], object)
    return _unrounded(labels, np.array(labels))


def _check_values(distinct: Array, rows: Indices) -> None:
    if distinct.dtype.kind not in "biufUSO" or (
        distinct.dtype.kind == "O" and not isinstance(distinct[0], str)
    ):
        raise ValueError(
            f"Unknown label type: y holds {distinct.dtype} values. "
            "Labels may be numbers of up to 64 bits, strings or booleans."
        )
    if distinct.dtype.kind != "f":
        return
    for wrong, message in (
        (np.isnan(distinct), "y has a missing label (NaN)"),
        (np.isinf(distinct), "Input y contains infinity"),
        (distinct != np.floor(distinct), "Unknown label type: y looks continuous, with {}"),
    ):
        if wrong.any():
            at = wrong.argmax()
            raise ValueError(f"{message.format(distinct[at])} at row {rows[at]}.")


def _sort_of(classes: Array) -> str:
    return {"U": "strings", "O": "strings", "S": "bytes"}.get(classes.dtype.kind, "numbers")


def locate(classes: Array, labels: Array) -> Indices:
    """Each label's position among the sorted classes, or -1."""
    if not len(classes) or not len(labels):
        return np.full(len(labels), -1, np.intp)
    if _sort_of(classes) != _sort_of(labels):
        raise ValueError(
            f"The model's classes are {_sort_of(classes)}, such as {classes[:1].tolist()[0]!r}, "
            f"and these labels are {_sort_of(labels)}, such as {labels[:1].tolist()[0]!r}."
        )
    if {classes.dtype.kind, labels.dtype.kind} == {"i", "u"}:  # NumPy would search as floats
        classes, labels = classes.astype(object), labels.astype(object)
    places = classes.searchsorted(labels)
    places[classes.take(places, mode="clip") != labels] = -1
    return places


def respelt(labels: Array, classes: Array) -> Array:
    """A test label that is just one sorted class but for case, spaces or a last stop becomes it."""
    if _sort_of(labels) != "strings" or (locate(classes, labels) >= 0).all():
        return labels
    only: dict[str, str | None] = {}
    for name in classes.tolist():
        only[_bare(name)] = None if _bare(name) in only else name
    return np.array([only.get(_bare(label)) or label for label in labels.tolist()], object)


def _bare(label: str) -> str:
    return label.strip().removesuffix(".").rstrip().casefold()


def union(classes: Array, more: Array) -> Array:
    """Both sets of classes, sorted, in a type that holds each exactly."""
    if not len(classes):
        return more
    joined = np.union1d(classes, more)
    if joined.dtype.kind == "f":  # also what NumPy makes of int64 with uint64
        return _unrounded(sorted({*classes.tolist(), *more.tolist()}), joined)
    return joined


def _unrounded(labels: Sequence[Any], array: Array) -> Array:
    """NumPy's array of these labels, unless it has rounded an integer to make them all floats."""
    if array.dtype != np.float64 or not np.abs(array).max(initial=0) >= 2**53 or array.ndim != 1:
        return array
    if not (np.isfinite(array) & (array == np.floor(array))).all():  # these are refused later
        return array
    exact = list(map(int, labels))
    if array.tolist() == exact:
        return array
    try:
        return np.array(exact, np.int64 if min(exact) < 0 else np.uint64)
    except OverflowError:
        raise ValueError(
            f"No integer type holds both of the labels {min(exact)} and {max(exact)}."
        ) from None


def listed(labels: Array, most: int = 10) -> str:
    """A few labels, for a message."""
    shown = ", ".join(repr(label) for label in labels[:most].tolist())
    return f"[{shown}{', ...' if len(labels) > most else ''}]"
