"""A model's weights as arithmetic on the caller's own columns, which each export translates.

Every array's last axis is the classes. Factors are multiplied in, and what is the same for every
class may be left out. There are no infinities: a veto adds VETO, so that sums never give NaN.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from fastnb import parameters
from fastnb.display import shown
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.weights.terms import Linear, Lookup, Piecewise, Quadratic, Term, Weights
from fastnb.mixed.columns.encoders import Categories, Derived, Numbers
from fastnb.mixed.columns.parts import CALENDAR, CodeLikelihood, Parts
from fastnb.mixed.columns.poisson import PoissonLikelihood
from fastnb.mixed.frames.values import BOOLEANS, CASE, NUMBERS, STRINGS, TIMES, key_of
from fastnb.mixed.pairs import Cells
from fastnb.mixed.reading import numerals
from fastnb.mixed.reading.form import Form
from fastnb.models.protocol import require_model

LOWEST_TERM = -1e290  # where the model, too, stops a Gaussian cell's score from falling
# A score past INFINITE has met a veto. No sum of terms gets there, and no sum of vetoes overflows.
VETO, INFINITE = 1e300, 1e299


class Sums(NamedTuple):
    """Σ x · weights, where x is 1 or 0 if there is a threshold. The others are added as named."""

    columns: list[int]
    threshold: float | None
    weights: Floats  # these four are (n_columns, n_classes)
    if_positive: Floats
    if_below_one: Floats
    if_missing: Floats | None  # None where no cell may be missing


class Normals(NamedTuple):
    """Σ heights - curvatures · (x - centres)², over the cells that aren't missing.

    A cell's scores stop at LOWEST_TERM. Their largest is taken from each before they are added,
    or a cell that is far from every class would round the other cells away.
    """

    columns: list[int]
    centres: Floats
    curvatures: Floats
    heights: Floats


class Coding(NamedTuple):
    """A column's code: 0 for missing, then from 1 to `n_codes` - 1, of which the last is unseen."""

    n_codes: int
    values: dict[Any, int] | None = None  # each category's code
    cuts: Floats | None = None  # each ends a bin; with neither, a number is cut to a whole one
    part: str = ""  # of a date, such as its month

    def cased(self) -> dict[str, int]:
        """The usual ways to write each category, for an engine that can't fold case."""
        values, ways = self.values or {}, (str.upper, str.title, str.capitalize, str.lower)
        return {way(text): code for way in ways for text, code in values.items()} | values

    def as_floats(self, dtype: Any) -> dict[float, int]:
        """The code of each float that is a category: also of the float32 that prints as one."""
        codes: dict[float, int] = {}
        for value, code in (self.values or {}).items():
            with np.errstate(over="ignore"):
                forms = [float(dtype(value)), float(np.float32(value))]
            forms = [x for x in forms if x == value or (x % 1 > 0 and key_of(x) == key_of(value))]
            if not forms:
                name = dtype.__name__
                refuse(f"the category {value} is too large or fine for {name}. Make it a string.")
            codes |= dict.fromkeys(forms, code)
        return codes


class Table(NamedTuple):
    """`weights[code]`, or for two columns `weights[first code * second.n_codes + second code]`."""

    columns: list[int]
    codings: list[Coding]  # one for each column
    weights: Floats


class Curve(NamedTuple):
    """Interpolated between the knots, level past them, and 0 if missing."""

    columns: list[int]  # just one
    knots: Floats
    weights: Floats

    def slopes(self) -> Floats:
        """From each knot on."""
        rises = np.diff(self.weights, axis=0, append=self.weights[-1:])
        return rises / np.append(np.diff(self.knots), 1)[:, None]


Part = Sums | Normals | Table | Curve


