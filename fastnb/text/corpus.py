"""Reads any collection of strings a bounded chunk at a time."""

import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import numpy as np

from fastnb.engine.inputs.frames import without_index
from fastnb.engine.inputs.matrices import NoRows, is_sparse
from fastnb.engine.runtime.arrays import Array, Indices
from fastnb.kernels.text import Documents

LONGEST_DOCUMENT = 1 << 28
CHUNK_CHARACTERS = 1 << 25  # of a collection, which is in memory already
STREAM_CHARACTERS = 1 << 22
SLICE_ROWS = 1 << 12
TOKENS = (list, tuple, set, frozenset, Mapping)  # what may hold a document's tokens


class NotTextError(TypeError, ValueError):
    """Something else stands where documents were expected."""


class Corpus(Documents):
    """Documents that are read more than once, and so remember their last analysis."""

    analyses: Mapping[Any, Any] = {}
    first_row = 0  # among all the documents that this is a chunk of
    is_passing = False  # a chunk that one call cuts from its input, and no other model will read

    @property
    def n_rows(self) -> int:
        return self.size

    @property
    def corpus(self) -> "Corpus":
        """As a table's column gives its documents."""
        return self

    def blanks(self, rows: Indices) -> list[bool]:
        """Whether each of these documents has no character or token to read."""
        texts = map(self.strings.__getitem__, rows.tolist())
        return [not len(text) or (isinstance(text, str) and text.isspace()) for text in texts]

    def cells(self, rows: Indices) -> Array:
        return np.fromiter(map(self.strings.__getitem__, rows.tolist()), object)

    def take(self, rows: Indices) -> "Corpus":
        strings = self.strings
        return whole([strings[row] for row in rows.tolist()])


def whole(X: Any) -> Corpus:
    """All the documents as one chunk."""
    return next(_chunks(X, sys.maxsize))


def chunks(X: Any, are_small: bool = False, divisor: int = 1) -> Iterator[Corpus]:
    size = CHUNK_CHARACTERS if hasattr(X, "__len__") and not are_small else STREAM_CHARACTERS
    return _chunks(X, size // divisor)


def _chunks(X: Any, size: int) -> Iterator[Corpus]:
    if isinstance(X, Corpus):
        yield X
        return
    items, row = _items(X), 0
    while (documents := Corpus(items, row, size, LONGEST_DOCUMENT, _as_text)).size:
        documents.first_row, documents.is_passing = row, size < sys.maxsize
        yield documents
        if documents.n_characters < size:  # the items have run out
            return
        row += documents.size
    if not row:
        raise NoRows("X has no rows: there must be at least one document.")


def _items(X: Any) -> Iterator[Any]:
    if type(X) is list:
        return iter(X)
    if isinstance(X, str | bytes):
        raise NotTextError(
            f"X is one {type(X).__name__}, where a list of documents was expected. "
            "For one document, pass [text]."
        )
    X = without_index(X)
    if isinstance(X, Mapping) and len(X) == 1:
        return _items(*X.values())
    shape: tuple[int, ...] = getattr(X, "shape", (0,))
    if len(shape) == 2 and shape[1] == 1 and not is_sparse(X):
        X, shape = _only_column(X), shape[:1]
    if isinstance(X, Mapping) or not isinstance(X, Iterable) or len(shape) != 1:
        what = f"shape {shape}" if len(shape) != 1 else f"type {type(X).__name__}"
        raise NotTextError(f"X must be a list or one column of strings, and has the {what}.")
    for method in ("to_pylist", "to_list", "tolist"):  # Arrow; pandas and Polars; NumPy
        if hasattr(X, method) and isinstance(X, Sized):
            rows: Any = getattr(X, "iloc", X)
            slices = (rows[start : start + SLICE_ROWS] for start in range(0, len(X), SLICE_ROWS))
            return itertools.chain.from_iterable(getattr(part, method)() for part in slices)
    return iter(X)


def _only_column(X: Any) -> Any:
    if hasattr(X, "schema"):  # Arrow and Polars
        return X.column(0) if hasattr(X, "num_rows") else X.to_series()
    return X.iloc[:, 0] if hasattr(X, "iloc") else np.asarray(X)[:, 0]


def is_tokens(item: Any) -> bool:
    return item.ndim == 1 if isinstance(item, np.ndarray) else isinstance(item, TOKENS)


def _as_text(item: Any, row: int) -> Any:
    if is_tokens(item):
        return sorted(item, key=str) if isinstance(item, set | frozenset) else item
    if isinstance(item, str):
        raise ValueError(
            f"The document at row {row} has {len(item):,} characters; "
            f"the limit is {LONGEST_DOCUMENT:,}."
        )
    is_nan = isinstance(item, float | np.floating) and item != item
    if item is None or is_nan or type(item).__name__ == "NAType":
        return ""
    advice = " Decode it first." if isinstance(item, bytes | bytearray) else ""
    raise NotTextError(
        f"A document must be a string, a list of tokens or {{token: count}}, and row {row} "
        f"is of type {type(item).__name__}.{advice}"
    )
