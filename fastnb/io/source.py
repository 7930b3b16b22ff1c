"""A path, URL or stream as a local file or folder that can be read more than once."""

import codecs
import io
import json
import os
import shutil
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fastnb.display import shown
from fastnb.engine.runtime.locks import cached_property
from fastnb.files import naming_file
from fastnb.io import packing
from fastnb.io.reader import LONGEST_LINE, FileError

TIMEOUT = 30  # seconds of silence
UTF_8 = "utf-8"


class Source:
    """`folder` is for temporary files, and outlives the reading."""

    def __init__(self, given: Any, encoding: str, folder: Path) -> None:
        require_encoding(encoding)
        self.named_encoding, self.folder = encoding, folder
        self.name, self.path = name_of(given), _local(given, folder / "input")
        self.packing = None if self.path.is_dir() else packing.packing_of(self.path)

    def bytes(self) -> IO[bytes]:
        if self.packing is None:
            return self.path.open("rb")
        return io.BufferedReader(packing.Unpacked(self.path, self.packing), 1 << 16)

    @cached_property
    def encoding(self) -> str:
        with self.bytes() as file:
            return encoding_of(file.read(4), self.named_encoding)

    def start(self, size: int, newline: str | None = None) -> str:
        """Enough to tell the format by, even of a file that is one long line."""
        with io.TextIOWrapper(self.bytes(), self.encoding, "replace", newline) as text:
            return text.read(size)

    def end(self) -> str:
        """The last character that is no space."""
        last = ""
        with self._decoding() as text:
            while block := text.read(1 << 20):
                last = block.rstrip()[-1:] or last
        return last

    @contextmanager
    def lines(self, newline: str = "") -> Iterator[Iterator[str]]:
        """Each with its ending. An error that has no line yet gets the last one's number."""
        number = 0

        def checked(text: IO[str]) -> Iterator[str]:
            nonlocal number
            while line := text.readline(LONGEST_LINE + 1):
                number += 1
                if (len(line) if line.isascii() else len(line.encode())) > LONGEST_LINE:
                    raise FileError(f"it is longer than the limit of {LONGEST_LINE >> 20} MB.")
                if "\0" in line and number == 1:
                    raise UnicodeError
                yield line

        try:
            # Bytes that don't decode become surrogates, so that the error can name their line.
            with io.TextIOWrapper(self.bytes(), self.encoding, "surrogateescape", newline) as text:
                yield checked(text)
        except UnicodeError:
            raise FileError(not_text(self.encoding), max(1, number)) from None
        except FileError as error:
            error.line = error.line or max(1, number)
            raise

    def blocks(self, size: int, n_skipped: int = 0) -> Iterator[str]:
        """Whole lines, after some, in pieces of about so many characters."""
        with self._decoding() as text:
            for _ in range(n_skipped):
                text.readline()
            while block := text.read(size):
                end = text.readline(LONGEST_LINE + 1)
                if len(end) > LONGEST_LINE:
                    raise UnicodeError
                yield block + end

    @contextmanager
    def _decoding(self) -> Iterator[IO[str]]:
        try:
            with io.TextIOWrapper(self.bytes(), self.encoding, newline="") as text:
                yield text
        except UnicodeError:
            with self.lines() as lines:
                deque(lines, 0)  # to name the line
            raise

    def as_utf8(self) -> tuple[Path, str]:
        """A file for DuckDB, and its compression."""
        if codecs.lookup(self.encoding).name == UTF_8 and self.packing in (None, "gzip"):
            if self.packing:
                self.end()  # to verify the checksum, which DuckDB doesn't
            return self.path, self.packing or "uncompressed"
        path = self.folder / "utf-8"
        with self._decoding() as text, naming_file(path), path.open("wb") as file:
            shutil.copyfileobj(text, codecs.getwriter(UTF_8)(file))
        return path, "uncompressed"

    def unpacked(self) -> Path:
        if self.packing is None:
            return self.path
        with self.bytes() as file:
            return _spooled(file, self.folder / "unpacked")


def require_encoding(name: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise ValueError(f"There is no text encoding named {name!r}.") from None


def encoding_of(start: bytes, named: str) -> str:
    """A byte-order mark outranks the name."""
    marked = json.detect_encoding(start)
    return named if marked == UTF_8 else marked


def not_text(encoding: str) -> str:
    return (
        f"it is not {encoding} text. Name the file's encoding with --encoding, such as latin-1, "
        "cp1252 or utf-16."
    )


def name_of(given: Any) -> str:
    name = getattr(given, "name", "the stream") if hasattr(given, "read") else os.fsdecode(given)
    return "standard input" if name == "-" else shown(name, 200)


def _local(given: Any, spool: Path) -> Path:
    if isinstance(given, io.TextIOBase):
        raise TypeError("A file object must be opened in binary mode, 'rb'.")
    if hasattr(given, "read"):
        return _spooled(given, spool)
    if (given := os.fsdecode(given)) == "-":
        return _spooled(sys.stdin.buffer, spool)
    if given.lower().startswith(("http://", "https://")):
        return _downloaded(given, spool)
    if (path := Path(given).absolute()).is_file() or path.is_dir():
        return path
    with open(given, "rb") as pipe:
        return _spooled(pipe, spool)


def _spooled(stream: Any, path: Path) -> Path:
    with naming_file(path), path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path


def _downloaded(url: str, path: Path) -> Path:
    import http.client  # these are slow to import
    import urllib.parse
    import urllib.request

    try:
        address = urllib.parse.quote(url, safe="%/:=&?~#+!$,;'@()*[]")
        with urllib.request.urlopen(address, timeout=TIMEOUT) as response:
            _spooled(response, path)
            if getattr(response, "length", None):
                raise OSError(f"the connection closed {response.length:,} bytes before the end")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise FileError(f"the download failed: {shown(error, 200)}.") from None
    return path