class Formula(NamedTuple):
    names: list[str]  # of every column
    sorts: dict[int, str]  # what each column in use holds
    forms: dict[int, Form]  # and how that is written
    spellings: dict[int, list[str]]  # of its categories
    lenient: list[int]  # the columns of numbers in which a word is a gap
    start: Floats
    parts: list[Part]
    veto: float  # VETO or -VETO, or 0 if no score can be infinite
    model: Weights  # for its classes, prior, temperature and decision

    def answers(self) -> list[Any]:
        """The classes and any fallback, all as text if they are not of one sort."""
        labels = self.model.decision.labels(self.model.classes).tolist()
        labels = [label.decode() if isinstance(label, bytes) else label for label in labels]
        is_mixed = len({type(label) for label in labels if label is not None}) > 1
        return [str(label) for label in labels] if is_mixed else labels

    def leanings(self) -> Floats:
        leanings = self.model.decision.leanings(len(self.start), self.model.temperature)
        return leanings.clip(-INFINITE / 10)

    def blank(self) -> tuple[Array, Floats, Floats]:
        """The classes to compare, their scores if no term tells them apart, and what to add then.

        The model must have a `blank`.
        """
        start, blank = self.model.start, self.model.blank
        assert blank is not None
        classes = np.flatnonzero(np.isfinite(start))
        return classes, start[classes], finite(blank) - finite(start)


def placeholders(form: Form | None) -> list[float]:
    """The numbers that stand for a gap, such as -999."""
    if form is None or form.sort != NUMBERS:
        return []
    found = (numerals.number(word, form.point or ".") for word in form.missing or ())
    return [x for x in found if x is not None and x == x]


def refuse(reason: str) -> NoReturn:
    raise ValueError(f"This model can't be exported: {reason}")


def weights_of(model: Any) -> Weights:
    """Of a model whose answers they settle."""
    if require_model(model)._is_multi_label:
        refuse("it has a model for each label. Export each of them, from for_label.")
    for name in model._overridden("predict", "predict_proba", "fit"):
        refuse(f"{type(model).__name__} has its own {name}.")
    if model._kind == "SequenceNB":
        refuse("only fastnb can find the words of a sequence.")
    weights = model._scorer().weights
    if weights.decision.tree and weights.decision.min_probability:
        refuse("this form can't answer with an ancestor. Unset lineage or min_probability.")
    return weights._replace(decision=weights.decision._replace(tree=None))


def formula_of(
    model: Any, most_weights: int, ignore: Any, obstacle: Callable[[str, Form], str]
) -> Formula:
    """`obstacle` says what a column of this kind and form holds, if the export can't read that.

    A model with more than `most_weights` is refused before any of them is copied.
    """
    weights = weights_of(model)
    if getattr(model, "unseen", None) == "error":
        refuse("unseen='error' needs a way to raise one. Set it to 'ignore' or 'smooth'.")
    layout = weights.layout
    keys = list(layout.kinds if layout else range(weights.terms[0].n_columns))
    names = list(weights.header.names or (f"x{j}" for j in range(len(keys))))
    start, parts = finite(weights.start), list[Part]()
    with (state := model._fitted_state()).lock:  # an update may add categories
        terms = _terms_in_use(weights, state.statistics.likelihood, _positions(ignore, names))
        columns = {j: one for _, read in terms for j, one in read.items() if one is not None}
        forms = {j: form for j in columns if (form := layout.form_of(keys[j]))}
        odd = {
            j: _oddity(layout.kinds[keys[j]], columns[j], forms.get(j), obstacle) for j in columns
        }
        if listed := [f"{shown(names[j])!r} ({what})" for j, what in odd.items() if what]:
            refuse(
                f"this form can't read {', '.join(listed)}. Leave such columns out with ignore=."
            )
        if (size := len(start) * sum(_n_weights(term) for term, _ in terms)) > most_weights:
            refuse(f"it needs {size:,} weights, and this form may have {most_weights:,}.")
        for term, read in terms:
            constant, more = _parts_of(term, read, weights)
            start, parts = start + constant, parts + more
        used = sorted({j for part in parts for j in part.columns})
        sorts = {j: columns[j].sort() if j in columns else NUMBERS for j in used}
        spellings = {j: list(_spelt(columns[j])) for j in used if sorts[j] == STRINGS}
    rest = weights._replace(terms=[], log_prior=finite(weights.log_prior))
    lenient = [j for j in forms if keys[j] in layout.few]
    return Formula(names, sorts, forms, spellings, lenient, start, parts, _veto(weights), rest)


