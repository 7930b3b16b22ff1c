from enum import IntEnum
from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.read import Coding, Matrix, Reader, Scratch

class TermKernel:
    n_columns: int
    n_classes: int
    lanes: int
    factor: float

class Output(IntEnum):
    LABELS = 0
    JOINT = 1
    PROBABILITIES = 2
    LOG_PROBABILITIES = 3
    TOP = 4

class Classes:
    def __new__(
        cls,
        labels: NDArray[Any],
        start: NDArray[Any],
        log_prior: NDArray[Any],
        temperature: float,
        leanings: NDArray[Any] | None = None,
        least: float = 0.0,
    ) -> Self: ...

class Answer:
    n_rows: int
    n_classes: int
    ruled_out: int
    labels: NDArray[Any] | None
    values: NDArray[Any] | None
    def __new__(cls, classes: Classes, output: Output, n_rows: int, k: int) -> Self: ...

class Scoring(Scratch):
    def __new__(
        cls, kernels: tuple[TermKernel, ...], matrices: tuple[Matrix, ...], answer: Answer
    ) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...

def score_left_out(
    reader: Reader,
    is_presence: bool,
    counts: NDArray[Any],
    totals: NDArray[Any],
    alpha: NDArray[Any],
    alpha_sum: float,
    weights: NDArray[Any],
    scores: NDArray[Any],
    start: int,
    stop: int,
) -> int: ...

class LinearKernel(TermKernel):
    def __new__(
        cls,
        coding: Coding,
        n_columns: int,
        n_classes: int,
        table: NDArray[Any],
        vectors: NDArray[Any],
        veto: float,
    ) -> Self: ...

class PiecewiseKernel(TermKernel):
    def __new__(cls, knots: NDArray[Any], table: NDArray[Any]) -> Self: ...

class QuadraticKernel(TermKernel):
    def __new__(
        cls,
        means: NDArray[Any],
        curvatures: NDArray[Any],
        heights: NDArray[Any],
        intercept: NDArray[Any],
        tables: NDArray[Any],
        sums: NDArray[Any],
    ) -> Self: ...

class ListsKernel(TermKernel):
    def __new__(
        cls,
        coding: Coding,
        n_columns: int,
        heads: NDArray[Any],
        classes: NDArray[Any],
        values: NDArray[Any],
        shared: NDArray[Any],
        base: NDArray[Any],
        slopes: NDArray[Any],
        scale: NDArray[Any] | None,
        veto: float,
    ) -> Self: ...

def look_up(
    heads: NDArray[Any],
    classes: NDArray[Any],
    values: NDArray[Any],
    shared: NDArray[Any],
    n_classes: int,
    columns: NDArray[Any],
    wanted: NDArray[Any],
    out: NDArray[Any],
) -> None: ...
def sum_by_class(
    heads: NDArray[Any], classes: NDArray[Any], values: NDArray[Any], sums: NDArray[Any]
) -> None: ...

class Screening(Scratch):
    def __new__(
        cls,
        exact: Scoring,
        tables: NDArray[Any],
        offsets: NDArray[Any],
        unit: float,
        errors: dict[str, float],
        most_redone: float,
    ) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...

DENSE_DEPTH: int

def measure(
    table: NDArray[Any], slope: NDArray[Any], ranges: NDArray[Any], start: int, stop: int
) -> None: ...
def pack_pairs(
    table: NDArray[Any],
    slope: NDArray[Any],
    middles: NDArray[Any],
    step: float,
    out: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
