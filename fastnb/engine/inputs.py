"""Takes what the caller passed as X and as weights."""

from typing import Any, NamedTuple

import numpy as np
import scipy  # not scipy.sparse, a slow import: this loads it on first use

from fastnb.engine.arrays import Array, Codes, Floats
from fastnb.kernels.matrix import Matrix, is_readable

MOST_COLUMNS = (1 << 30) - 1  # columns are int32, and Bernoulli's missing cells double them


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
    if type(X) is not np.ndarray and scipy.sparse.issparse(X):
        matrix = _sparse_matrix(X)
    else:
        if not is_readable(X):
            X = _as_numbers(X)
        _require_two_dimensions(X)
        matrix = Matrix(X)
    if not matrix.n_rows or not matrix.n_columns:
        lacking = "feature" if matrix.n_rows else "sample"
        raise ValueError(
            f"X has no {'columns' if matrix.n_rows else 'rows'}: found 0 {lacking}(s) "
            f"(shape={matrix.source.shape}) while a minimum of 1 is required."
        )
    if matrix.n_columns > MOST_COLUMNS:
        raise ValueError(f"X has {matrix.n_columns:,} columns; the limit is {MOST_COLUMNS:,}.")
    return matrix


def _require_two_dimensions(X: Any) -> None:
    if X.ndim != 2:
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
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"X must have rows of one length: {error}") from None
    if is_readable(array):
        return array
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers.")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"X must hold numbers, and holds {array.dtype} values.")
    try:
        if hasattr(X, "iloc"):  # only pandas can turn its own NA into NaN
            array = X.to_numpy(na_value=np.nan)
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


def column_names(X: Any) -> tuple[str, ...] | None:
    """A data frame's column names, if they are all strings."""
    columns = getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", None)
    if columns is None:
        return None
    names = tuple(columns.tolist() if hasattr(columns, "tolist") else columns)
    return names if all(isinstance(name, str) for name in names) else None


def _as_numbers_or_nan(values: Any) -> Floats:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise TypeError("complex values are not supported")
    return array.astype(np.float64, copy=False)


def as_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """One finite, non-negative weight a row, or None."""
    if sample_weight is None:
        return None
    try:
        weights = _as_numbers_or_nan(sample_weight)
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
