"""Widens a kind that later batches, or a merged model, have outgrown."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels
from fastnb.mixed.columns.base import ColumnLikelihood
from fastnb.mixed.columns.numbers import DensityLikelihood
from fastnb.mixed.columns.registry import LIKELIHOODS
from fastnb.mixed.frames.column import CellError, Column, Key, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.frames.values import CASE, NUMBERS, STRINGS
from fastnb.mixed.layout import Layout
from fastnb.mixed.reading import kinds, numerals, prose
from fastnb.mixed.reading.form import IDS, Form
from fastnb.mixed.reading.kinds import CATEGORY_KINDS, Choice, Rules
from fastnb.mixed.reading.sample import FEW_VALUES, GLANCED_ROWS, LONGEST, texts_of

Learnt = Mapping[Key, ColumnLikelihood]

LEAST_TEXTS, MANY_ROWS = 4, 200  # that can show a column of categories to be long or short texts


def widened(
    layout: Layout, frame: Frame, rules: Rules, kept: Collection[Key], learnt: Learnt
) -> Layout:
    """Numbers may turn out to be codes or categories, and categories to be text."""
    keys = [key for key in layout.forms if key in learnt]
    positions, wider, forms = frame.positions(list(layout.kinds), keys), {}, dict(layout.forms)
    for key in keys:
        with naming(key):
            column, form = frame.column(positions[key]), forms[key]
            if not column.holds_strings:
                continue
            if form.sort == NUMBERS:
                forms[key] = form = _fuller(form, column, rules)
            if key in kept:
                continue
            if layout.kinds[key] == "categorical":
                if learnt[key].sort() == STRINGS and _is_text(column, form):
                    wider[key] = Choice("text")
            elif kind := _kind_beyond(column, form, learnt[key], rules):
                wider[key] = Choice(kind, Form(STRINGS, form.missing, folding=CASE))
    return layout._replace(forms=forms, few=frozenset()).with_choices(wider).unpaired(wider)


def _fuller(form: Form, column: Column, rules: Rules) -> Form:
    """With a decimal mark, or a currency, that earlier batches didn't show."""
    if form.point and not form.is_plain:
        return form
    glance = texts_of(
        column.take(np.arange(min(column.size, GLANCED_ROWS))), form.words_for_missing()
    )
    shown = kinds.number_form(glance, rules, is_known=True)
    assert shown is not None
    has_dots = any("." in text for text in glance)  # which have been read as decimal points
    form = form._replace(point=form.point or shown.point or "." * has_dots)
    return form.joined(shown) if form.is_plain and shown.currency else form


def _is_text(column: Column, form: Form) -> bool:
    if column.is_declared or len(values := column.categories[1]) < LEAST_TEXTS:
        return False
    n_words = prose.mean_words([v[:LONGEST] for v in values[-GLANCED_ROWS:] if isinstance(v, str)])
    may_be = n_words >= prose.LONG or (n_words > prose.PHRASE and column.size >= MANY_ROWS)
    return may_be and prose.looks_like_text(texts_of(column, form.words_for_missing()))


def _kind_beyond(column: Column, form: Form, learnt: ColumnLikelihood, rules: Rules) -> str | None:
    """The kind that holds both some learnt numbers and these strings, if they aren't numbers."""
    if not (form.is_plain and (n_values := learnt.n_exact_values())):
        return None
    if kinds.has_codes(column, form):
        return rules.code_kind()
    try:
        form.read(column)
    except CellError as error:
        if n_values > FEW_VALUES:
            return rules.code_kind() if numerals.LABEL.fullmatch(str(error.cell)) else None
        return None if numerals.is_numeric(str(error.cell).strip()) else "categorical"
    return None


def widened_to(
    layout: Layout, learnt: Learnt, other: Layout, theirs: Learnt, settings: Any, n_classes: int
) -> tuple[Layout, dict[Key, ColumnLikelihood]]:
    """With each column that the other has as a wider kind recounted as that, or left out as an id.

    `settings` are those of a batch. A model to be merged has none.
    """
    columns, wider = dict(learnt), {}
    for key in learnt:
        kind, form = choice = Choice(other.kinds.get(key, ""), other.forms.get(key))
        if kind == layout.kinds[key] or key in other.unsettled:
            continue
        if form and form.sort == IDS:
            wider[key] = choice
            del columns[key]
        elif key not in layout.unsettled and key in theirs:
            with naming(key):
                if _is_wider(
                    choice,
                    theirs[key],
                    Choice(layout.kinds[key], layout.forms.get(key)),
                    learnt[key],
                    settings,
                ):
                    wider[key] = choice
                    given = settings and settings.of(key, other.kinds)
                    columns[key] = _recounted(learnt[key], choice, given, n_classes)
    return layout.with_choices(wider).unpaired(wider), columns


def _is_wider(new: Choice, theirs: Any, old: Choice, ours: Any, settings: Any) -> bool:
    if not (old.form and new.form):
        is_text = old.kind == "categorical" and new.kind == "text" and ours.sort() == STRINGS
        return is_text and settings is not None
    if new.kind not in CATEGORY_KINDS:
        return (old.kind, new.kind) == ("gaussian", "kernel") and kinds.has_placeholder(
            theirs.grid.cells
        )
    values = Column(np.array(theirs.exact_values()[0], object))
    return theirs.sort() == STRINGS and bool(_kind_beyond(values, old.form, ours, Rules()))


def _recounted(learnt: Any, choice: Choice, settings: Any, n_classes: int) -> Any:
    if choice.kind == "kernel":
        return DensityLikelihood(learnt.grid)
    texts, codes, amounts = learnt.exact_values()
    if not len(texts):
        texts, codes, amounts = [""], np.zeros(1), np.zeros(1)
    sizes = np.bincount(codes := codes.astype(np.int32), amounts, n_classes).astype(np.float64)
    labels, column = (
        Labels(np.arange(n_classes), codes, amounts, sizes),
        Column(np.array(texts, object)),
    )
    batch = Batch(choice.form.read(column) if choice.form else column, labels, "MixedNB", 1)
    return LIKELIHOODS[choice.kind].count(batch, settings)
