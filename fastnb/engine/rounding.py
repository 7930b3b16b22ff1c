"""Tells what rounding leaves of a subtraction from what was never there to subtract."""

import numpy as np

from fastnb.engine.arrays import Floats

# Both are shares of the largest value that a subtraction started from.
RESIDUE = 2e-11
DEFICIT = 1e-8


class NotLearnt(ValueError):
    """The statistics can't have held the rows being forgotten."""

    def __init__(self, evidence: str) -> None:
        super().__init__(evidence)
        self.evidence = evidence

    def __str__(self) -> str:
        return f"These rows were never learnt, or not with these weights: {self.evidence}."


def settle(after: Floats, before: Floats, peak: Floats) -> Floats:
    """`after` with residues made zero. What is still negative is a true deficit.

    Whole numbers subtract exactly, so they get no allowance.
    """
    exact = (before == np.floor(before)) & (after == np.floor(after)) & (before < 2.0**53)
    scale = np.where(exact, 0.0, peak)
    return np.where((after <= RESIDUE * scale) & (after >= -DEFICIT * scale), 0.0, after)
