"""Weights given as a table of logarithms, for distributions that are linear in a few cells."""

import numpy as np

from fastnb.engine.distributions.multinomial import MultinomialPart
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.weights.tables import DenseLogs


def lookup_part(owner: str, logs: Floats) -> MultinomialPart:
    """A count of cell j adds `logs[c, j]`, which may be -inf, to class c."""
    table = DenseLogs.of(logs)
    return MultinomialPart(owner, table, np.zeros(len(logs)), -np.inf if table.has_vetoes else 0.0)
