"""A model's weights as arithmetic on the caller's own columns, which each export translates.

Every array's last axis is the classes. Factors are multiplied in, and what is the same for every
class may be left out. There are no infinities: a veto adds VETO, so that sums never give NaN.
"""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.weights.decision import Decision
from fastnb.engine.weights.terms import Linear, Lookup, Piecewise, Quadratic, Term, Weights
from fastnb.mixed.columns.dates import Dates
from fastnb.mixed.columns.encoders import Categories, Derived, Numbers
from fastnb.mixed.columns.poisson import PoissonLikelihood
from fastnb.mixed.frames.values import BOOLEANS, NUMBERS, STRINGS, TIMES
from fastnb.mixed.pairs.counts import Cells
from fastnb.models import internals
from fastnb.models.multi_label.model import MultiLabel
from fastnb.text.encoder import TextEncoder

VETO, INFINITE = 1e200, 1e199  # a score past the second has met a veto


class Sums(NamedTuple):
    """Σ x · weights, where x is 1 or 0 if there is a threshold. The others are added as named."""

    columns: list[int]
    threshold: float | None
    weights: Floats  # these four are (n_columns, n_classes)
    if_positive: Floats
    if_below_one: Floats
    if_missing: Floats | None  # None where no cell may be missing


class Normals(NamedTuple):
    """Σ heights - curvatures · (x - centres)², over the cells that aren't missing."""

    columns: list[int]
    centres: Floats
    curvatures: Floats
    heights: Floats


class Coding(NamedTuple):
    """A column's code: 0 for missing, then from 1 to `n_codes` - 1, of which the last is unseen."""

    column: int
    n_codes: int
    values: dict[Any, int] | None = None  # each category's code
    cuts: Floats | None = None  # a number's bins; with neither, it is cut to a whole number
    cut_is_above: bool = False  # whether a number equal to a cut falls to its right


class Table(NamedTuple):
    """`weights[code]`, or for two columns `weights[first code * second.n_codes + second code]`."""

    codings: list[Coding]
    weights: Floats


class Curve(NamedTuple):
    """Interpolated between the knots, level past them, and 0 if missing."""

    column: int
    knots: Floats
    weights: Floats


Part = Sums | Normals | Table | Curve


class Formula(NamedTuple):
    names: list[str]  # of every column
    sorts: dict[int, str]  # what each column in use holds
    start: Floats
    parts: list[Part]
    log_prior: Floats  # which decides between classes whose scores are equally infinite
    veto: float  # VETO or -VETO, or 0 if no score can be infinite
    temperature: float
    classes: Array
    decision: Decision

    def answers(self) -> list[Any]:
        """The classes and any fallback, all as text if they are not of one sort."""
        labels = self.decision.labels(self.classes).tolist()
        labels = [own.decode() if isinstance(own, bytes) else own for own in labels]
        is_mixed = len({type(label) for label in labels if label is not None}) > 1
        return [str(label) for label in labels] if is_mixed else labels

    def leanings(self) -> Floats:
        return self.decision.leanings(len(self.classes), self.temperature).clip(-INFINITE / 10)


def refuse(reason: str) -> NoReturn:
    raise ValueError(f"This model can't be exported: {reason}")


def formula_of(model: Any) -> Formula:
    if isinstance(model, MultiLabel):
        refuse("it has a model for each label. Export each of them, from for_label.")
    internals.kind_of(model)
    for name in internals.overridden(model, "predict", "predict_proba", "fit")[:1]:
        refuse(f"{type(model).__name__} has its own {name}.")
    weights = internals.weights_of(model)
    if getattr(model, "unseen", None) == "error":
        refuse("unseen='error' needs a way to raise one. Set it to 'ignore' or 'smooth'.")
    keys = list(weights.layout.kinds) if weights.layout else []
    n_columns = len(keys) or weights.terms[0].n_columns
    reads = weights.layout.terms() if keys else [None]
    columns: dict[Any, Any] = internals.column_values(model) if keys else {}
    start, parts = finite(weights.start), list[Part]()
    for key, term in zip(reads, weights.terms, strict=True):
        if term.factor and not (keys and key in weights.layout.unsettled):
            own = key if isinstance(key, tuple) else [key]
            places = [keys.index(k) for k in own] if keys else list(range(n_columns))
            base, more = _parts_of(term, places, [columns.get(k) for k in own], weights)
            start, parts = start + base, parts + more
    sorts = internals.column_sorts(model) if keys else {}
    used = sorted({column for part in parts for column in columns_of(part)})
    return Formula(
        list(weights.header.names or (f"x{j}" for j in range(n_columns))),
        {j: (keys and sorts[keys[j]]) or NUMBERS for j in used},
        start,
        parts,
        finite(weights.log_prior),
        _veto(weights),
        weights.temperature,
        weights.classes,
        weights.decision,
    )


def columns_of(part: Part) -> list[int]:
    if isinstance(part, Table):
        return [coding.column for coding in part.codings]
    return [part.column] if isinstance(part, Curve) else part.columns


