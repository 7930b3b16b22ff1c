"""Settles a table's layout by its first values, and widens a kind that later values outgrow."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.labels import Labels
from fastnb.mixed.columns.base import ColumnLikelihood
from fastnb.mixed.columns.registry import LIKELIHOODS
from fastnb.mixed.frames.column import Column, Key, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.frames.values import CASE, NUMBERS, STRINGS
from fastnb.mixed.layout import Layout
from fastnb.mixed.reading import kinds
from fastnb.mixed.reading.form import IDS, Form
from fastnb.mixed.reading.kinds import Choice, Rules
from fastnb.mixed.reading.numerals import is_numeric

LEAST_TEXTS, MANY_ROWS = 4, 200  # that can show a column of categories to be long or short texts


def settled(layout: Layout, frame: Frame, rules: Rules) -> Layout:
    """Each column that isn't settled yet, if this frame has values in it, and each one's form."""
    waiting = [key for key in layout.used() if key in layout.unsettled or key in layout.unread]
    if not waiting:
        return layout
    found, forms = dict(layout.kinds), dict(layout.forms)
    positions, done = frame.positions(list(found), waiting), set()
    for key in waiting:
        with naming(key):
            column = frame.column(positions[key])
            choice = kinds.choose(column, rules, found[key] if key in layout.unread else None)
            is_numeric = not (choice or column.holds_strings) and column.sort == NUMBERS
        found[key] = (
            choice.kind
            if choice
            else found[key] or (rules.numeric_kind() if is_numeric else "categorical")
        )
        done |= {key} if choice else set()
        forms |= {key: choice.form} if choice and choice.form else {}
    # A column that doesn't show its decimal mark has that of the others.
    if len(points := {form.point for form in forms.values()} - {""}) == 1:
        shy = [
            key
            for key in done
            if key in forms and forms[key].sort == NUMBERS and not forms[key].point
        ]
        forms |= {key: forms[key]._replace(point=min(points)) for key in shy}
    layout = layout._replace(kinds=found, forms=forms, unsettled=layout.unsettled - done)
    return layout._replace(unread=layout.unread - done).with_pairs(layout.pairs)


def without_ids(layout: Layout, frame: Frame, kept: Collection[Key]) -> Layout:
    """Unless they are all that there is."""
    ids = []
    for position, (key, kind) in enumerate(layout.kinds.items()):
        with naming(key):
            if key not in kept and kinds.is_id(
                key, frame.column(position), Choice(kind, layout.forms.get(key))
            ):
                ids.append(key)
    if len(ids) == len(layout.used()):
        return layout
    left_out = (
        layout.kinds | dict.fromkeys(ids, "ignore"),
        {**layout.forms, **dict.fromkeys(ids, Form(IDS))},
    )
    return layout._replace(kinds=left_out[0], forms=left_out[1])


def widened(
    layout: Layout,
    frame: Frame,
    rules: Rules,
    kept: Collection[Key],
    learnt: Mapping[Key, ColumnLikelihood],
) -> Layout:
    """Numbers may turn out to be codes or categories, and categories to be text."""
    keys = [key for key in layout.forms if key in learnt and key not in kept]
    positions, wider = frame.positions(list(layout.kinds), keys), {}
    for key in keys:
        with naming(key):
            column, now = frame.column(positions[key]), Choice(layout.kinds[key], layout.forms[key])
            if column.holds_strings and (choice := _wider(column, now, rules, learnt[key])):
                wider[key] = choice
    if not wider:
        return layout
    return layout._replace(
        kinds=layout.kinds | {key: choice.kind for key, choice in wider.items()},
        forms={
            key: form
            for key in layout.forms
            if (form := wider[key].form if key in wider else layout.forms[key])
        },
        pairs=tuple(pair for pair in layout.pairs if wider.keys().isdisjoint(pair)),
        widened=frozenset(wider),
    )


def _wider(column: Column, now: Choice, rules: Rules, learnt: ColumnLikelihood) -> Choice | None:
    kind, form = now
    assert form is not None
    if kind == "categorical":
        if column.is_declared or len(values := column.categories[1]) < LEAST_TEXTS:
            return None
        newest = [value[:1000] for value in values[-kinds.GLANCED_ROWS :] if isinstance(value, str)]
        n_words = kinds.mean_words(newest)
        may_be = n_words >= 2 * kinds.FEW_WORDS or (n_words > 1.5 and column.size >= MANY_ROWS)
        is_text = may_be and kinds.looks_like_text(kinds.texts_of(column, form.words_for_missing()))
        return Choice("text") if is_text and learnt.sort() == STRINGS else None
    if (
        form.sort != NUMBERS
        or form.currency
        or form.units
        or not (n_values := learnt.n_exact_values())
    ):
        return None
    as_categories = Form(STRINGS, form.missing, folding=CASE)
    if kinds.has_codes(column, form):
        return Choice(rules.code_kind(), as_categories)
    if n_values <= kinds.LEAST_ROWS:
        try:
            form.read(column)
        except ValueError:
            seen = kinds.texts_of(column, form.words_for_missing(), is_whole=True)
            if not all(map(is_numeric, seen)):
                return Choice("categorical", as_categories)
    return None


def recounted(
    learnt: ColumnLikelihood, layout: Layout, key: Key, settings: Any, n_classes: int
) -> Any:
    """What a column has learnt, as the wider kind that it has in this layout."""
    texts, codes, amounts = learnt.exact_values()
    if not len(texts):
        texts, codes, amounts = [""], np.zeros(1), np.zeros(1)
    sizes = np.bincount(codes := codes.astype(np.int32), amounts, n_classes).astype(np.float64)
    labels = Labels(np.arange(n_classes), codes, amounts, sizes)
    column = layout.read_column(key, Column(np.array(texts, object)))
    return LIKELIHOODS[layout.kinds[key]].count(Batch(column, labels, "MixedNB", 1), settings)
