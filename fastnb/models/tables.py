"""A model laid out as a textbook would."""

from dataclasses import dataclass
from typing import Any

from fastnb.display import aligned, amount, shown
from fastnb.engine.runtime.arrays import Array, Floats

PRINTED_LINES = 50

ByLabel = dict[Any, float]


@dataclass(frozen=True, repr=False)
class Tables:
    """`frequency[column][value][label]` is a weight, and `likelihood[...]` is P(value | label).

    A numeric column's likelihood lists its distribution's parameters instead of values, and a text
    column lists its commonest words. It prints as aligned tables.
    """

    class_count: ByLabel
    prior: ByLabel
    frequency: dict[Any, dict[Any, ByLabel]]
    likelihood: dict[Any, dict[Any, ByLabel]]

    def __repr__(self) -> str:
        labels = [shown(label, 20) for label in self.prior]
        sections = [_grid(["Prior", *labels], {"rows": self.class_count, "P(class)": self.prior})]
        for column, frequency in self.frequency.items():
            sections.append(_grid([f"{shown(column)}: frequency", *labels], frequency))
            sections.append(
                _grid([f"{shown(column)}: likelihood", *labels], self.likelihood[column])
            )
        return "\n\n".join(sections)


def _grid(heading: list[str], lines: dict[Any, ByLabel]) -> str:
    rows = [
        [f"  {shown(name)}", *(amount(value) for value in values.values())]
        for name, values in list(lines.items())[:PRINTED_LINES]
    ]
    more = f"\n  ... and {len(lines) - len(rows):,} more" if len(lines) > len(rows) else ""
    return aligned([heading, *rows]) + more


def make_tables(
    classes: Array,
    class_weights: Floats,
    prior: Floats,
    columns: dict[Any, tuple[dict[Any, Floats], dict[Any, Floats]]],
) -> Tables:
    def by_label(values: Floats) -> ByLabel:
        return dict(zip(classes.tolist(), values.tolist(), strict=True))

    frequency, likelihood = (
        {
            column: {name: by_label(values) for name, values in lines[side].items()}
            for column, lines in columns.items()
        }
        for side in (0, 1)
    )
    return Tables(by_label(class_weights), by_label(prior), frequency, likelihood)
