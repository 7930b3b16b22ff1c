"""Tells what rounding leaves of a subtraction from what was never there to subtract."""

from fastnb.kernels.count import DEFICIT, settle, subtract

__all__ = ["DEFICIT", "NotLearnt", "settle", "subtract"]


class NotLearnt(ValueError):
    """The statistics can't have held the rows being forgotten."""

    def __init__(self, evidence: str) -> None:
        super().__init__(evidence)
        self.evidence = evidence

    def __str__(self) -> str:
        return f"These rows were never learnt, or not with these weights: {self.evidence}."
