"""Settles a table's layout by its first values."""

from collections.abc import Collection

from fastnb.mixed.frames.column import Column, Key, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.frames.values import NUMBERS
from fastnb.mixed.layout import Layout
from fastnb.mixed.reading import kinds
from fastnb.mixed.reading.form import IDS, Form
from fastnb.mixed.reading.ids import is_id
from fastnb.mixed.reading.kinds import Choice, Rules
from fastnb.mixed.reading.sample import sample, texts_of


def settled(layout: Layout, frame: Frame, rules: Rules) -> Layout:
    """Each column that isn't settled yet, if this frame has values in it, and each one's form."""
    waiting = [key for key in layout.used() if key in layout.unsettled or key in layout.unread]
    if not waiting:
        return layout
    positions, choices, guesses = frame.positions(list(layout.kinds), waiting), {}, {}
    for key in waiting:
        with naming(key):
            column, kind = frame.column(positions[key]), layout.kinds[key]
            if choice := kinds.choose(column, rules, kind if key in layout.unread else None):
                choices[key] = choice
            elif not kind:
                is_numeric = not column.holds_strings and column.sort == NUMBERS
                guesses[key] = rules.numeric_kind() if is_numeric else "categorical"
    columns = {key: frame.column(positions[key]) for key in choices}
    layout = layout._replace(kinds=layout.kinds | guesses).with_choices(choices)
    return _with_points(layout, columns).with_pairs(layout.pairs)


def _with_points(layout: Layout, columns: dict[Key, Column]) -> Layout:
    """A column that doesn't show its decimal mark has that of the others."""
    forms = {key: form for key, form in layout.forms.items() if form.sort == NUMBERS}
    shy = [key for key in columns if key in forms and not forms[key].point]
    typed = [columns[key] for key in shy if not columns[key].holds_strings]
    if len(typed) == len(shy):
        return layout
    points = {form.point for form in forms.values()} - {""}
    if not points and any((sample(column).numbers() % 1 > 0).any() for column in typed):
        points = {"."}  # as the file had, from which a frame was read
    for key in (key for key in shy if columns[key].holds_strings):
        if len(points) == 1:
            forms[key] = forms[key]._replace(point=min(points))
        elif any("." in text for text in texts_of(columns[key], forms[key].words_for_missing())):
            forms[key] = forms[key]._replace(point=".")  # as 1.234 has now been read
    return layout._replace(forms={**layout.forms, **forms})


def without_ids(layout: Layout, frame: Frame, kept: Collection[Key]) -> Layout:
    """Unless they are all that there is."""
    ids = {}
    for position, (key, kind) in enumerate(layout.kinds.items()):
        if key not in kept and key in layout.forms:
            with naming(key):
                if is_id(key, frame.column(position), (kind, layout.forms[key])):
                    ids[key] = Choice("ignore", Form(IDS))
    return layout if len(ids) == len(layout.used()) else layout.with_choices(ids)
