"""MLlib's vectors, as Arrow has them, to a matrix."""

from typing import Any

import numpy as np
import scipy

DENSE = 1  # MLlib's code; a sparse vector's is 0


def as_rows(vectors: Any) -> Any:
    """From structs of type, size, indices and values. Dense rows are viewed in place."""
    if vectors.null_count:
        row = vectors.is_null().index(True).as_py()
        raise ValueError(f"The vector at row {row} is null.")
    kinds, sizes, indices, values = vectors.flatten()
    is_dense = kinds.to_numpy() == DENSE
    lengths = values.value_lengths().to_numpy()
    widths = np.where(is_dense, lengths, sizes.fill_null(0).to_numpy())
    if (widths != widths[0]).any():
        row = (widths != widths[0]).argmax()
        raise ValueError(f"The vector at row {row} has {widths[row]} values, not {widths[0]}.")
    data, shape = values.flatten().to_numpy(), (len(vectors), int(widths[0]))
    if is_dense.all():
        return data.reshape(shape)
    indptr, columns = np.append(0, lengths.cumsum()), indices.flatten().to_numpy()
    if is_dense.any():
        stored, columns = columns, np.arange(len(data)) - indptr[:-1].repeat(lengths)
        columns[~is_dense.repeat(lengths)] = stored
    return scipy.sparse.csr_array((data, columns, indptr.astype(columns.dtype)), shape)
