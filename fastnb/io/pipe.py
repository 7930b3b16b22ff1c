"""Standard input, taken as it arrives. Plain lines need no library that reads tables."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, cast

from fastnb.engine.runtime.warn import warn
from fastnb.io import signatures
from fastnb.io.reader import BLOCK, LONGEST_LINE, FileError, ReadOptions
from fastnb.io.source import UTF_8, Source, encoding_of, name_of, not_text, require_encoding

NAME = name_of("-")
FIRST_CELLS = re.compile(r"[,;\t|]")


class Pipe:
    """`start` is the text of the first lines. `read` gives the bytes, from the very first."""

    name = "-"

    def __init__(self, encoding: str) -> None:
        require_encoding(encoding)
        self._stream = cast(io.BufferedReader, sys.stdin.buffer)
        self._first = bytearray()
        while len(self._first) <= LONGEST_LINE and (more := self._stream.read1(BLOCK)):
            self._first += more
            if b"\n" in more:
                break
        self._is_binary = signatures.format_of(io.BytesIO(self._first)) is not None
        self._encoding = encoding_of(bytes(self._first[:4]), encoding)
        is_stray = 0 in self._first[:2] and 4 * self._first.count(0) < len(self._first)
        if is_stray and "\n" not in self._first.decode(self._encoding, "replace"):
            self._encoding = encoding  # a NUL in the first message made it look like UTF-16
        self.start = self._first.decode(self._encoding, "replace")

    def read(self, size: int) -> bytes:
        first, self._first = self._first, bytearray()
        return bytes(first) or self._stream.read(size)

    def is_live(self, options: ReadOptions) -> bool:
        """Whether a row can be read before the end, as it can't in Parquet, FASTA or mail."""
        if self._is_binary or options.sheet or options.taxonomy:
            return False
        if options.lines:
            return True
        form = signatures.text_format_of(self.start)
        is_mail = signatures.mail_likeness(self.start.encode()) > 1
        is_fasta = signatures.SEQUENCES.match(self.start.lstrip()[: 1 << 16])
        return not (form in ("ARFF", "JSON array") or is_mail or is_fasta)

    def has_documents(self, options: ReadOptions, column: str) -> bool:
        """By the first line alone, so that it doesn't matter how many have come with it."""
        if options.lines:
            return True
        if options.sep or options.quote or options.header:
            return False
        first = self.start.lstrip().partition("\n")[0]
        if options.header is False and "\t" in first:
            return False
        names = [cell.strip().strip("\"'").casefold() for cell in FIRST_CELLS.split(first)]
        is_header = options.header is None and (column or "text").casefold() in names
        return not is_header and signatures.text_format_of(first) != "JSON"

    def blocks(self) -> Iterator[str]:
        """All the whole lines that have come, each time. Only a line feed ends one."""
        decoder, rest = codecs.getincrementaldecoder(self._encoding)("replace"), ""
        later: Iterator[bytes] = iter(lambda: self._stream.read1(BLOCK), b"")
        for data in chain([bytes(self._first)], later):
            lines, end, more = decoder.decode(data).rpartition("\n")
            if len(rest) + len(lines.partition("\n")[0] if end else more) > LONGEST_LINE:
                problem = f"a line is longer than the limit of {LONGEST_LINE >> 20} MB."
                raise FileError(problem)
            if end:
                block, rest = rest + lines + end, ""
                if "\ufffd" in block:
                    warn(f"{NAME}: bad bytes are replaced, as {not_text(self._encoding)}")
                yield block
            rest += more
        if rest := rest + decoder.decode(b"", True):
            yield rest + "\n"


class Arrived(Source):
    """Some of a pipe's lines, as a file in memory."""

    def __init__(self, text: str, folder: Path) -> None:
        self.name, self.path, self.packing = NAME, Path(os.devnull), None
        self.named_encoding, self.folder, self._data = UTF_8, folder, text.encode()

    def bytes(self) -> IO[bytes]:
        return io.BytesIO(self._data)

    @property
    def encoding(self) -> str:
        return UTF_8


def lines_of(block: str) -> list[str]:
    return block.replace("\r\n", "\n").split("\n")[:-1]
