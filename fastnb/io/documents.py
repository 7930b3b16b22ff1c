"""Text without a table: a line each, fastText's labelled lines, or a file each."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from fastnb.display import shown
from fastnb.io.reader import BATCH_BYTES, LONGEST_LINE, FileError, Reader
from fastnb.io.signatures import LABEL, MODEL, is_model
from fastnb.io.source import Source, encoding_of, not_text

Row = tuple[str | None, ...]


class DocumentReader(Reader):
    others: tuple[str, ...] = ()  # the columns after that of the text

    def __init__(self, source: Source, column: str | None) -> None:
        self.source, self.texts = source, [column or "text"]
        self.schema = pa.schema(dict.fromkeys([*self.texts, *self.others], pa.string()))

    @abstractmethod
    def _rows(self) -> Iterator[Row]: ...

    def _newline(self) -> str:
        """A lone carriage return ends a line only in a file that has no line feeds."""
        return "\n" * ("\n" in self.source.start(1 << 20, newline=""))

    def batches(self) -> Iterator[Any]:
        rows, size = [], 0
        for row in self._rows():
            rows.append(row)
            size += 100 + len(row[0] or "")
            if size > BATCH_BYTES:
                yield pa.table(list(zip(*rows, strict=True)), schema=self.schema)
                rows, size = [], 0
        if rows:
            yield pa.table(list(zip(*rows, strict=True)), schema=self.schema)


class LinesReader(DocumentReader):
    """An empty line is a document too, so that answers stand beside their lines."""

    def _rows(self) -> Iterator[tuple[str]]:
        with self.source.lines(self._newline()) as lines:
            yield from ((line.rstrip("\r\n"),) for line in lines)


class FastTextReader(DocumentReader):
    others = ("label",)

    def __init__(self, source: Source, column: str | None) -> None:
        super().__init__(source, column)
        with source.lines(self._newline()) as lines:
            many = (line for line in lines if line.count("__label__") > 1)
            self.label_sep = " " if any(len(LABEL.findall(line)) > 1 for line in many) else None

    def _rows(self) -> Iterator[tuple[str, str | None]]:
        with self.source.lines(self._newline()) as lines:
            for line in filter(str.strip, lines):
                yield LABEL.sub("", line).strip(), " ".join(LABEL.findall(line)) or None


class FolderReader(DocumentReader):
    """A document's label is the name of the subfolder that it is under."""

    others: tuple[str, ...] = ("label", "file")
    index: tuple[str, ...] = ("file",)

    def __init__(self, source: Source, files: list[Path], column: str | None) -> None:
        super().__init__(source, column)
        self.files, self.expected_rows, self.needs_labels = files, len(files), column is None

    def _rows(self) -> Iterator[Row]:
        for file in self.files:
            below = Path(os.fsencode(file.relative_to(self.source.path)).decode(errors="replace"))
            label = below.parts[0] if below.parts[1:] else None
            try:
                yield from self._documents(file, below, label)
            except FileError as error:
                if file == self.source.path:
                    raise
                # A model or a plot may be kept beside the documents that it was made from.
                if not is_model(file) and (label or not self.needs_labels):
                    error.file = f"{self.source.name.rstrip('/')}/{shown(below.as_posix(), 200)}"
                    raise

    def _documents(self, file: Path, below: Path, label: str | None) -> Iterator[Row]:
        yield self._text(file), label, below.as_posix()

    def _text(self, file: Path) -> str:
        if file.stat().st_size > LONGEST_LINE:
            raise FileError(f"it is larger than the limit of {LONGEST_LINE >> 20} MB a document.")
        encoding = encoding_of(contents := file.read_bytes(), self.source.named_encoding)
        with suppress(UnicodeError):
            if not MODEL.match(contents):
                return contents.decode(encoding)
        raise FileError(not_text(encoding))
