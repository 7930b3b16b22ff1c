"""Labels that are paths in a tree, such as Bacteria;Bacillota;Bacilli."""

from typing import NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes

DEEPEST = 64


def ancestors_of(label: str, separator: str) -> list[str]:
    """From the root to the label itself, as it spells them. A blank at its end is no rank."""
    parts = label.split(separator)
    while len(parts) > 1 and not parts[-1].strip():
        parts.pop()
    if len(parts) > DEEPEST:
        raise ValueError(f"The label {label[:80]!r} has over {DEEPEST} ranks.")
    return [separator.join(parts[: depth + 1]) for depth in range(len(parts))]


class Tree(NamedTuple):
    nodes: list[str]  # the classes, and then their other ancestors
    paths: Codes  # (n_classes, depth): each class's nodes from the root, and then -1

    @classmethod
    def of(cls, classes: Array, separator: str) -> "Tree":
        nodes = classes.tolist()
        lineages = [ancestors_of(label, separator) for label in nodes]
        numbers = {lineage[-1]: at for at, lineage in enumerate(lineages)}
        paths = np.full((len(lineages), max(map(len, lineages))), -1, np.int32)
        for at, lineage in enumerate(lineages):
            for name in lineage:
                if numbers.setdefault(name, len(nodes)) == len(nodes):
                    nodes.append(name)
            paths[at, : len(lineage)] = [*(numbers[name] for name in lineage[:-1]), at]
        return cls(nodes, paths)
