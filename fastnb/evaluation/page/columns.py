"""What each column is worth, and how the classes go with its values."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastnb.display import abridged
from fastnb.engine.inputs.matrices import is_sparse
from fastnb.engine.runtime.arrays import Array
from fastnb.evaluation.folds.refitting import among, take
from fastnb.evaluation.report import Origin, Report
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.frame import as_frame
from fastnb.mixed.frames.values import NUMBERS

MOST_FITS, MOST_JUDGED, MOST_EXPLAINED = 5, 100_000, 4_000  # the last two are rows
MOST_VALUES, N_BINS = 8, 6
MISSING, OTHERS = "(missing)", "(all others)"


class Findings(NamedTuple):
    model: Any  # a fitted one, which says how the columns are read
    X: Any
    importance: dict[Any, float]
    words: dict[Any, Counter[str]]  # by label: the evidence that each gave for right answers


def findings_of(report: Report, origin: Origin) -> Findings:
    """Each row is judged by a model that is as ignorant of it as the report's was."""
    classes, codes, weights = origin.labels
    weights = np.ones(len(codes)) if weights is None else weights
    lost: dict[Any, float] = defaultdict(float)
    words: dict[Any, Counter[str]] = defaultdict(Counter)
    judged = np.empty(0, np.intp)
    for model, rows in _trials(report, origin):
        is_known = np.isin(classes, model.classes_)[codes[rows]]
        rows = np.random.default_rng(0).permutation(rows[is_known & (weights[rows] > 0)])
        if not len(rows := rows[:MOST_JUDGED]):
            continue
        X, y = take(origin.X, rows), classes[codes[rows]]
        for column, loss in model.importance(X, y, weights[rows]).items():
            lost[column] += loss * weights[rows].sum()
        if "text" in kinds_of(model).values():
            some = rows[: max(0, MOST_EXPLAINED - len(judged))]
            _add_words(words, model, origin, some)
        if len(judged := np.append(judged, rows)) >= MOST_JUDGED:
            break
    kinds, total = kinds_of(model), weights[judged].sum()
    keys = sorted((key for key in lost if kinds[key] != "ignore"), key=lambda key: -lost[key])
    return Findings(model, origin.X, {key: lost[key] / total for key in keys}, words)


def _trials(report: Report, origin: Origin) -> Iterator[tuple[Any, Array]]:
    """Fitted models, each with the rows that it may judge. Many folds share a few fits."""
    if origin.folds is None:
        yield origin.model, np.arange(report.n)
        return
    (classes, codes, weights), is_timed = origin.labels, report.n < len(origin.folds)
    if is_timed:  # the first period stays a part of its own, and is only trained on
        model, parts = origin.model, np.ceil(origin.folds * MOST_FITS / origin.folds.max())
    else:
        model, parts = origin.model._settled(origin.X), origin.folds % MOST_FITS
    for part in np.unique(parts[report.rows])[::-1]:
        others = np.flatnonzero(parts < part if is_timed else parts != part)
        fresh = model._clone(**among(model, classes, np.unique(codes[others])))
        given = take(origin.X, others), classes[codes[others]]
        fresh.fit(*given, None if weights is None else weights[others])
        yield fresh, np.flatnonzero(parts == part)


def _add_words(words: dict[Any, Counter[str]], model: Any, origin: Origin, rows: Array) -> None:
    classes, codes, weights = origin.labels
    explanations = model.explain(take(origin.X, rows), 5) if len(rows) else []
    for row, why in zip(rows, explanations, strict=True):
        for feature, value in why.contributions if why.label == classes[codes[row]] else ():
            if value > 0 and feature not in why.cells:
                words[why.label][feature] += value * (1 if weights is None else weights[row])


def kinds_of(model: Any) -> dict[Any, str]:
    if model._reads == "matrix":
        names = getattr(model, "feature_names_in_", range(model.n_features_in_))
        return dict.fromkeys(names, NUMBERS)
    return model.columns_ if model._reads == "table" else {"text": "text"}


def column_of(model: Any, X: Any, key: Any) -> Column:
    """As the caller wrote it."""
    if model._reads == "text":
        documents = model._read(X)
        return Column(documents.cells(np.arange(documents.n_rows)))
    if is_sparse(X):
        return Column(X.tocsr()[:, [list(kinds_of(model)).index(key)]].toarray().ravel())
    kinds = kinds_of(model)
    frame = model._read(X, model._scorer()) if model._reads == "table" else as_frame(X, kinds)
    return frame.column(frame.positions(list(kinds), [key])[key])


def groups_of(model: Any, X: Any, key: Any) -> tuple[Array, list[str], int]:
    """Each row's place among a few groups of values, their names, and how many have no order."""
    column, kind = column_of(model, X, key), kinds_of(model)[key]
    if model._reads == "table":
        column = model._scorer().weights.layout.read_column(key, column)
    is_missing = column.missing()
    if are_categories := kind == "categorical" or column.sort != NUMBERS:
        places, names = _categories(column, is_missing)
    else:
        places, names = _ranges(column.numbers().astype(np.float64), is_missing, kind == "date")
    places = np.where(is_missing, len(names), places)
    return places, [*names, MISSING], (len(names) - 1) * are_categories


def _categories(column: Column, is_missing: Array) -> tuple[Array, list[str]]:
    """The commonest, each under its commonest spelling."""
    codes, values = column.categories
    keys = np.unique(np.array(column.keys, object), return_inverse=True)[1][codes]
    sizes = np.bincount(keys[~is_missing], minlength=keys.max() + 1)
    kept = np.argsort(-sizes, kind="stable")[: min(MOST_VALUES, np.count_nonzero(sizes))]
    places = np.full(len(sizes), len(kept))
    places[kept] = np.arange(len(kept))
    names = [abridged(values[np.bincount(codes[keys == key]).argmax()]) for key in kept]
    return places[keys], [*names, OTHERS]


def _ranges(numbers: Array, is_missing: Array, are_dates: bool) -> tuple[Array, list[str]]:
    """In order, and of about equal size."""
    known = numbers[~is_missing]
    tops = distinct = np.unique(known)
    if len(distinct) > MOST_VALUES:
        tops = np.unique(np.quantile(known, np.arange(1, N_BINS + 1) / N_BINS, method="lower"))
    bottoms = np.append(distinct[:1], distinct[distinct.searchsorted(tops[:-1]) + 1])

    ends = np.union1d(bottoms, tops)
    for digits in range(4, 18):  # as few as tell the ranges apart
        names = {end: _day(end) if are_dates else _number(end, digits) for end in ends}
        if len({names[top] for top in tops}) == len(tops):
            break
    pairs = (dict.fromkeys([names[a], names[b]]) for a, b in zip(bottoms, tops, strict=True))
    return tops.searchsorted(numbers), list(map(" to ".join, pairs))


def _day(seconds: float) -> str:
    return str(np.datetime64(int(seconds), "s").astype("datetime64[D]"))


def _number(value: float, digits: int) -> str:
    """A year gets no comma."""
    return f"{value:,.0f}" if 10**digits - 1 < abs(value) < 1e15 else f"{value:.{digits}g}"
