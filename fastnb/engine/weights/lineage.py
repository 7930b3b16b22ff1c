"""Labels that are paths in a tree, such as Bacteria;Bacillota;Bacilli."""

from typing import NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices

DEEPEST = 64


def ancestors_of(label: str, separator: str) -> list[str]:
    """From the root to the label itself, as it spells them. A blank at its end is no rank."""
    parts = label.split(separator)
    while len(parts) > 1 and not parts[-1].strip():
        parts.pop()
    if len(parts) > DEEPEST:
        raise ValueError(f"The label {label[:80]!r} has over {DEEPEST} ranks.")
    return [*(separator.join(parts[:depth]) for depth in range(1, len(parts))), label]


class Tree(NamedTuple):
    nodes: list[str]  # the classes, and then their other ancestors
    paths: Codes  # (n_classes, depth): each class's nodes from the root, and then -1

    @classmethod
    def of(cls, classes: Array, separator: str) -> "Tree":
        numbers = {label: at for at, label in enumerate(classes.tolist())}
        lineages = [ancestors_of(label, separator) for label in numbers]
        paths = np.full((len(lineages), max(map(len, lineages))), -1, np.int32)
        for path, lineage in zip(paths, lineages, strict=True):
            path[: len(lineage)] = [numbers.setdefault(node, len(numbers)) for node in lineage]
        return cls(list(numbers), paths)

    def masses(self, probabilities: Floats, chosen: Indices) -> Floats:
        """Rows by depths: the probability under each ancestor of the chosen class, or else 0."""
        each = ((nodes == nodes[chosen, None]) & (nodes >= 0) for nodes in self.paths.T)
        return np.column_stack([probabilities.sum(axis=1, where=is_under) for is_under in each])

    def deepest(self, probabilities: Floats, chosen: Indices, least: float) -> Indices:
        """The node that holds so much probability, or -1. The kernel is tested against this."""
        is_sure = (self.masses(probabilities, chosen) >= least) & (self.paths[chosen] >= 0)
        depths = is_sure.sum(axis=1)
        return np.where(depths > 0, self.paths[chosen, depths - 1], -1)
