"""The encoders of mapped terms: what turns text and a table's cells into a term's numbers."""

from collections import ChainMap
from typing import Any

import numpy as np

from fastnb.engine.distributions.encoders import Cells
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.encoder import Encoder
from fastnb.kernels.text import Vocabulary
from fastnb.mixed import pairs
from fastnb.mixed.columns.encoders import Categories, Derived, Numbers
from fastnb.mixed.columns.parts import NUMBER, Parts
from fastnb.mixed.columns.registry import LIKELIHOODS
from fastnb.mixed.frames.values import Spellings
from fastnb.text.encoder import TextEncoder, TextSettings
from fastnb.text.lexicon import Lexicon


def put_arrays(record: Record, **arrays: Any) -> None:
    """Copies, since a model may go on learning while they are written. None is left out."""
    record.put(**{k: np.array(part, order="C") for k, part in arrays.items() if part is not None})


def write_encoder(encoder: Encoder, record: Record) -> None:
    match encoder:
        case TextEncoder():
            record.put(unseen=[encoder.settings.unseen])
            put_arrays(record.section("terms"), **encoder.terms.arrays())
            put_arrays(record, columns_of=encoder.columns_of, frequencies=encoder.frequencies)
        case Categories(lexicon, declared, spellings, width, refuses):
            record.put(declared=sorted(declared), width=int(width), refuses_unseen=bool(refuses))
            record.put(sort=spellings.sort, letters=sorted(spellings.letters))
            put_arrays(record.section("terms"), **lexicon.terms.arrays())
            put_arrays(record, frequencies=lexicon.frequencies)
        case Numbers(spread, cuts):
            put_arrays(record, spread=spread, cuts=cuts)
        case Parts(_, encoders):
            record.put(parts=list(encoders))
            for name, part in encoders.items():
                write_encoder(part, record.section(name))
        case pairs.Cells(firsts):
            for side, first in zip("ab", firsts, strict=True):
                record.put(**{side: first.tolist() if first.dtype.hasobject else first})
        case Cells(was_full) if np.ndim(was_full):
            put_arrays(record, was_full=was_full)


def text_encoder(record: Record, settings: TextSettings, n_columns: int) -> TextEncoder:
    lexicon, columns_of = _lexicon(record), None
    if record.has_array("columns_of"):
        columns_of = record.view("columns_of", np.int32, len(lexicon.terms))
        fits = columns_of.min() >= -1 and columns_of.max() < n_columns
        record.require(fits, "columns_of", "is out of range")
    unseen = (record.strings("unseen") or [settings.unseen])[0]  # as pruning left it
    return TextEncoder(settings._replace(unseen=unseen), lexicon, columns_of, n_columns)


def column_encoder(record: Record, kind: str) -> Encoder:
    """Of any kind but text."""
    likelihood: Any = LIKELIHOODS[kind]
    if hasattr(likelihood, "split"):
        names = record.strings("parts") or []
        record.require({*likelihood.names} == {*names, NUMBER}, "parts", "are not the column's")
        kinds = {name: "levels" if name == NUMBER else "categorical" for name in names}
        return Parts(likelihood, {n: column_encoder(record.section(n), kinds[n]) for n in names})
    if kind == "poisson":
        return Derived(likelihood.features)
    if kind != "categorical":
        mean, deviation = record.view("spread", np.float64, 2, 1)
        cuts = record.view("cuts", np.float64, None) if record.has_array("cuts") else None
        return Numbers((mean, deviation), cuts)
    declared, letters = (frozenset(record.strings(name) or ()) for name in ("declared", "letters"))
    spellings = Spellings(record.value("sort", str), letters, ChainMap(), 0)
    width, refuses = record.size("width", 1 << 31), record.value("refuses_unseen", bool)
    return Categories(_lexicon(record), declared, spellings, width, refuses)


def pair_encoder(record: Record) -> Encoder:
    a, b = (
        record.view(side, np.float64, None)
        if record.has_array(side)
        else np.array(record.strings(side) or [], object)
        for side in "ab"
    )
    return pairs.Cells((a, b))


def _lexicon(record: Record) -> Lexicon:
    frequencies = record.view("frequencies", np.int64, None, 2)
    record.require(len(frequencies), "frequencies", "are missing")
    return Lexicon(_vocabulary(record.section("terms")), frequencies, 0)


def _vocabulary(record: Record) -> Vocabulary:
    types = {"text": np.uint8, "bounds": np.int64, "slots": np.int32, "secrets": np.uint64}
    arrays = {name: record.view(name, kind, None) for name, kind in types.items()}
    if record.has_array("keys16"):
        return Vocabulary.over(arrays | {"keys16": record.view("keys16", np.uint32, None, 4)})
    terms, bounds = Vocabulary(), arrays["bounds"]  # the keys have another layout
    terms.number_packed(arrays["text"][: bounds.max(initial=0)].tobytes(), bounds, True)
    return terms
