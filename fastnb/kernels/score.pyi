from enum import IntEnum
from typing import Any, Self, TypeAlias, final

from numpy.typing import NDArray

from fastnb.kernels.read import Coding, Matrix, Reader, Scratch

_Array: TypeAlias = NDArray[Any]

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
    LINEAGE = 5

@final
class MatchesKernel(TermKernel):
    def __new__(cls, coding: Coding, term: Any) -> Self: ...
    def matched(self, words: _Array) -> tuple[_Array, _Array, float]: ...
    def gains(self, words: _Array, classes: _Array) -> _Array: ...

@final
class Classes:
    def __new__(
        cls,
        labels: _Array,
        start: _Array,
        log_prior: _Array,
        temperature: float,
        leanings: _Array | None = None,
        least: float = 0.0,
        blank: _Array | None = None,
        paths: _Array | None = None,
    ) -> Self: ...

@final
class Answer:
    n_rows: int
    n_classes: int
    ruled_out: int
    labels: _Array | None
    values: _Array | None
    def __new__(cls, classes: Classes, output: Output, n_rows: int, k: int) -> Self: ...

@final
class Scoring(Scratch):
    def __new__(
        cls, kernels: tuple[TermKernel, ...], matrices: tuple[Matrix, ...], answer: Answer
    ) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...

def score_left_out(
    reader: Reader,
    is_presence: bool,
    counts: _Array,
    totals: _Array,
    alpha: _Array,
    alpha_sum: float,
    weights: _Array,
    scores: _Array,
    start: int,
    stop: int,
) -> int: ...

class LinearKernel(TermKernel):
    def __new__(
        cls,
        coding: Coding,
        n_columns: int,
        n_classes: int,
        table: _Array,
        vectors: _Array,
        veto: float,
    ) -> Self: ...

class PiecewiseKernel(TermKernel):
    def __new__(cls, knots: _Array, table: _Array) -> Self: ...

class QuadraticKernel(TermKernel):
    def __new__(
        cls,
        means: _Array,
        curvatures: _Array,
        heights: _Array,
        intercept: _Array,
        tables: _Array,
        sums: _Array,
    ) -> Self: ...

class ListsKernel(TermKernel):
    def __new__(
        cls,
        coding: Coding,
        n_columns: int,
        heads: _Array,
        classes: _Array,
        values: _Array,
        shared: _Array,
        base: _Array,
        slopes: _Array,
        scale: _Array | None,
        veto: float,
    ) -> Self: ...

def look_up(
    heads: _Array,
    classes: _Array,
    values: _Array,
    shared: _Array,
    n_classes: int,
    columns: _Array,
    wanted: _Array,
    out: _Array,
) -> None: ...
def sum_by_class(heads: _Array, classes: _Array, values: _Array, sums: _Array) -> None: ...

@final
class Screening(Scratch):
    def __new__(
        cls,
        exact: Scoring,
        tables: _Array,
        offsets: _Array,
        unit: float,
        errors: dict[str, float],
        most_redone: float,
    ) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...

DENSE_DEPTH: int

def measure(table: _Array, slope: _Array, ranges: _Array, start: int, stop: int) -> None: ...
def pack_pairs(
    table: _Array, slope: _Array, middles: _Array, step: float, out: _Array, start: int, stop: int
) -> None: ...
