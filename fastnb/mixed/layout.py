"""Which columns a model has, and of what kinds."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastnb.display import shown
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.statistics.record import Record
from fastnb.mixed.columns.registry import all_kinds
from fastnb.mixed.frames.column import Column, Key, Pair, naming
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.frames.values import NUMBERS
from fastnb.mixed.reading.form import DATES, Form
from fastnb.mixed.reading.kinds import CATEGORY_KINDS, Choice

UNPAIRED = {"text": "text", "date": "a date"}
MOST_SHOWN = 50  # columns of one kind


class Layout(NamedTuple):
    """An unsettled column has had only missing cells, so its first values may change its kind."""

    kinds: dict[Key, str]  # every column, in order
    unsettled: frozenset[Key]
    pairs: tuple[Pair, ...] = ()
    chooses_pairs: bool = False  # whether they are a fit's choice, and not the user's
    forms: Mapping[Key, Form] = {}  # never changed in place
    unread: frozenset[Key] = frozenset()  # the columns whose kinds are named, but not their forms
    few: frozenset[Key] = frozenset()  # of numbers so few that a word is only an unseen value

    @classmethod
    def of(cls, keys: Sequence[Key], named: dict[Key, str]) -> "Layout":
        unread = frozenset(key for key in named if named[key] not in ("text", "ignore"))
        return cls(dict.fromkeys(keys, "") | named, frozenset(keys) - named.keys(), unread=unread)

    def with_choices(self, choices: Mapping[Key, Choice]) -> "Layout":
        if not choices:
            return self
        forms = {**self.forms, **{key: choice.form for key, choice in choices.items()}}
        return self._replace(
            kinds=self.kinds | {key: choice.kind for key, choice in choices.items()},
            forms={key: form for key, form in forms.items() if form},
            unsettled=self.unsettled.difference(choices),
            unread=self.unread.difference(choices),
        )

    def unpaired(self, keys: Collection[Key]) -> "Layout":
        return self._replace(pairs=tuple(p for p in self.pairs if set(p).isdisjoint(keys)))

    def form_of(self, key: Key) -> Form | None:
        """A released model has none for its categories, and takes them as they are written."""
        if (form := self.forms.get(key)) or self.kinds[key] in ("text", *CATEGORY_KINDS):
            return form
        return Form(DATES if self.kinds[key] == "date" else NUMBERS)

    def read_column(self, key: Key, column: Column) -> Column:
        """An unsettled one reads as all missing, whatever it holds."""
        if key in self.unsettled:
            return Column(np.full(column.size, np.nan))
        return form.read(column, key in self.few) if (form := self.form_of(key)) else column

    def choices(self) -> list[str]:
        """A line for each kind and form, with its columns."""
        keys: dict[str, list[str]] = {}
        for key, kind in self.kinds.items():
            note = self.forms[key].described() if key in self.forms else ""
            keys.setdefault(f"{kind} ({note})" if note else kind, []).append(shown(key))
        return [
            f"{title}: {', '.join(names[:MOST_SHOWN])}"
            + f" and {len(names) - MOST_SHOWN:,} more" * (len(names) > MOST_SHOWN)
            for title, names in keys.items()
        ]

    def used(self) -> list[Key]:
        return [key for key, kind in self.kinds.items() if kind != "ignore"]

    def terms(self) -> list[Key | Pair]:
        """What each term of the weights reads."""
        return [*self.used(), *self.pairs]

    def cells(self, frame: Frame, rows: Array) -> Array:
        """Some rows as plain objects, with the columns in this order."""
        cells = np.full((len(rows), len(self.kinds)), None, object)
        positions = frame.positions(list(self.kinds), self.used())
        for at, (key, kind) in enumerate(self.kinds.items()):
            if kind != "ignore":
                cells[:, at] = frame.column(positions[key]).objects(rows)
        return cells

    def key_of(self, given: Any, parameter: str) -> Key:
        """The column in use that a parameter names, by its name or its position."""
        key, n_columns = given, len(self.kinds)
        if not isinstance(given, str):
            key = list(self.kinds)[given] if -n_columns <= given < n_columns else None
        if self.kinds.get(key, "ignore") == "ignore":
            problem = "is ignored" if key in self.kinds else "is no column of X"
            raise ValueError(f"{parameter} names {given!r}, which {problem}.")
        return key

    def pair_of(self, given: Pair, parameter: str) -> Pair:
        """In the columns' order."""
        keys = {self.key_of(side, parameter) for side in given}
        if len(keys) < 2:
            raise ValueError(f"{parameter} has {given!r}, which is one column twice.")
        first, second = (key for key in self.kinds if key in keys)
        return first, second

    def with_pairs(self, given: Sequence[Pair]) -> "Layout":
        pairs = tuple(self.pair_of(pair, "pairs") for pair in given)
        for pair in pairs:
            if pairs.count(pair) > 1:
                raise ValueError(f"pairs has {pair!r} twice.")
            for key in (key for key in pair if self.kinds[key] in UNPAIRED):
                what = f"{key!r}, which is {UNPAIRED[self.kinds[key]]}"
                raise ValueError(f"pairs names {what}. Pair numbers or categories.")
        return self._replace(pairs=pairs)

    def factors(self, given: Mapping[Any, float]) -> list[float]:
        """Each term's."""
        by_term: dict[Key | Pair, float] = {}
        for name, factor in given.items():
            term_of = self.pair_of if isinstance(name, tuple) else self.key_of
            term = term_of(name, "column_weights")
            if isinstance(term, tuple) and term not in self.pairs:
                raise ValueError(f"column_weights names {name!r}, which is not in pairs.")
            if term in by_term:
                raise ValueError(f"column_weights names {term!r} twice.")
            by_term[term] = factor
        for pair in self.pairs if self.chooses_pairs else ():  # or a silenced column would speak
            by_term.setdefault(pair, min(1.0, *(by_term.get(key, 1.0) for key in pair)))
        return [by_term.get(term, 1.0) for term in self.terms()]

    def require_pairs(self, other: Sequence[Pair]) -> None:
        if set(map(frozenset, self.pairs)) != set(map(frozenset, other)):
            raise ValueError(
                f"The rows were counted with pairs={list(self.pairs)}, which can't be mixed with "
                f"pairs={list(other)}. Fit again to change them, or give a pair a weight of 0."
            )

    def joined(self, other: "Layout") -> "Layout":
        either = self.unsettled | other.unsettled
        for key in self.kinds | other.kinds:
            pair = self.kinds.get(key, "absent"), other.kinds.get(key, "absent")
            if pair[0] != pair[1] and (key not in either or {"absent", "ignore"} & set(pair)):
                raise ValueError(
                    f"Models whose columns differ can't be merged: column {key!r} is {pair[0]} "
                    f"here and {pair[1]} there."
                )
        settled = (self.unsettled | self.unread) - other.unsettled - other.unread
        forms = dict(self.forms)
        for key in forms.keys() & other.forms.keys():
            if forms[key] != other.forms[key]:
                with naming(key):
                    forms[key] = forms[key].joined(other.forms[key])
        choices = {key: Choice(other.kinds[key], other.forms.get(key)) for key in settled}
        pairs, theirs = self.pairs, set(map(frozenset, other.pairs))
        if self.chooses_pairs:
            pairs = tuple(pair for pair in pairs if frozenset(pair) in theirs)
        else:
            self.require_pairs(other.pairs)
        return self._replace(forms=forms).with_choices(choices).with_pairs(pairs)

    def write(self, record: Record) -> None:
        unsettled = [key for key in self.kinds if key in self.unsettled]
        record.put(keys=list(self.kinds), kinds=list(self.kinds.values()), unsettled=unsettled)
        forms = [self.forms[key].written() if key in self.forms else None for key in self.kinds]
        unread = [key for key in self.kinds if key in self.unread]
        record.put(chooses_pairs=self.chooses_pairs, forms=forms, unread=unread)
        if self.pairs:
            positions = {key: position for position, key in enumerate(self.kinds)}
            record.put(pairs=np.array([[positions[a], positions[b]] for a, b in self.pairs]))

    @classmethod
    def read(cls, record: Record) -> "Layout":
        keys, kinds = record.value("keys", list), record.strings("kinds") or []
        is_named = all(type(key) is str for key in keys) and len(set(keys)) == len(keys)
        is_numbered = all(type(key) is int and key == at for at, key in enumerate(keys))
        record.require(is_named or is_numbered, "keys", "are not columns")
        is_known = len(kinds) == len(keys) and set(kinds) <= set(all_kinds())
        has_used = set(kinds) - {"ignore"}
        record.require(is_known and has_used, "kinds", "are not those of the columns")
        by_key, written = dict(zip(keys, kinds, strict=True)), record.value("forms", list)
        unsettled, unread = record.value("unsettled", list), record.value("unread", list)
        are_columns = all(type(key) in (str, int) and key in by_key for key in unsettled + unread)
        record.require(are_columns, "unsettled", "are not columns")
        record.require(len(written) == len(keys), "forms", "are not those of the columns")
        forms = {k: Form.of_written(w, record) for k, w in zip(keys, written, strict=True) if w}
        pairs = record.indices("pairs", len(keys), None, 2) if record.has_array("pairs") else ()
        layout = cls(by_key, frozenset(unsettled), (), record.value("chooses_pairs", bool), forms)
        return layout._replace(unread=frozenset(unread)).with_pairs([(a, b) for a, b in pairs])
