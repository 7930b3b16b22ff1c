"""Several labels a row: as lists, or as a matrix of zeros and ones."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy

from fastnb.engine.inputs.frames import as_array
from fastnb.engine.inputs.labels import as_label_array, encode, locate, respelt
from fastnb.engine.inputs.matrices import is_sparse
from fastnb.engine.runtime.arrays import Array, Indices

LISTS, DENSE, SPARSE = FORMS = "lists", "dense", "sparse"


class Targets(NamedTuple):
    """Row `rows[i]` has the label `classes[codes[i]]`. A matrix's labels are 0, 1, 2 and so on."""

    form: str
    n_rows: int
    classes: Array
    rows: Indices
    codes: Indices

    @classmethod
    def of(cls, y: Any, form: str | None = None) -> "Targets":
        """`form` is that of earlier batches, if any."""
        if isinstance(y, Targets):
            return y
        if is_sparse(y):
            return _of_matrix(y, SPARSE)
        if len(getattr(y, "shape", ())) == 2:
            return _of_matrix(as_array(y), DENSE)
        if isinstance(y, str | Mapping) or not isinstance(y, Iterable):
            raise ValueError(f"y must be a list of label lists or a 0/1 matrix, not {y!r:.60}.")
        lists = next((getattr(y, m)() for m in ("to_pylist", "to_list") if hasattr(y, m)), y)
        lists = list(lists)
        for row, cell in enumerate(lists):
            if isinstance(cell, str | bytes | Mapping) or not isinstance(cell, Collection):
                raise ValueError(
                    f"y must have a list of labels for each row, and row {row} has {cell!r:.60}."
                )
        flat, sizes = list(chain.from_iterable(lists)), list(map(len, lists))
        classes, codes = encode(as_label_array(flat))[:2] if flat else np.zeros((2, 0), int)
        # As labels, such rows would all have the same two, or repeat one.
        may_be_matrix = form != LISTS and flat and min(sizes) == max(sizes) > (form is None)
        if may_be_matrix and {*classes.tolist()} <= {0, 1}:
            return _of_matrix(np.array(flat).reshape(len(lists), -1), DENSE)
        cells = np.unique(np.repeat(np.arange(len(lists)), sizes) * len(classes) + codes)
        return cls(LISTS, len(lists), classes, *np.divmod(cells, max(1, len(classes))))

    def spelt_as(self, classes: Array) -> "Targets":
        """Test labels, as a model of these sorted classes spells them."""
        spelt, places = np.unique(respelt(self.classes, classes), return_inverse=True)
        cells = np.unique(self.rows * len(spelt) + places[self.codes])
        return Targets(self.form, self.n_rows, spelt, *np.divmod(cells, max(1, len(spelt))))

    def among(self, classes: Array) -> Array:
        """As booleans, rows by these sorted classes, which include its labels."""
        has = np.zeros((self.n_rows, len(classes)), bool)
        has[self.rows, locate(classes, self.classes)[self.codes]] = True
        return has

    def lists(self) -> list[list[Any]]:
        labels = self.classes[self.codes[np.argsort(self.rows, kind="stable")]].tolist()
        ends = np.bincount(self.rows, minlength=self.n_rows).cumsum().tolist()
        return [labels[a:b] for a, b in pairwise([0, *ends])]

    def take(self, rows: Indices) -> "Targets":
        """Of distinct rows."""
        places = np.full(self.n_rows, -1)
        places[rows] = np.arange(len(rows))
        kept = places[self.rows] >= 0
        return self._replace(n_rows=len(rows), rows=places[self.rows[kept]], codes=self.codes[kept])


def _of_matrix(y: Any, form: str) -> Targets:
    if form == DENSE and y.dtype.kind not in "biuf":
        raise ValueError(
            f"A matrix y must hold 0 and 1, not {y.dtype} values. Or pass label lists."
        )
    cells = scipy.sparse.coo_array(y, copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    for at in np.flatnonzero(cells.data != 1)[:1]:
        raise ValueError(
            f"A matrix y must hold 0 and 1, and has {cells.data[at]} at row {cells.row[at]}, "
            f"column {cells.col[at]}."
        )
    rows, codes = cells.row.astype(np.intp), cells.col.astype(np.intp)
    return Targets(form, y.shape[0], np.arange(y.shape[1]), rows, codes)


def in_form(has: Array, classes: Array, form: str) -> Any:
    """From booleans, rows by classes."""
    if form != LISTS:
        return has.astype(int) if form == DENSE else scipy.sparse.csr_matrix(has, dtype=int)
    return Targets(form, len(has), classes, *has.nonzero()).lists()