def finite(values: Floats) -> Floats:
    return np.nan_to_num(values, posinf=VETO, neginf=-VETO)


def _veto(weights: Weights) -> float:
    vetoes = [getattr(term, "veto", 0.0) for term in weights.terms]
    if max(vetoes) > 0 and (np.isinf(weights.log_prior) > np.isinf(weights.start)).any():
        refuse("a complement model with alpha=0 must have no prior of 0.")
    return VETO if max(vetoes) > 0 else -VETO if min(vetoes) < 0 else 0.0


def _parts_of(
    term: Term, columns: list[int], values: list[Any], weights: Weights
) -> tuple[Any, list[Part]]:
    """What it adds to every row's scores, and the rest."""
    classes, factor = np.arange(len(weights.classes)), term.factor
    if isinstance(term, Piecewise):
        return 0.0, [Curve(columns[0], term.knots, factor * term.table)]
    if isinstance(term, Quadratic):
        planes = np.array([term.centres.T, factor * term.curvatures.T, factor * term.heights.T])
        # A column that never varied would add the same huge number to every class.
        possible = planes[:, :, np.isfinite(term.intercept)]
        tells = (possible != possible[:, :, :1]).any(axis=(0, 2))
        normals = Normals(np.array(columns)[tells].tolist(), *planes[:, tells])
        return finite(term.intercept), [normals] if tells.any() else []
    if isinstance(term, Lookup):
        return 0.0, _tables(term, columns, values, finite(factor * term.at(np.s_[:], classes)))
    if isinstance(term.encoder, TextEncoder) and weights.layout:
        refuse("it has a column of text. Give that a weight of 0, or ignore it.")
    if isinstance(term.encoder, Dates):
        refuse("it has a column of dates. Give that a weight of 0, or ignore it.")
    if not isinstance(term.encoder, Derived):
        return factor * term.intercept[: len(classes)], [_sums(term, columns, classes)]
    if term.encoder.derive is not PoissonLikelihood.features:
        refuse("it has a kind of column of your own.")
    sums = _sums(term, [0, 1], classes)  # of x and of 1; the third, log x!, is the same for all
    first = (own[:1] for own in sums[2:5])
    return sums.weights[1], [Sums(columns, None, *first, -sums.weights[1:])]  # type: ignore[call-arg]


def _sums(term: Linear, columns: list[int], classes: Array) -> Sums:
    logs, veto = term.table.at(np.array(columns), classes), float(np.sign(term.veto)) * VETO
    is_finite = np.isfinite(logs)
    weights = np.where(is_finite, logs, 0) + (0 if term.slope is None else term.slope)
    missing = is_finite * np.logaddexp(0, weights) if term.reads == "presence" else None
    vetoes = veto * (logs == -np.inf), veto * (logs == np.inf)
    return Sums(columns, term.threshold, term.factor * weights, *vetoes, missing)


def _tables(term: Lookup, columns: list[int], values: list[Any], rows: Floats) -> list[Part]:
    encoder, n_classes = term.encoder, rows.shape[1]
    if isinstance(encoder, Cells):
        sizes = [len(firsts) for firsts in encoder.firsts]
        if not all(sizes):
            return []
        cells = rows[1 : 1 + sizes[0] * sizes[1]].reshape(*sizes, n_classes)
        codings = [
            _by_value(column, len(firsts) + 2, own, {key: 1 + at for at, key in enumerate(firsts)})
            if firsts.dtype.hasobject
            else Coding(column, len(firsts) + 2, None, firsts[1:], True)
            for column, firsts, own in zip(columns, encoder.firsts, values, strict=True)
        ]
        return [Table(codings, np.pad(cells, ((1, 1), (1, 1), (0, 0))).reshape(-1, n_classes))]
    if isinstance(encoder, Categories):
        keys = list(values[0][1])
        codes = dict(zip(keys, (1 + int(code) for code in encoder.codes_of(keys)), strict=True))
        return [Table([_by_value(columns[0], len(rows), values[0], codes)], rows)]
    cuts = encoder.cuts if isinstance(encoder, Numbers) else None
    each = zip(columns, term.layout.zeros.tolist(), term.layout.widths.tolist(), strict=True)
    return [Table([Coding(j, n + 2, None, cuts)], rows[at - 1 : at + n + 1]) for j, at, n in each]


def _by_value(column: int, n_codes: int, known: Any, codes: dict[str, int]) -> Coding:
    """`known` is the column's sort, and each key's value."""
    sort, values = known
    if sort == TIMES:
        refuse("it has a column of dates or times as categories. Make them strings.")
    spelt = {values[key]: code for key, code in codes.items()}
    for key, code in codes.items() if sort == STRINGS else ():  # the usual ways to write it
        text = key[1:]
        if key[0] == BOOLEANS[0]:
            spelt |= dict.fromkeys([text, text.lower(), text.upper()], code)
        elif key[0] == NUMBERS[0] and text.lstrip("-").isdecimal():
            spelt |= dict.fromkeys([text, f"{text}.0"], code)
    return Coding(column, n_codes, spelt)
