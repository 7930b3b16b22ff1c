from typing import Self

from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.answer import Answer
from fastnb.kernels.system.scratch import Scratch

class Weights:
    n_columns: int
    n_classes: int
    lanes: int

class Scoring(Scratch):
    def __new__(
        cls, weights: tuple[Weights, ...], matrices: tuple[Matrix, ...], answer: Answer
    ) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...
