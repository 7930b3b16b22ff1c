from typing import Any, Self

from fastnb.kernels.system.scratch import Scratch

class Screening(Scratch):
    def __new__(cls, *arguments: Any) -> Self: ...
    def run(self, start: int, stop: int) -> int: ...
