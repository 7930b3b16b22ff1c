from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.count.accumulator import Accumulator

class ClassLists(Accumulator):
    heads: NDArray[Any]
    classes: NDArray[Any]
    amounts: NDArray[Any]
    n_classes: int
    n_columns: int
    n_stored: int
    def __new__(cls, n_classes: int, n_columns: int) -> Self: ...
    def count_cells(
        self,
        classes: NDArray[Any],
        columns: NDArray[Any],
        amounts: NDArray[Any],
        order: NDArray[Any] | None,
    ) -> None: ...
    def allot(self) -> None: ...
    def locate(self, classes: NDArray[Any], columns: NDArray[Any], out: NDArray[Any]) -> None: ...
    def cells(
        self, columns: NDArray[Any], is_wanted: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...
    def class_totals(self) -> NDArray[Any]: ...
