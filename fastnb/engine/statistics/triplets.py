"""Counts as a plain list: how a small batch, a file and a change of form carry them."""

from typing import Any, NamedTuple

import scipy

from fastnb.engine.runtime.arrays import Codes, Floats

Entries = tuple[Codes, Codes, Floats]  # classes, columns and amounts


class Triplets(NamedTuple):
    """A cell may come more than once."""

    classes: Codes
    columns: Codes
    amounts: Floats
    totals: Floats
    n_columns: int
    peaks: Floats | None = None

    def triplets(self) -> "Triplets":
        return self

    def by_class(self) -> Any:
        """As a CSR array."""
        shape = (len(self.totals), self.n_columns)
        return scipy.sparse.csr_array((self.amounts, (self.classes, self.columns)), shape)
