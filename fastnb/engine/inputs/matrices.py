"""Takes what the caller passed as X and as weights."""

from typing import Any, NamedTuple

import numpy as np
import numpy.ma  # not on first use, which a fork could catch halfway
import scipy  # not scipy.sparse, a slow import: this loads it on first use

from fastnb.engine.inputs.frames import Columns, as_array, sparse_form, without_index
from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.kernels.read import Matrix, is_readable

MOST_COLUMNS = (1 << 30) - 1  # columns are int32, and Bernoulli's missing cells double them


class NoRows(ValueError):
    """An empty batch, which only `fit` and the measures of a model must refuse."""

    def __init__(self, message: str, n_columns: int = 0) -> None:
        super().__init__(message)
        self.n_columns = n_columns  # 0 if X doesn't say


def require_cells(shape: tuple[int, ...]) -> None:
    if shape in ((0,), (0, 0)) or (len(shape) == 2 and not shape[0]):
        raise NoRows(
            f"X has no rows: found 0 sample(s) (shape={shape}) while a minimum of 1 is required.",
            shape[-1],
        )
    if len(shape) == 2 and not shape[1]:
        raise ValueError(
            f"X has no columns: found 0 feature(s) (shape={shape}) while a minimum of 1 is "
            "required."
        )


def is_sparse(X: Any) -> bool:
    """Without importing scipy.sparse, which is slow, and which a fork could catch halfway."""
    return hasattr(X, "tocsr") and scipy.sparse.issparse(X)


class Rows(NamedTuple):
    """A CSR matrix's arrays, without the cost of making scipy's object."""

    data: Array
    indices: Codes
    indptr: Array
    shape: tuple[int, int]

    def matrix(self) -> Matrix:
        return Matrix(self, self[:3])


def as_matrix(X: Any) -> Matrix:
    """View X in place where the kernels can read it; otherwise convert it once."""
    if type(X) is Matrix:
        return X
    if type(X) is not np.ndarray and is_sparse(X := sparse_form(X)):
        matrix = _sparse_matrix(X)
    elif type(X) is not np.ndarray and (frame := Columns.of(X := without_index(X))):
        matrix = Matrix(frame, None, frame.arrays)
    else:
        if not is_readable(X):
            X = _as_numbers(X)
        _require_two_dimensions(X)
        matrix = Matrix(X)
    if not matrix.n_rows or not matrix.n_columns:
        require_cells((matrix.n_rows, matrix.n_columns))
    if matrix.n_columns > MOST_COLUMNS:
        raise ValueError(f"X has {matrix.n_columns:,} columns; the limit is {MOST_COLUMNS:,}.")
    return matrix


def _require_two_dimensions(X: Any) -> None:
    if X.ndim != 2:
        require_cells(X.shape)
        raise ValueError(
            f"X must be 2-D, rows by features, and has shape {X.shape}. Reshape your data with "
            "X.reshape(1, -1) if it is one row, or X.reshape(-1, 1) if it is one feature."
        )


def _sparse_matrix(X: Any) -> Matrix:
    _require_two_dimensions(X)
    if X.format != "csr":
        # scipy converts without checking indices; the checks may rewrite what they check.
        X = type(X)(X, copy=True)
        if hasattr(X, "check_format"):
            X.check_format(full_check=True)
        X = X.tocsr()
    arrays = (_as_numbers(X.data), X.indices, X.indptr)
    return Matrix(X, tuple(np.require(array, requirements=["C", "A"]) for array in arrays))


def _as_numbers(X: Any) -> Array:
    X = _unmasked(X)
    try:
        array = as_array(X)
    except ValueError as error:
        raise ValueError(f"X must have rows of one length: {error}") from None
    if is_readable(array):
        return array
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"X must hold numbers, and holds {array.dtype} values.")
    try:
        if hasattr(X, "iloc") and array.dtype.kind == "O":  # only pandas knows its NA
            array = np.where(X.isna(), np.nan, array)
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"X must hold numbers{_place_of_non_number(array)}: {error}") from None


def _place_of_non_number(array: Array) -> str:
    for (row, column), value in np.ndenumerate(array) if array.ndim == 2 else ():
        try:
            float(np.nan if value is None else value)
        except (TypeError, ValueError, OverflowError):
            return f", and can't read the {type(value).__name__} at row {row}, column {column}"
    return ""


def _unmasked(values: Any) -> Any:
    is_masked = isinstance(values, np.ma.MaskedArray)
    return np.ma.filled(values.astype(np.float64), np.nan) if is_masked else values


def as_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """One finite, non-negative weight a row, or None."""
    if sample_weight is None:
        return None
    try:
        if (weights := as_array(_unmasked(sample_weight))).dtype.kind == "c":
            raise TypeError("complex values are not supported")
        weights = weights.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, and X has {n_rows} rows.")
    if not (weights.min() >= 0 and weights.max() < np.inf):
        row = np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[0]
        raise ValueError(
            f"sample_weight must be finite and not negative, and is {weights[row]} at row {row}."
        )
    return np.require(weights, requirements=["C", "A"])
