"""A model laid out as a textbook would."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from fastnb.display import Grid, Section, amount, as_html, as_text, joined, shown
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.calibration import WHOLE
from fastnb.engine.statistics.learnt import Statistics
from fastnb.models.migrations import restore_fields

PRINTED_LINES = 50
PRINTED_PAIRS = 2  # more are only listed, since a fit may choose dozens

ByLabel = dict[Any, float]


@dataclass(frozen=True, repr=False)
class Tables:
    """`frequency[column][value][label]` is a weight, and `likelihood[...]` is P(value | label).

    A numeric column's likelihood lists its distribution's parameters instead of values, and a text
    column lists its commonest words. A pair's is P(a, b) / (P(a) P(b)). Where a gap is evidence, it
    is the value None. `weight[column]` is how many times a mixed table counts that log likelihood,
    by its calibration and `column_weights`. It prints as aligned tables.
    """

    class_count: ByLabel
    prior: ByLabel
    frequency: dict[Any, dict[Any, ByLabel]]
    likelihood: dict[Any, dict[Any, ByLabel]]
    weight: dict[Any, float] = field(default_factory=dict)

    __setstate__ = restore_fields

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())

    def _sections(self) -> list[Section]:
        labels = [shown(label, 20) for label in self.prior]
        sections = _grid(["Prior", *labels], {"rows": self.class_count, "P(class)": self.prior})
        pairs = [column for column in self.frequency if isinstance(column, tuple)]
        listed = {pair: {0: self.weight[pair]} for pair in pairs if len(pairs) > PRINTED_PAIRS}
        for column, frequency in self.frequency.items():
            if column in listed:
                continue
            title = "lift" if isinstance(column, tuple) else "likelihood"
            if (weight := self.weight.get(column, 1)) != 1:
                title += f" (weight {weight:.4g})"
            sections += _grid([f"{joined(column)}: frequency", *labels], frequency)
            sections += _grid([f"{joined(column)}: {title}", *labels], self.likelihood[column])
        heaviest = dict(sorted(listed.items(), key=lambda item: -item[1][0]))
        return sections + (_grid(["Pair", "Weight"], heaviest) if listed else [])


@dataclass(frozen=True, repr=False)
class CalibrationTable:
    """`factors[term][view]` multiplies that view's scores, and `offsets[label]` is added to them.

    A term is a column or a pair of a table, or else "all". It prints as aligned tables.
    """

    factors: dict[Any, dict[str, float]]
    offsets: ByLabel

    @classmethod
    def of(cls, statistics: Statistics) -> "CalibrationTable | None":
        if (calibration := statistics.calibration) is None:
            return None
        factors: dict[Any, dict[str, float]] = {}
        for name, factor in calibration.factors.items():
            term, view = name if isinstance(name, tuple) else ("all", name)
            factors.setdefault(term, {})[view] = factor
        offsets = calibration.offsets_of(statistics.classes).tolist()
        return cls(factors, dict(zip(statistics.classes.tolist(), offsets, strict=True)))

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())

    def _sections(self) -> list[Section]:
        alike: dict[Any, dict[Any, ByLabel]] = {}  # terms of one kind have the same first view
        for term, factors in self.factors.items():
            alike.setdefault((isinstance(term, tuple), next(iter(factors))), {})[term] = factors
        sections = []
        for (is_pair, _), terms in alike.items():
            views = list(dict.fromkeys(chain(*sorted(terms.values(), key=len, reverse=True))))
            lines = {term: {view: each.get(view) for view in views} for term, each in terms.items()}
            names = ["Factor" if view == WHOLE else shown(view) for view in views]
            heading = ["Pair" if is_pair else "Term" if WHOLE in views else "Factors of", *names]
            sections += _grid(heading, lines, lambda f: "" if f is None else f"{f:z.3f}")
        offsets = {label: {0: offset} for label, offset in self.offsets.items()}
        return sections + _grid(["Class", "Offset"], offsets, "{:+z.3f}".format)


def value_name(value: Any) -> Any:
    return "(missing)" if value is None else value


def _grid(heading: list[str], lines: dict[Any, Any], written: Any = amount) -> list[Section]:
    rows = [
        [f"  {joined(value_name(name))}", *map(written, values.values())]
        for name, values in list(lines.items())[:PRINTED_LINES]
    ]
    if len(lines) > len(rows):
        rows.append([f"  ... and {len(lines) - len(rows):,} more", *[""] * len(heading[1:])])
    return [Grid([heading, *rows])]


def of_model(model: Any) -> str:
    """As HTML: its parameters and, once it is fitted, its classes and columns."""
    sections: list[Section] = [shown(repr(model), 1000)]
    if hasattr(model, "classes_"):
        sizes = zip(model.classes_.tolist(), model.class_count_.tolist(), strict=True)
        sections += _grid(["Class", "Rows"], {label: {0: size} for label, size in sizes})
        if kinds := list(getattr(model, "columns_", {}).items()):
            rows = [[shown(key), kind] for key, kind in kinds[:PRINTED_LINES]]
            rows += [[f"... and {len(kinds) - len(rows):,} more", ""]] * (len(kinds) > len(rows))
            sections.append(Grid([["Column", "Kind"], *rows]))
    return as_html(sections)


def make_tables(model: Any, columns: dict[Any, Any], weight: dict[Any, float]) -> Tables:
    """Each column has {value: its weight in each class} and {value: its likelihood in each}."""

    def by_label(values: Floats) -> ByLabel:
        return dict(zip(model.classes_.tolist(), values.tolist(), strict=True))

    frequency, likelihood = {}, {}
    for column, (counts, probabilities) in columns.items():
        frequency[column] = {name: by_label(values) for name, values in counts.items()}
        likelihood[column] = {name: by_label(values) for name, values in probabilities.items()}
    sizes, prior = by_label(model.class_count_), by_label(model._class_prior())
    return Tables(sizes, prior, frequency, likelihood, weight)
