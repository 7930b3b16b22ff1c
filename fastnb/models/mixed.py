"""The model of tables that mix numbers, categories, text and gaps."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY
from itertools import chain
from types import MappingProxyType
from typing import Any, Self

from fastnb import parameters
from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.frames import Header
from fastnb.engine.scoring.scorer import Scorer
from fastnb.mixed import settling, widening
from fastnb.mixed.columns.base import ColumnSettings
from fastnb.mixed.columns.registry import all_kinds
from fastnb.mixed.frames.column import Key, Pair
from fastnb.mixed.frames.frame import Frame, as_frame
from fastnb.mixed.layout import Layout
from fastnb.mixed.likelihood import MixedLikelihood, MixedSettings, each_term
from fastnb.mixed.reading.form import Form
from fastnb.mixed.reading.kinds import NUMERIC_KINDS, Rules
from fastnb.models.base import T
from fastnb.models.protocol import Counting
from fastnb.models.settings import Prior
from fastnb.models.state import State
from fastnb.models.tables import Tables, make_tables
from fastnb.models.text import TextNB, WordModel

MOST_FACTOR = 1e9  # so that no score overflows


class MixedNB(WordModel, public=True, kw_only=False):
    """Naive Bayes on a pandas, Polars or Arrow table, an array or a list of rows, as it is.

    Each column has a distribution of its own. Columns are matched by name. A model whose only
    column in use is text also takes a list of strings.

    Parameters
    ----------
    textbook : bool, default False
        Plain Naive Bayes, which skips gaps, and which `fit` neither calibrates nor gives pairs.
    columns : dict, optional
        From a column's name or position to "levels", "gaussian", "kernel", "bins", "poisson",
        "categorical", "code", "date", "text", "ignore", or a `TextNB` whose options to use. Their
        first values settle the others.
    numeric : "levels", "gaussian", "kernel" or "bins", optional
        The kind of the other numeric columns. None is "levels", or the textbook's "gaussian".
    alpha : float, optional
        Added to every count of a category, bin or word. It also smooths Poisson rates. None
        shrinks each value toward the prior, or is the textbook's 1.
    class_alpha : float, default 0.0
        Added to every class's weight in the prior. Weka adds 1.
    unseen : "smooth", "ignore" or "error", optional
        A value that training never met is scored as a count of zero, skipped or refused. None is
        "ignore", or the textbook's "smooth".
    column_weights : {column or pair: factor}, optional
        Multiplies that term's log likelihood, and is 1 where unnamed. It needs no recount.
    pairs : list of (column, column), optional
        Each adds a term for how the two depend on each other within a class. None lets `fit`
        choose them. Each may have 2^24 cells.
    decimal : "." or ",", optional
    date_format : str, optional
        How numbers and days are written in strings, where those leave it in doubt: "%d/%m/%Y".
    missing : list of str, optional
        The words for a missing value besides a blank, instead of ?, NA, null and the like.
    normalize : str
        As in `TextNB`, for the columns of text.
    n_jobs, temperature, class_prior, costs, min_probability, fallback, lineage
        As in `MultinomialNB`.

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_classes,)
    columns_ : {column: kind}
    calibration_ : the factors and offsets, or None

    Examples
    --------
    >>> model = MixedNB().fit([[1, "r"], [2, "r"], [3, "b"], [4, "r"], [6, "b"]], [0, 0, 1, 1, 1])
    >>> model.columns_
    {0: 'levels', 1: 'categorical'}
    >>> model.predict([[1.5, "r"], [5, None]]).tolist()
    [0, 1]
    """

    columns: Mapping[Any, Any] | None = None
    numeric: str | None = None
    alpha: float | None = None
    class_alpha: float = 0.0
    unseen: str | None = None
    _: KW_ONLY
    column_weights: Mapping[Any, float] | None = None
    pairs: Any = None
    decimal: str | None = None
    date_format: str | None = None
    missing: Collection[str] | None = None
    normalize: str = TextNB.normalize

    _forms: Mapping[Key, Form] = MappingProxyType({})  # of a clone that `_settled` made

    _likelihood_type = MixedLikelihood
    _reads = "table"
    _input_tags = ("two_d_array", "allow_nan", "string")
    _poor_score = False

    def _named_kinds(self, labels: list[Any] | None = None) -> dict[Any, Any]:
        if labels is not None:
            table = Frame((1, len(labels)), Header.of_keys(labels), labels.__getitem__)
            return self._named_by_key(table)
        kinds = all_kinds()
        wanted = f"a dict from names or positions to a TextNB or one of {kinds}"
        named = parameters.entries(self, "columns", wanted)
        for key, kind in named.items():
            is_kind = kind in kinds if isinstance(kind, str) else isinstance(kind, TextNB)
            if not (_is_key(key) and is_kind):
                parameters.refuse(self, "columns", wanted)
        return named

    def _likelihood_settings(self, n_columns: int) -> MixedSettings:
        is_textbook = (rules := self._rules()).is_textbook
        column = ColumnSettings(
            parameters.n_jobs(self),
            Alpha.of(1.0) if self.alpha is None else parameters.alpha(self, None),
            parameters.choice(
                self, "unseen", parameters.UNSEEN, "smooth" if is_textbook else "ignore"
            ),
            has_lifts=self.alpha is None and not is_textbook,
        )
        text = TextNB(
            alpha=self.alpha, unseen=self.unseen, n_jobs=self.n_jobs, normalize=self.normalize
        )
        texts = {}
        for key, kind in self._named_kinds().items():
            key = key if isinstance(key, str) else key % n_columns
            if isinstance(kind, TextNB):
                texts[key] = kind._likelihood_settings(1, is_textbook)
        terms = self._pairs(), self._column_weights(), rules
        plain = text._likelihood_settings(1, is_textbook)
        return MixedSettings(column, plain, texts, *terms)

    def _rules(self) -> Rules:
        numeric = (
            None if self.numeric is None else parameters.choice(self, "numeric", NUMERIC_KINDS)
        )
        decimal = None if self.decimal is None else parameters.choice(self, "decimal", (".", ","))
        if not isinstance(day := parameters.given(self, "date_format"), str | None):
            parameters.refuse(self, "date_format", "None or a format such as '%d/%m/%Y'")
        words = () if self.missing is None else parameters.items(self.missing)
        if words is None or not all(isinstance(word, str) for word in words):
            parameters.refuse(self, "missing", "None or a list of strings")
        missing = None if self.missing is None else tuple(words)
        return Rules(numeric, parameters.flag(self, "textbook"), decimal, day, missing)

    def _counting(self) -> Counting:
        named = self._named_kinds()
        texts = {key: kind._counting() for key, kind in named.items() if isinstance(kind, TextNB)}
        is_bounded = any(text.is_bounded for text in texts.values())
        options = named | texts, self._pairs(), self.textbook
        return Counting(options, is_bounded, calibrates=not self.textbook)

    def _settled(self, X: Any) -> Self:
        table = self._read(X)
        self._settings(table.n_columns)
        layout = self._layout(table, None)
        found = {key: kind for key, kind in layout.kinds.items() if key not in layout.unsettled}
        return self._clone(columns=found | self._named_by_key(table), _forms=layout.forms)

    def _clone(self, **changes: Any) -> Self:
        forms, clone = changes.pop("_forms", self._forms), super()._clone(**changes)
        if forms:
            clone._forms = forms
        return clone

    def _pairs(self) -> tuple[Pair, ...] | None:
        if self.pairs is None and not self.textbook:
            return None
        given = () if self.pairs is None else self.pairs
        pairs = list(map(_as_pair, given)) if isinstance(given, Collection) else [None]
        if None in pairs:
            parameters.refuse(self, "pairs", "None or a list of (column, column)")
        return tuple(filter(None, pairs))

    def _column_weights(self) -> dict[Any, float]:
        wanted = f"None or a dict from columns or pairs to numbers from 0 to {MOST_FACTOR:g}"
        weights = parameters.entries(self, "column_weights", wanted)
        for key, factor in weights.items():
            is_term = _is_key(key) or _as_pair(key)
            if not (is_term and parameters.is_number(factor) and 0 <= factor <= MOST_FACTOR):
                parameters.refuse(self, "column_weights", wanted)
        return {_as_pair(key) or key: float(factor) for key, factor in weights.items()}

    def _prior(self) -> Prior:
        alpha = parameters.not_negative(self, "class_alpha")
        return Prior.of(self, "class_prior")._replace(alpha=alpha)

    def _named_by_key(self, table: Frame) -> dict[Key, Any]:
        """`columns`, with the table's own keys."""
        keys, names, named = table.keys(), set(table.names or ()), {}
        labels = table.header.labels if isinstance(table.header.labels, tuple) else ()
        given = self._named_kinds()
        # Folds and workers get a position for every column that has values.
        may_be_labels = len(given) < len(keys) and all(str(key) in labels for key in given)
        for key, kind in given.items():
            if not (key in names if isinstance(key, str) else -len(keys) <= key < len(keys)):
                hint = "" if isinstance(key, str) else " An integer is a position, from 0."
                raise ValueError(f"columns names {key!r}, which is no column of X.{hint}")
            if may_be_labels and isinstance(key, int) and labels[key] != str(key):
                raise ValueError(
                    f"In columns, {key} is a position, and so means the column labelled "
                    f"{labels[key]}. The one labelled {key} is at {labels.index(str(key))}. Give "
                    "the frame's columns strings for names, and use those."
                )
            key = key if isinstance(key, str) else keys[key]
            if key in named:
                raise ValueError(f"columns names {key!r} twice, by name and by position.")
            named[key] = kind
        if len(named) == len(keys) and all(kind == "ignore" for kind in named.values()):
            raise ValueError("columns ignores every column, so there is nothing to learn from.")
        return named

    def _layout(self, table: Frame, learnt: Any) -> Layout:
        """That of a batch which is the first, or is to be added to a `MixedLikelihood`."""
        rules, pairs = self._rules(), self._pairs()
        if learnt is not None:
            layout = settling.settled(learnt.layout, table, rules)
            return widening.widened(layout, table, rules, self._keys_in(layout), learnt.columns)
        named = self._named_by_key(table).items()
        kinds = {key: "text" if isinstance(kind, TextNB) else kind for key, kind in named}
        layout = Layout.of(table.keys(), kinds).with_pairs(pairs or ())
        forms = {key: form for key, form in self._forms.items() if key in kinds}
        unread = layout.unread - forms.keys()
        layout = layout._replace(chooses_pairs=pairs is None, forms=forms, unread=unread)
        layout = settling.settled(layout, table, rules)
        return settling.without_ids(layout, table, self._keys_in(layout, self._column_weights()))

    def _keys_in(self, layout: Layout, others: Collection[Any] = ()) -> set[Key]:
        """The columns that `columns`, `pairs` or these others name, whose kinds must stay."""
        keys = list(layout.kinds)
        given = [*self._named_kinds(), *chain(*self._pairs() or ()), *others]
        return {keys[key % len(keys)] if isinstance(key, int) else key for key in given}

    def _read(self, X: Any, scorer: Scorer | None = None) -> Frame:
        if scorer is None:
            return as_frame(X, self._named_kinds())
        return as_frame(X, scorer.weights.layout.kinds).in_order_of(scorer.weights.header)

    def _read_to_count(self, X: Any, onto: State | None) -> tuple[Frame, Header]:
        if onto is None:
            return (table := self._read(X)), table.header
        header, layout = onto.statistics.header, onto.statistics.likelihood.layout
        return as_frame(X, layout.kinds).in_order_of(header), header

    def _each_term(self, rows: Any, scorer: Scorer, work: Callable[..., T]) -> list[T]:
        layout = scorer.weights.layout
        layout = layout._replace(few=frozenset()) if self.unseen == "error" else layout
        terms = dict(zip(layout.terms(), scorer.weights.terms, strict=True))
        return each_term(
            rows, layout, scorer.n_jobs, lambda k, cells: work(terms[k], cells, [k]), list(terms)
        )

    def _count_batch(self, batch: Batch[Frame], settings: Any, onto: State | None) -> Any:
        layout = self._layout(batch.rows, onto.statistics.likelihood if onto else None)
        layout.factors(settings.column_weights)  # refused before the rows are counted
        return MixedLikelihood.count(batch, settings, layout)

    def tables(self) -> Tables:
        """The prior, and each column's frequency table and likelihood table. It prints well.

        Returns
        -------
        Tables

        Examples
        --------
        >>> "blue" in str(MixedNB().fit([["red"], ["blue"]], ["a", "b"]).tables())
        True
        """
        state = self._fitted_state()
        with state.lock:
            likelihood: Any = state.statistics.likelihood
            settings = state.checked(self._settings)
            given = settings.likelihood, state.statistics.class_weights
            weights = likelihood.shown_weights(*given, settings.factors(state.statistics))
            return make_tables(self, likelihood.lines(*given), weights)

    def __repr__(self) -> str:
        """Once it is fitted, with how it reads each column."""
        lines = self._state.statistics.layout.choices() if self._state else []
        return "\n  ".join([super().__repr__(), *lines])

    @property
    def columns_(self) -> dict[Key, str]:
        """Each column's kind, by name, or by position if the table had no names."""
        return dict(self._fitted_state().statistics.layout.kinds)


def _is_key(key: Any) -> bool:
    return isinstance(key, str) or parameters.is_integer(key)


def _as_pair(value: Any) -> Pair | None:
    keys = parameters.items(value) or []
    return (keys[0], keys[1]) if len(keys) == 2 and all(map(_is_key, keys)) else None
