"""Weights given as a table of logarithms, for distributions that are linear in a few cells."""

import numpy as np

from fastnb.engine.arrays import Floats
from fastnb.engine.discrete import LogTable
from fastnb.engine.multinomial import MultinomialPart


def lookup_part(owner: str, logs: Floats) -> MultinomialPart:
    """A count of cell j adds `logs[c, j]`, which may be -inf, to class c."""
    n_classes, n_cells = logs.shape
    vetoes = np.isinf(logs)
    table = LogTable(None, n_cells, n_classes, bool(vetoes.any())).writable()
    table[:, :n_classes] = np.where(vetoes, 0.0, logs).T
    if vetoes.any():
        table[:, n_classes : 2 * n_classes] = vetoes.T
    return MultinomialPart(owner, table, np.zeros(n_classes), -np.inf if vetoes.any() else 0.0)
