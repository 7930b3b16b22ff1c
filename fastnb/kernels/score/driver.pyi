from typing import Self

from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.answer import Answer
from fastnb.kernels.score.term import TermKernel
from fastnb.kernels.system.scratch import Scratch

class Scoring(Scratch):
    def __new__(
        cls, kernels: tuple[TermKernel, ...], matrices: tuple[Matrix, ...], answer: Answer
    ) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...
