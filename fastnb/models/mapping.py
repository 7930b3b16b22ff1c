"""A model's weights in its file, where processes share their pages and derive nothing.

Whatever a kernel takes as an index or a size is checked here. A checksum guards the rest.
"""

import hashlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from fastnb.engine.distributions.encoders import Cells
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.matches import Matches, MatchTable
from fastnb.engine.weights.tables import DenseWeights, SparseWeights, WeightTable
from fastnb.engine.weights.terms import Linear, Term
from fastnb.kernels.text import Vocabulary
from fastnb.models import archive
from fastnb.models.settings import Settings
from fastnb.models.state import State
from fastnb.sequences.likelihood import term_of
from fastnb.text.encoder import TextEncoder
from fastnb.text.lexicon import Lexicon
from fastnb.text.options import warn_of_stemmers

KINDS = ("MultinomialNB", "ComplementNB", "BernoulliNB", "TextNB", "SequenceNB")
BLOCK = 1 << 13  # bytes that are summed for the checksum


class UnreadStatistics(Statistics):
    """The counts stay in the file until something asks for them, and are then a private copy."""

    def __init__(self, record: Record, n_columns: int, read: Callable[[], Statistics]) -> None:
        vars(self).update(vars(Statistics.read_classes(record, n_columns)))
        del self.likelihood
        self._n_columns, self._read = n_columns, read

    @cached_property
    def likelihood(self) -> Any:
        return self._read().likelihood

    @property
    def n_columns(self) -> int:
        return self._n_columns


def write_weights(scorer: Scorer, record: Record) -> None:
    (term,), section = scorer.weights.terms, record.section("weights")
    if isinstance(term, Matches):
        term.table.write(section.section("matches"))
    else:
        _write_linear(term, section)
    section.put(byte_order=sys.byteorder, checksum=_checksum(record))


def _write_linear(term: Any, section: Record) -> None:
    arrays: dict[str, Any] = {"intercept": term.intercept, "slope": term.slope}
    arrays["factor"] = [term.factor]
    if isinstance(table := term.table, DenseWeights):
        arrays["dense"] = table.table
    else:
        arrays |= {f"lists/{name}": part for name, part in table._asdict().items()}
    if isinstance(encoder := term.encoder, TextEncoder):
        section.put(unseen=[encoder.settings.unseen])
        arrays |= {f"terms/{name}": part for name, part in encoder.terms.arrays().items()}
        arrays |= {"columns_of": encoder.columns_of, "frequencies": encoder.frequencies}
    if isinstance(encoder, Cells) and np.ndim(encoder.was_full):
        arrays["was_full"] = encoder.was_full
    section.put(
        **{name: np.array(part, order="C") for name, part in arrays.items() if part is not None}
    )
    section.put(veto=int(np.sign(term.veto)))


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
    n_columns = (
        1 if model._kind == "TextNB" else record.value("statistics/block/table/n_columns", int)
    )
    if model._reads == "matrix":
        n_columns = _table(section, n_classes).n_columns
    statistics = UnreadStatistics(record.section("statistics"), n_columns, read)
    settings: Settings = model._settings(statistics.n_columns)
    term: Term
    if model._kind == "SequenceNB":
        table = MatchTable.read(section.section("matches"), 4**settings.likelihood.k, n_classes)
        calibration = statistics.calibration
        term = term_of(table, settings.likelihood, calibration.factors if calibration else {})
    else:
        term = _linear(model, record, settings, n_classes)
    _adopt(model, statistics, [term])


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


def _linear(model: Any, record: Record, settings: Settings, n_classes: int) -> Linear:
    section = record.section("weights")
    table, veto = _table(section, n_classes), section.value("veto", int)
    intercept = section.array("intercept", "f", n_classes * (2 if veto else 1)).astype(np.float64)
    # A class without rows starts with -inf vetoes, so that it never has any.
    is_right = np.isfinite(intercept[:n_classes]).all() and (intercept < np.inf).all()
    section.require(is_right, "intercept", "is not finite")
    slope = section.floats("slope", n_classes, signed=True) if section.has_array("slope") else None
    factor = float(section.floats("factor", 1)[0]) if section.has_array("factor") else 1.0
    term = Linear(table, intercept, slope, veto * np.inf if veto else 0.0, factor=factor)
    if model._kind == "BernoulliNB":
        was_full: Any = record.value("statistics/block/table/n_columns", int) == table.n_columns
        if section.has_array("was_full"):
            was_full = section.array("was_full", "b", table.n_columns)
        threshold = settings.likelihood.threshold
        term = term._replace(reads="presence", threshold=threshold, encoder=Cells(was_full))
    elif model._kind == "TextNB":
        encoder = _encoder(section, settings.likelihood, table.n_columns)
        reads: Any = "words" if model.kind == "bernoulli" else "counts"
        term = term._replace(encoder=encoder, reads=reads)
        stemmers = record.strings("statistics/block/stemmer")
        warn_of_stemmers(stemmers[0] if stemmers else None, settings.likelihood.stemmer)
    return term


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


def _vocabulary(record: Record) -> Vocabulary:
    types = {"text": np.uint8, "bounds": np.int64, "slots": np.int32, "secrets": np.uint64}
    arrays = {name: record.view(name, kind, None) for name, kind in types.items()}
    if record.has_array("keys16"):
        return Vocabulary.over(arrays | {"keys16": record.view("keys16", np.uint32, None, 4)})
    terms, bounds = Vocabulary(), arrays["bounds"]  # the keys have another layout
    terms.number_packed(arrays["text"][: bounds.max(initial=0)].tobytes(), bounds, True)
    return terms


def _encoder(record: Record, settings: Any, n_columns: int) -> TextEncoder:
    terms = _vocabulary(record.section("terms"))
    frequencies, columns_of = record.view("frequencies", np.int64, None, 2), None
    record.require(len(frequencies), "frequencies", "are missing")
    if record.has_array("columns_of"):
        columns_of = record.view("columns_of", np.int32, len(terms))
        fits = columns_of.min() >= -1 and columns_of.max() < n_columns
        record.require(fits, "columns_of", "is out of range")
    unseen = (record.strings("unseen") or [settings.unseen])[0]  # as pruning left it
    settings = settings._replace(unseen=unseen)
    return TextEncoder(settings, Lexicon(terms, frequencies, 0), columns_of, n_columns)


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
