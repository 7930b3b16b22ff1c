"""Hands rows to what answers them: a file's in batches, and a pipe's as they arrive.

Lines of text on a pipe import none of the libraries for tables, which are slow to start.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import IO, Any, NamedTuple

from fastnb.cli import messages
from fastnb.cli.app import Answering
from fastnb.cli.habits import Habits
from fastnb.cli.model_files import kinds_of, text_column_of
from fastnb.engine.runtime.warn import warn
from fastnb.extras import require
from fastnb.io.faults import FileError, Note, fault_of
from fastnb.io.pipe import NAME, Pipe, lines_of
from fastnb.io.reader import find_column
from fastnb.io.signatures import LABEL, SEQUENCE_COLUMN, text_format_of
from fastnb.mixed.frames.column import CellError


class Slice(NamedTuple):
    X: Any
    passed: dict[str, Any]  # the columns to pass through
    about: Callable[[], Any]  # what places an error
    numbers: range  # of the rows, from 0


class Arrivals(NamedTuple):
    rows: Iterator[list[str]]  # the texts of all that have come, each time
    parse: Callable[[list[str]], tuple[Any, dict[str, Any], int]]  # X, `passed`, and their length
    first_line: int = 1


class Server:
    """`answer` writes a slice's answers to the stream, and `decline` a gap in place of one."""

    def __init__(
        self, stream: IO[bytes], answer: Callable[[Slice], None], decline: Callable[[], None]
    ) -> None:
        self.stream, self.answer, self.decline = stream, answer, decline
        self.n_rows = self.n_bad = 0

    def serve(self, model: Any, flags: Answering, most_rows: int) -> None:
        for path in flags.data:
            source: Any = Pipe(flags.reading.encoding) if path == "-" else path
            try:
                if path == "-" and (arrivals := _arrivals(source, model, flags)):
                    self._follow(arrivals, most_rows)
                    continue
            except FileError as error:
                error.file = NAME
                raise
            to_screen = self.stream.isatty()
            for part in _tables().file_slices(source, model, flags, most_rows, to_screen):
                self.answer(part)

    def _follow(self, arrivals: Arrivals, most_rows: int) -> None:
        line, self.n_rows, self.n_bad = arrivals.first_line, 0, 0
        for texts in arrivals.rows:
            for start in range(0, len(texts), most_rows):
                self._answer_each(arrivals, some := texts[start : start + most_rows], line)
                line += _count_lines(some)
            self.stream.flush()
        if not self.n_rows:
            raise FileError("it has no rows.")
        if self.n_bad:
            raise FileError(f"{self.n_bad:,} of its {self.n_rows:,} rows got no answer.")

    def _answer_each(self, arrivals: Arrivals, texts: list[str], line: int) -> None:
        """A bad row is found by halving. If it is the first, the flags or the model are wrong."""
        try:
            X, passed, n_rows = arrivals.parse(texts)
            if n_rows:
                self.answer(Slice(X, passed, nullcontext, range(self.n_rows, self.n_rows + n_rows)))
            self.n_rows += n_rows
        except ValueError as error:
            if half := len(texts) // 2:
                self._answer_each(arrivals, texts[:half], line)
                self._answer_each(arrivals, texts[half:], line + _count_lines(texts[:half]))
                return
            fault = FileError(_problem(error), line, NAME)
            if not self.n_rows:
                raise fault from None
            messages.note(f"Warning: {fault}")
            self.decline()
            self.n_rows, self.n_bad = self.n_rows + 1, self.n_bad + 1


def _count_lines(texts: list[str]) -> int:
    return len(texts) + "".join(texts).count("\n")


def _problem(error: ValueError) -> str:
    if isinstance(error, CellError):
        return fault_of(error, error.column)
    problem = error.problem if isinstance(error, FileError) else messages.with_flags(str(error))
    return re.sub(r"\b[Rr]ow 0\b", "this row", problem)


def _tables() -> Any:
    return require("fastnb.cli.rows", "cli", "The command line")


def _arrivals(pipe: Pipe, model: Any, flags: Answering) -> Arrivals | None:
    """None if the pipe has to be read to its end first."""
    options, column = Habits(flags.reading).options(), text_column_of(model)
    may_be_fasta = not options.lines and pipe.start.lstrip()[:1] in ("", ">", "@", "#", ";")
    if (may_be_fasta and column == SEQUENCE_COLUMN) or not pipe.is_live(options):
        return None
    if column is not None and pipe.has_documents(options, column):
        return _documents(pipe, model, column, flags)
    is_other = text_format_of(pipe.start) not in (None, "JSON") or LABEL.match(pipe.start)
    is_sparse = model._reads == "matrix" and re.search(r"\s\d+:", pipe.start)
    if options.lines or is_other or is_sparse or "\n" not in pipe.start:
        return None
    return _tables().piped_table(pipe, model, flags)


def _documents(pipe: Pipe, model: Any, column: str, flags: Answering) -> Arrivals:
    def parse(lines: list[str]) -> tuple[Any, dict[str, Any], int]:
        columns: dict[str, Any] = {names[0]: lines}
        if has_labels:
            columns[names[0]] = [LABEL.sub("", line).strip() for line in lines]
            columns["label"] = [" ".join(LABEL.findall(line)) or None for line in lines]
        X: Any = columns[names[0]]
        if model._reads == "table":
            X = {key: X if key == column else [None] * len(X) for key in kinds_of(model)}
        return X, {name: columns[name] for name in ids}, len(lines)

    has_labels = not flags.reading.lines and LABEL.match(pipe.start.lstrip())
    if not (has_labels or flags.reading.lines):
        warn(Note(f"{NAME}: each line is read as a document. If it is a table, pass --header."))
    names = [column or "text", *["label"] * bool(has_labels)]
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    ids = [numbered.get(flag) or find_column(names, flag) for flag in flags.ids or ()]
    return Arrivals(map(lines_of, pipe.blocks()), parse)