def _positions(ignore: Any, names: list[str]) -> set[int]:
    places: dict[Any, int] = {key: j for j, name in enumerate(names) for key in (j, name)}
    ignore = [ignore] if isinstance(ignore, str) or parameters.is_integer(ignore) else list(ignore)
    if unknown := [key for key in ignore if key not in places]:
        raise ValueError(f"ignore names {unknown}, which the model doesn't have.")
    return {places[key] for key in ignore}


def _oddity(kind: str, column: Any, form: Form | None, obstacle: Callable[[str, Form], str]) -> str:
    if kind == "text":
        return kind
    if kind != "date" and column.sort() == TIMES:
        return "dates or times as categories"
    return obstacle(kind, form) if form else ""


def _terms_in_use(
    weights: Weights, likelihood: Any, ignored: set[int]
) -> list[tuple[Term, dict[int, Any]]]:
    """Each with the positions of its columns and, for a table, their likelihoods."""
    if not (layout := weights.layout):
        if ignored:
            raise ValueError("ignore is for the columns of a MixedNB.")
        return [(t, dict.fromkeys(range(t.n_columns))) for t in weights.terms if t.factor]
    positions, terms = {key: at for at, key in enumerate(layout.kinds)}, []
    for read, term in zip(layout.terms(), weights.terms, strict=True):
        keys = read if isinstance(read, tuple) else [read]
        columns = {positions[key]: likelihood.columns[key] for key in keys}
        if term.factor and layout.unsettled.isdisjoint(keys) and ignored.isdisjoint(columns):
            terms.append((term, columns))
    return terms


def _n_weights(term: Term) -> int:
    """That an export writes for each class."""
    if isinstance(term, Linear):
        return term.n_columns * (1 + (term.reads == "presence")) * (1 + bool(term.veto))
    if isinstance(term, Lookup):
        return term.layout.size
    return 2 * len(term.knots) if isinstance(term, Piecewise) else 3 * term.n_columns


def finite(values: Floats) -> Floats:
    return np.nan_to_num(values, posinf=VETO, neginf=-VETO)


def _veto(weights: Weights) -> float:
    vetoes = [getattr(term, "veto", 0.0) for term in weights.terms]
    if max(vetoes) > 0 and (np.isinf(weights.log_prior) > np.isinf(weights.start)).any():
        refuse("a complement model with alpha=0 must have no prior of 0.")
    return VETO if max(vetoes) > 0 else -VETO if min(vetoes) < 0 else 0.0


def _parts_of(term: Term, read: dict[int, Any], weights: Weights) -> tuple[Any, list[Part]]:
    """What it adds to every row's scores, and the rest."""
    columns, classes, factor = list(read), np.arange(len(weights.classes)), term.factor
    if isinstance(term, Piecewise):
        return 0.0, [Curve(columns, term.knots, factor * term.table)]
    if isinstance(term, Quadratic):
        planes = np.array([term.centres.T, factor * term.curvatures.T, factor * term.heights.T])
        # A class without rows borrows another's, so that it never has a cell's largest score.
        has_rows = np.isfinite(term.intercept)
        planes = planes[:, :, np.where(has_rows, classes, has_rows.argmax())]
        tells = (planes != planes[:, :, :1]).any(axis=(0, 2))
        normals = Normals(np.array(columns)[tells].tolist(), *planes[:, tells])
        return finite(term.intercept), [normals] if tells.any() else []
    if isinstance(term, Lookup):
        return 0.0, _tables(term, read, finite(factor * term.at(np.s_[:], classes)))
    assert isinstance(term, Linear)
    if not isinstance(term.encoder, Derived):
        return factor * term.intercept[: len(classes)], [_sums(term, columns, classes)]
    if term.encoder.derive is not PoissonLikelihood.features:
        refuse("it has a kind of column of your own.")
    # Its features are x, 1 and log x!, of which the last is the same for every class.
    constant = _sums(term, [1], classes).weights
    return constant[0], [_sums(term, [0], classes)._replace(columns=columns, if_missing=-constant)]


