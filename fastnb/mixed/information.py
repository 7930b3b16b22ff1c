"""How much each term of a table says of the class, by its counts alone."""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.calibration import WHOLE, Factors
from fastnb.mixed.columns.parts import PartsLikelihood
from fastnb.mixed.likelihood import MixedLikelihood, MixedSettings


def evidence_by_term(
    table: MixedLikelihood, settings: MixedSettings, sizes: Floats, factors: Factors
) -> dict[Any, float]:
    """What each adds to the log odds of a training row's class, on average, with classes alike.

    That is a class's divergence from the others, times the weight that the model gives the term.
    """
    found = []
    for key, column in table.columns.items():
        given = settings.of(key, table.layout.kinds)
        of_views = {name: factors[key, name] for name in column.views(given)}
        found.append(_of_column(column, given, sizes, of_views))
    for pair, counts in table.pairs.items():
        found.append(counts.evidence(sizes) * factors[pair, WHOLE])
    weighed = np.multiply(found, table.layout.factors(settings.column_weights))
    return dict(zip(table.layout.terms(), np.fmax(weighed, 0).tolist(), strict=True))


def _of_column(column: Any, settings: Any, sizes: Floats, factors: Factors) -> float:
    if isinstance(column, PartsLikelihood):
        return sum(
            _of_column(part, settings, sizes, {**factors, WHOLE: factors.get(name, 0.0)})
            for name, part in column.parts.items()
        )
    total, classes = 0.0, np.flatnonzero(sizes)
    for contrast in column.contrasts(settings, sizes, [""]):
        for row in classes:
            _, ratios, counts = contrast.of_class(row)  # a density's one ratio is its mean
            total += (ratios @ counts / sizes[row]) if counts.any() else ratios.sum()
    return float(total) / len(classes) * column.shown_weight(settings, sizes, factors)
