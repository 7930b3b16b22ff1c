"""A model's weights in its file, where processes share their pages and derive nothing.

Whatever a kernel takes as an index or a size is checked here. A checksum guards the rest.
"""

import hashlib
import sys
from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np

from fastnb.engine.distributions.encoders import Cells
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.matches import Matches, MatchTable
from fastnb.engine.weights.tables import DenseWeights, SparseWeights, WeightTable
from fastnb.engine.weights.terms import Linear, Lookup, Piecewise, Quadratic, Term
from fastnb.mixed.layout import Layout
from fastnb.models import archive
from fastnb.models.mapped_encoders import (
    column_encoder,
    pair_encoder,
    put_arrays,
    text_encoder,
    write_encoder,
)
from fastnb.models.state import State
from fastnb.sequences.likelihood import term_of
from fastnb.text.encoder import TextSettings
from fastnb.text.options import warn_of_stemmers

KINDS = ("MultinomialNB", "ComplementNB", "BernoulliNB", "TextNB", "MixedNB", "SequenceNB")
BLOCK = 1 << 13  # bytes that are summed for the checksum


class UnreadStatistics(Statistics):
    """The counts stay in the file until something asks for them, and are then a private copy."""

    def __init__(self, record: Record, n_columns: int, read: Callable[[], Statistics]) -> None:
        vars(self).update(vars(Statistics.read_classes(record, n_columns)))
        del self.likelihood
        self._n_columns, self._read = n_columns, read
        self.saved_layout: Layout | None = None

    @cached_property
    def likelihood(self) -> Any:
        return self._read().likelihood

    @property
    def n_columns(self) -> int:
        return self._n_columns

    @property
    def layout(self) -> Any:
        return self.likelihood.layout if "likelihood" in vars(self) else self.saved_layout


def is_mapped(record: Record) -> bool:
    """Whether `load` is to look for weights. Earlier releases saved none for a table."""
    kind = record.values.get("model")
    return kind in KINDS and not (kind == "MixedNB" and record.section("weights").is_empty())


def write_weights(scorer: Scorer, record: Record) -> None:
    terms, layout, section = scorer.weights.terms, scorer.weights.layout, record.section("weights")
    for number, term in enumerate(terms):
        _write_term(term, section.section(str(number)) if layout else section)
    if layout:
        are_full = [getattr(term.encoder, "was_full", False) for term in terms]
        put_arrays(section, was_full=are_full, few=[key in layout.few for key in layout.kinds])
    section.put(byte_order=sys.byteorder, checksum=_checksum(record))


def _write_term(term: Term, record: Record) -> None:
    match term:
        case Matches(table):
            return table.write(record.section("matches"))
        case Linear(DenseWeights(dense), intercept, slope):
            put_arrays(record, dense=dense, intercept=intercept, slope=slope)
        case Linear(lists, intercept, slope):
            put_arrays(record.section("lists"), **lists._asdict())
            put_arrays(record, intercept=intercept, slope=slope)
        case Lookup(dense, layout, intercept):
            put_arrays(record, dense=dense, widths=layout.widths, intercept=intercept)
        case Quadratic(intercept=intercept):
            put_arrays(record, normal=term[:3], intercept=intercept)
        case Piecewise(knots, heights):
            put_arrays(record, knots=knots, heights=heights)
    put_arrays(record, factor=[float(term.factor)])
    record.put(veto=int(np.sign(getattr(term, "veto", 0))))
    write_encoder(term.encoder, record)


def adopt_weights(model: Any, record: Record, contents: Any) -> None:
    if (section := record.section("weights")).is_empty():
        raise ValueError("The file has no weights to map. Save the model with mmap=True.")
    byte_order = section.value("byte_order", str)
    section.require(byte_order == sys.byteorder, "byte_order", "is another machine's")
    if section.value("checksum", str) != _checksum(record):
        raise archive.ModelFileError(
            "The model file is altered or damaged: its weights fail their checksum."
        )

    def read() -> Statistics:
        archive.check_whole(contents)
        return Statistics.read(record.section("statistics"), model._likelihood_type)

    n_classes = len(record.floats("statistics/class_weights", None))
    block, layout = record.section("statistics/block"), None
    if model._reads == "table":
        layout = Layout.read(block)
        are_few = section.array("few", "b", n_columns := len(layout.kinds))
        layout = layout._replace(few=frozenset(compress(layout.kinds, are_few)))
    elif model._reads == "matrix":
        n_columns = _table(section, n_classes).n_columns
    else:
        n_columns = 1 if model._kind == "TextNB" else block.value("table/n_columns", int)
    statistics = UnreadStatistics(record.section("statistics"), n_columns, read)
    settings, statistics.saved_layout = model._settings(n_columns).likelihood, layout
    if layout:
        terms = _table_terms(section, block, layout, settings, n_classes)
    elif model._kind == "SequenceNB":
        table = MatchTable.read(section.section("matches"), 4**settings.k, n_classes)
        calibration = statistics.calibration
        terms = [term_of(table, settings, calibration.factors if calibration else {})]
    else:
        terms = [_term(section, n_classes)]
        if model._kind == "TextNB":
            terms = [_of_text(terms[0], section, block, settings)]
        elif model._kind == "BernoulliNB":
            terms = [_of_presence(terms[0], section, block, settings.threshold)]
    _adopt(model, statistics, terms)


def set_rule(model: Any, changes: dict[str, Any]) -> None:
    """Set parameters that leave the terms alone, such as costs. Mapped ones stay mapped."""
    scorer = (state := model._state) and state.scorer
    model.set_params(**changes)
    if scorer and isinstance(state.statistics, UnreadStatistics):
        _adopt(model, state.statistics, scorer.weights.terms)


