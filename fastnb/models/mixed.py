"""The model of tables that mix numbers, categories, text and gaps."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs.frames import NO_HEADER, Header
from fastnb.engine.runtime.arrays import Floats, log
from fastnb.engine.scoring.evidence import Witness
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.answer import Output
from fastnb.mixed.columns.base import ColumnSettings
from fastnb.mixed.frames.column import ArrayColumn, Key, naming
from fastnb.mixed.frames.frame import Table, as_table
from fastnb.mixed.kinds import KINDS, NUMERIC_KINDS, kind_of_type, settle_kind
from fastnb.mixed.layout import Layout
from fastnb.mixed.likelihood import MixedBlock, MixedSettings, each_column
from fastnb.mixed.stacks import ColumnParts
from fastnb.models import checks
from fastnb.models.base import NaiveBayes
from fastnb.models.state import Prior, Settings, State
from fastnb.models.tables import Tables, make_tables
from fastnb.models.text import TextNB


class MixedNB(NaiveBayes, public=True):
    """Naive Bayes on a pandas, Polars or Arrow table, an array or a list of rows, as it is.

    Each column has a distribution of its own. Columns are matched by name, and missing cells are
    skipped.

    Parameters
    ----------
    columns : dict, optional
        From a column's name or position to "gaussian", "kernel", "bins", "poisson", "categorical",
        "text", "ignore", or a `TextNB` whose options to use. Their first values settle the others.
    numeric : "gaussian", "kernel" or "bins", default "gaussian"
        The kind of the numeric columns that `columns` doesn't name.
    alpha : float, default 1.0
        Added to every count of a category, bin or word. It also smooths Poisson rates.
    class_alpha : float, default 0.0
        Added to every class's weight in the prior. Weka adds 1.
    unseen : "smooth", "ignore" or "error", default "smooth"
        A value that training never met is scored as a count of zero, skipped or refused.
    n_jobs, temperature
        As in `MultinomialNB`.

    Examples
    --------
    >>> model = MixedNB().fit([[1, "r"], [2, "r"], [3, "b"], [4, "r"], [6, "b"]], [0, 0, 1, 1, 1])
    >>> model.columns_
    {0: 'gaussian', 1: 'categorical'}
    >>> model.predict_proba([[2.5, "r"]]).round(4)
    array([[0.5542, 0.4458]])
    """

    _block_type = MixedBlock
    _input_tags: ClassVar[dict[str, bool]] = {"allow_nan": True, "string": True}
    _poor_score = False
    _reads_by_position = False

    def __init__(
        self,
        columns: Mapping[Any, Any] | None = None,
        numeric: str = "gaussian",
        alpha: float = 1.0,
        class_alpha: float = 0.0,
        unseen: str = "smooth",
        *,
        n_jobs: int | None = None,
        temperature: float = 1.0,
    ) -> None:
        self.columns, self.numeric, self.unseen = columns, numeric, unseen
        self.alpha, self.class_alpha = alpha, class_alpha
        self.n_jobs, self.temperature = n_jobs, temperature

    def _named_kinds(self) -> Mapping[Any, Any]:
        named = {} if self.columns is None else self.columns
        if isinstance(named, Mapping):
            named = {parameters.plain(key): parameters.plain(kind) for key, kind in named.items()}
        if not isinstance(named, Mapping) or not all(
            (isinstance(key, str) or parameters.is_integer(key))
            and (isinstance(kind, TextNB) or (isinstance(kind, str) and kind in KINDS))
            for key, kind in named.items()
        ):
            wanted = f"a dict from names or positions to a TextNB or one of {KINDS}"
            parameters.refuse(self, "columns", wanted)
        return named

    def _block_settings(self, n_columns: int) -> MixedSettings:
        parameters.choice(self, "numeric", NUMERIC_KINDS)
        column = ColumnSettings(
            parameters.n_jobs(self),
            parameters.alpha(self, None),
            parameters.choice(self, "unseen", parameters.UNSEEN),
        )
        text = TextNB(alpha=self.alpha, unseen=self.unseen, n_jobs=self.n_jobs)
        named = {
            key if isinstance(key, str) else key % n_columns: kind
            for key, kind in self._named_kinds().items()
        }
        own_text = {
            key: kind._block_settings(1) for key, kind in named.items() if isinstance(kind, TextNB)
        }
        return MixedSettings(column, text._block_settings(1), own_text, frozenset(named))

    def _prior(self) -> Prior:
        return Prior(alpha=parameters.not_negative(self, "class_alpha"))

    def _named_by_key(self, table: Table) -> dict[Key, Any]:
        """`columns`, with the table's own keys."""
        keys, names, named = table.keys(), set(table.names or ()), {}
        for key, kind in self._named_kinds().items():
            if not (key in names if isinstance(key, str) else -len(keys) <= key < len(keys)):
                hint = "" if isinstance(key, str) else " An integer is a position, from 0."
                raise ValueError(f"columns names {key!r}, which is no column of X.{hint}")
            key = key if isinstance(key, str) else keys[key]
            if key in named:
                raise ValueError(f"columns names {key!r} twice, by name and by position.")
            named[key] = kind
        if len(named) == len(keys) and all(kind == "ignore" for kind in named.values()):
            raise ValueError("columns ignores every column, so there is nothing to learn from.")
        return named

    def _layout(self, table: Table, before: Layout | None) -> Layout:
        """Settle each column that isn't settled yet, if this table has values in it."""
        if before is None:
            named = self._named_by_key(table)
            kinds = dict.fromkeys(table.keys(), "") | {
                key: "text" if isinstance(kind, TextNB) else kind for key, kind in named.items()
            }
            before = Layout(kinds, frozenset(kinds.keys() - named.keys()))
        if not before.unsettled:
            return before
        kinds, unsettled = dict(before.kinds), set()
        waiting = [key for key in kinds if key in before.unsettled]
        positions = table.positions(list(kinds), waiting)
        numeric = parameters.choice(self, "numeric", NUMERIC_KINDS)
        for key in waiting:
            with naming(key):
                column = table.column(positions[key])
                kind = settle_kind(key, column, numeric)
                if kind is None:
                    unsettled.add(key)
                kinds[key] = kind or kinds[key] or kind_of_type(column, numeric)
        return Layout(kinds, frozenset(unsettled))

    def _count(
        self, X: Any, y: Any, sample_weight: Any, state: State | None
    ) -> tuple[Statistics, Settings]:
        if state is None:
            table = self._rows(X)
        else:
            table = _fitted_table(X, _block_of(state).layout, state.statistics.header)
        settings = self._check_settings(table.n_columns) if state is None else self._settings(state)
        labels = checks.labels_of(type(self).__name__, y, sample_weight, table.n_rows)
        layout = self._layout(table, None if state is None else _block_of(state).layout)
        block = MixedBlock.count(table, layout, labels, settings.block)
        header = table.header if state is None else state.statistics.header
        return Statistics(labels.classes, labels.class_weights, block, header), settings

    def _check_columns(self, statistics: Statistics, n_columns: int, header: Header) -> None:
        """The blocks compare their columns by name, in any order."""
        if not (header.names and statistics.header.names):
            checks.same_columns(statistics.header, header, n_columns)

    def _rows(self, X: Any) -> Table:
        return as_table(X, self._named_kinds())

    def _checked_rows(self, scorer: Scorer, X: Any) -> Table:
        return _fitted_table(X, _parts_of(scorer).layout, scorer.header)

    def _settled(self, rows: Table) -> Self:
        self._check_settings(rows.n_columns)
        kinds, unsettled = self._layout(rows, None)
        settled = {key: kind for key, kind in kinds.items() if key not in unsettled}
        return self._blank(columns=settled | self._named_by_key(rows))

    def _way_of_counting(self) -> Any:
        return {
            key: kind._way_of_counting() if isinstance(kind, TextNB) else kind
            for key, kind in self._named_kinds().items()
        }

    def _each_part(self, scorer: Scorer, table: Table, work: Callable[..., Any]) -> dict[Key, Any]:
        parts = _parts_of(scorer)
        return each_column(
            table,
            parts.layout,
            scorer.n_jobs,
            lambda key, column: work(parts.by_key[key], key, column),
        )

    def _matrices(self, scorer: Scorer, rows: Table) -> tuple[tuple[Matrix, ...], Any]:
        read = self._each_part(scorer, rows, lambda part, _, column: (column, part.read(column)))
        parts = _parts_of(scorer)

        def warn_if_unfamiliar() -> None:
            for key, (column, matrix) in read.items():
                if check := parts.by_key[key].check:
                    check(key, column, matrix)

        return parts.stacked({key: matrix for key, (_, matrix) in read.items()}), warn_if_unfamiliar

    def _witnesses(self, scorer: Scorer, rows: Table) -> list[Witness]:
        witnesses = self._each_part(
            scorer, rows, lambda part, key, cells: part.witness(cells, [key])
        )
        return list(witnesses.values())

    def _column_log_likelihood(self, column: Key, values: Any) -> Floats:
        """(len(values), n_classes): what one column adds to the scores."""
        scorer = self._scorer()
        part = _parts_of(scorer).by_key[column]
        alone = Scorer(
            scorer.classes,
            NO_HEADER,
            [part],
            scorer.log_prior,
            np.zeros(len(scorer.classes)),
            1.0,
            scorer.n_jobs,
        )
        return alone.score((part.read(ArrayColumn(np.asarray(values))),), Output.JOINT)[0]

    def _column_sorts(self) -> dict[Key, str | None]:
        """What each column must hold; None if it is ignored."""
        block = _block_of(self._fitted_state())
        sorts = {key: column.sort() for key, column in block.blocks.items()}
        return {key: sorts.get(key) for key in block.layout.kinds}

    def tables(self) -> Tables:
        """The prior, and each column's frequency table and likelihood table. It prints well."""
        state = self._fitted_state()
        with state.lock:
            weights = state.statistics.class_weights
            lines = _block_of(state).lines(self._settings(state).block, weights)
            return make_tables(self.classes_, weights, self._class_prior(), lines)

    @property
    def columns_(self) -> dict[Key, str]:
        """Each column's kind, by name, or by position if the table had no names."""
        return dict(_block_of(self._fitted_state()).layout.kinds)

    @property
    def class_log_prior_(self) -> Floats:
        """log P(class)."""
        return self._attribute("class_log_prior", lambda _: log(self._class_prior()))


def _fitted_table(X: Any, layout: Layout, header: Header) -> Table:
    return as_table(X, layout.kinds).in_order_of(header)


def _block_of(state: State) -> MixedBlock:
    assert isinstance(state.statistics.block, MixedBlock)
    return state.statistics.block


def _parts_of(scorer: Scorer) -> ColumnParts:
    assert isinstance(scorer.parts, ColumnParts)
    return scorer.parts