def _sums(term: Linear, columns: list[int], classes: Array) -> Sums:
    logs, veto = term.table.at(np.array(columns), classes), float(np.sign(term.veto)) * VETO
    is_finite = np.isfinite(logs)
    weights = np.where(is_finite, logs, 0) + (0 if term.slope is None else term.slope)
    is_presence = term.reads == "presence"
    missing = term.factor * is_finite * np.logaddexp(0, weights) if is_presence else None
    vetoes = veto * (logs == -np.inf), veto * (logs == np.inf)
    return Sums(columns, term.threshold, term.factor * weights, *vetoes, missing)


def _tables(term: Lookup, read: dict[int, Any], rows: Floats) -> list[Part]:
    columns, encoder, n_classes = list(read), term.encoder, rows.shape[1]
    if isinstance(encoder, Cells):
        sizes = [len(firsts) for firsts in encoder.firsts]
        if not all(sizes):
            return []
        cells = rows[1 : 1 + sizes[0] * sizes[1]].reshape(*sizes, n_classes)
        codings = [
            _by_value(column, len(firsts) + 2, firsts, range(len(firsts)))
            if firsts.dtype.hasobject
            else Coding(len(firsts) + 2, None, np.nextafter(firsts[1:], -np.inf))
            for column, firsts in zip(read.values(), encoder.firsts, strict=True)
        ]
        cells = np.pad(cells, ((1, 1), (1, 1), (0, 0)))  # for the missing and the unseen
        return [Table(columns, codings, cells.reshape(-1, n_classes))]
    each = zip(term.layout.zeros.tolist(), term.layout.widths.tolist(), strict=True)
    blocks = [rows[at - 1 : at + n + 1] for at, n in each]
    if isinstance(encoder, Parts):
        named = zip(encoder.encoders.items(), blocks, strict=True)
        return [_table(next(iter(read.items())), one, block, name) for (name, one), block in named]
    return [_table(one, encoder, block) for one, block in zip(read.items(), blocks, strict=True)]


def _table(read: tuple[int, Any], encoder: Any, rows: Floats, part: str = "") -> Table:
    j, column = read
    if part in CALENDAR:
        codes = np.array(encoder.codes_of(list(map(key_of, CALENDAR[part]))), np.intp)
        return Table([j], [Coding(len(codes) + 2, part=part)], rows[[0, *codes + 1, -1]])
    if isinstance(encoder, Categories):
        keys = list(_categories(column).values())
        return Table([j], [_by_value(column, len(rows), keys, encoder.codes_of(keys))], rows)
    cuts = encoder.cuts if isinstance(encoder, Numbers) else None
    return Table([j], [Coding(len(rows), None, cuts)], rows)


def _categories(column: Any) -> Any:
    return column.parts["code"] if isinstance(column, CodeLikelihood) else column


def _by_value(column: Any, n_codes: int, keys: Any, positions: Any) -> Coding:
    """`column` is a likelihood of categories, whose keys have these positions among the codes."""
    codes = {key: 1 + int(at) for key, at in zip(keys, positions, strict=True)}
    return Coding(n_codes, {v: codes[key] for v, key in _spelt(column).items() if key in codes})


def _spelt(column: Any) -> dict[Any, str]:
    """The key of each category as it is shown, once it is folded, and in other usual spellings."""
    column = _categories(column)
    spelt = {value: key for key, value in column.values().items()}
    for written, key in list(spelt.items()) if column.sort() == STRINGS else ():
        ways = [text := key[1:]]
        if key[0] == BOOLEANS[0]:
            ways += [text.lower(), text.upper()]
        elif key[0] == NUMBERS[0] and text.lstrip("-").isdecimal():
            ways += [f"{text}.0", f"{text}.00"]
        elif key[0] == TIMES[0] and column.spellings.folding == CASE:
            ways.append(written.lower())
        spelt |= dict.fromkeys(ways, key)
    return spelt