def _adopt(model: Any, statistics: Statistics, terms: list[Term]) -> None:
    settings = model._settings(statistics.n_columns)
    model._state = state = State(statistics, settings)
    state.excused.update(settings.named_labels())
    state.check_classes(settings)
    state.scorer = settings.scorer(statistics, terms)


def _table_terms(
    weights: Record, counts: Record, layout: Layout, settings: Any, n_classes: int
) -> list[Term]:
    terms, places = [], {key: str(place) for place, key in enumerate(layout.kinds)}
    are_full = weights.array("was_full", "b", len(keys := layout.terms()))
    for number, key in enumerate(keys):
        term = _term(record := weights.section(str(number)), n_classes)
        if isinstance(key, tuple):
            term = term._replace(encoder=pair_encoder(record))
        elif (kind := layout.kinds[key]) == "text":
            given = settings.of(key, layout.kinds)
            term = _of_text(term, record, counts.section(places[key]), given)
        else:
            term = term._replace(encoder=column_encoder(record, kind))
        term.encoder.was_full = are_full[number]
        terms.append(term)
    return terms


def _of_text(term: Any, weights: Record, counts: Record, settings: TextSettings) -> Any:
    weights.require(isinstance(term, Linear), "dense", "is not of text")
    warn_of_stemmers(next(iter(counts.strings("stemmer") or ()), None), settings.stemmer)
    reads = "words" if settings.is_bernoulli else "counts"
    return term._replace(encoder=text_encoder(weights, settings, term.n_columns), reads=reads)


def _of_presence(term: Any, weights: Record, counts: Record, threshold: float | None) -> Any:
    was_full: Any = counts.value("table/n_columns", int) == term.n_columns
    if weights.has_array("was_full"):
        was_full = weights.array("was_full", "b", term.n_columns)
    return term._replace(reads="presence", threshold=threshold, encoder=Cells(was_full))


def _term(record: Record, n_classes: int) -> Any:
    """Without its encoder."""
    factor = float(record.floats("factor", 1)[0]) if record.has_array("factor") else 1.0
    if record.has_array("knots"):
        knots = record.floats("knots", None, signed=True)
        heights = record.view("heights", np.float64, len(knots), n_classes)
        return Piecewise(knots, heights, factor=factor)
    veto = record.value("veto", int) * np.inf if record.value("veto", int) else 0.0
    intercept = record.array("intercept", "f", n_classes * (2 if veto else 1)).astype(np.float64)
    if record.has_array("normal"):
        centres, curvatures, heights = record.view("normal", np.float64, 3, n_classes, 1)
        return Quadratic(centres, curvatures, heights, intercept, factor=factor)
    # A class without rows starts with -inf vetoes, so that it never has any.
    is_right = np.isfinite(intercept[:n_classes]).all() and (intercept < np.inf).all()
    record.require(is_right, "intercept", "is not finite")
    table: Any = _table(record, n_classes)
    if record.has_array("widths"):
        record.require(len(widths := record.indices("widths", 1 << 30, None)), "widths", "are none")
        fits = (codes := CodeLayout(widths)).size <= min(table.n_columns, 1 << 30)
        record.require(fits and record.has_array("dense"), "widths", "don't fit")
        return Lookup(table.table, codes, intercept, veto, factor=factor)
    slope = record.floats("slope", n_classes, signed=True) if record.has_array("slope") else None
    return Linear(table, intercept, slope, veto, factor=factor)


def _table(record: Record, n_classes: int) -> WeightTable:
    has_vetoes = bool(record.value("veto", int))
    if record.has_array("dense"):
        dense = record.view("dense", np.float64, None, None)
        n_columns, lanes = dense.shape
        has_room = n_columns and lanes >= max(1, n_classes * (1 + has_vetoes))
        record.require(has_room and (lanes == 2 or lanes % 4 == 0), "dense", "doesn't fit")
        return DenseWeights(dense, n_classes, has_vetoes)
    lists = record.section("lists")
    heads, values = lists.view("heads", np.int64, None, 2), lists.view("values", np.float64, None)
    classes = lists.view("classes", np.int32, len(values))
    starts, sizes = heads[:, 0], heads.view(np.uint32)[:, 2].astype(np.int64)
    fits = len(heads) and starts.min() >= 0 and (starts <= len(values) - sizes).all()
    lists.require(fits and sizes.max() <= n_classes, "heads", "are out of range")
    lists.require(classes.view(np.uint32).max(initial=0) < n_classes, "classes", "are out of range")
    shared = lists.view("shared", np.float64, len(heads))
    slope = lists.floats("slope", n_classes, signed=True)
    table = SparseWeights(heads, classes, values, shared, slope)
    if lists.has_array("scale"):
        table = table._replace(scale=lists.floats("scale", n_classes, signed=True))
    if lists.has_array("never_vetoed"):
        table = table._replace(never_vetoed=lists.indices("never_vetoed", n_classes, None))
    return table


def _checksum(record: Record) -> str:
    """SHA-256 of the blocks' sums, which are made at the speed of memory."""
    digest = hashlib.sha256()
    for name, array in sorted(record.arrays.items()):
        if name.startswith(archive.MAPPED):
            data = array.reshape(-1).view(np.uint8)
            words = data[: len(data) // BLOCK * BLOCK].view(np.uint64).reshape(-1, BLOCK // 8)
            digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
            digest.update(words.sum(axis=1).tobytes() + data[words.nbytes :].tobytes())
    return digest.hexdigest()
