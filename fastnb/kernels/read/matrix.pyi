from typing import Any, Self

def is_readable(array: object) -> bool: ...

class Matrix:
    source: Any
    n_rows: int
    n_columns: int
    n_stored: int
    nbytes: int
    is_sparse: bool
    is_row_major: bool
    whole: Matrix | None
    def __new__(
        cls, source: Any, csr: tuple[Any, ...] | None = None, columns: list[Any] | None = None
    ) -> Self: ...
    def take(self, rows: Any) -> Matrix: ...
    def source_row(self, row: int) -> int: ...
