"""What reading gives and counting takes."""

from typing import Any, Generic, NamedTuple, TypeVar

from fastnb.engine.inputs.labels import Labels

Rows = TypeVar("Rows")
Part = TypeVar("Part")


class Batch(NamedTuple, Generic[Rows]):
    """Labelled rows to count: a matrix, documents, a table or one of its columns."""

    rows: Rows
    labels: Labels
    owner: str  # the model's name, for messages
    n_jobs: int | None
    is_increment: bool = False  # it will be added to a model, so it needn't be a whole table
    names: tuple[str, ...] | None = None  # of the columns, for messages

    @property
    def n_classes(self) -> int:
        return len(self.labels.classes)

    def take(self, rows: Any) -> "Batch[Rows]":
        whole: Any = self.rows
        return self._replace(rows=whole.take(rows), labels=self.labels.take(rows))

    def of(self, rows: Part) -> "Batch[Part]":
        """The same labels on another form of the same rows."""
        return Batch(rows, self.labels, self.owner, self.n_jobs, self.is_increment)
