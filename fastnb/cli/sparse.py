"""A LIBSVM file's rows as a CSR matrix."""

from typing import Any

import scipy

from fastnb.cli.columns import Features
from fastnb.cli.habits import Habits
from fastnb.engine.runtime.warn import warn
from fastnb.io.libsvm import LibsvmReader
from fastnb.io.reader import FileError


class SparseFeatures(Features):
    """For a new model, the first file's last index sets the number of columns."""

    width: int
    first: int

    def __init__(
        self,
        reader: LibsvmReader,
        habits: Habits,
        model: Any,
        learns: bool,
        earlier: "SparseFeatures | None" = None,
    ) -> None:
        self.file, self.sources, self.sorts = reader.source.name, {}, {}
        if model._reads != "matrix":
            raise FileError(self.file, None, "it is LIBSVM, and the model reads a table or text.")
        first, last = reader.span
        self.width = getattr(
            model, "n_features_in_", earlier.width if earlier else last + 1 - first
        )
        if habits.first_index is None and first and last < self.width:
            warn(f"{self.file}: its indices are taken to start at 1, as LIBSVM's do.")
        self.first = habits.first_index = (
            first if habits.first_index is None else habits.first_index
        )
        if first < self.first:
            raise FileError(self.file, None, "it has the index 0, and the model's start at 1.")
        if last - self.first >= self.width:
            end = self.width - 1 + self.first
            problem = f"it has the index {last:,}, and the model's end at {end:,}."
            if learns:
                raise FileError(self.file, None, f"{problem} Train on the widest file first.")
            warn(f"{self.file}: {problem} Those past it are left out.")
        self.whole_width = max(self.width, last + 1 - self.first)

    def of(self, batch: Any, model: Any) -> Any:
        indices, values = (batch[name].combine_chunks() for name in ("indices", "values"))
        starts = indices.offsets.to_numpy()
        arrays = (
            values.flatten().to_numpy(),
            indices.flatten().to_numpy() - self.first,
            starts - starts[0],
        )
        X = scipy.sparse.csr_array(arrays, (len(batch), self.whole_width))
        return X if self.whole_width == self.width else X[:, : self.width]
