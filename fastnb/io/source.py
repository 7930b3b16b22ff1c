"""A path, URL or stream as a local file that can be read more than once."""

import codecs
import gzip
import http.client
import io
import os
import shutil
import sys
import urllib.parse
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fastnb.display import shown
from fastnb.engine.runtime.locks import cached_property
from fastnb.files import naming_file
from fastnb.io.reader import LONGEST_LINE, FileError

TIMEOUT = 30  # seconds of silence
UTF_8 = "utf-8"


class Source:
    """`folder` is for temporary files, and outlives the reading."""

    def __init__(self, given: Any, encoding: str, folder: Path) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f"There is no text encoding named {encoding!r}.") from None
        self.encoding, self.folder = encoding, folder
        self.name, self.path = _local(given, folder / "input")
        with self.path.open("rb") as file:
            self.is_gzipped = file.read(2) == b"\x1f\x8b"

    @contextmanager
    def bytes(self) -> Iterator[Any]:
        try:
            with (gzip.open if self.is_gzipped else open)(self.path, "rb") as file:
                yield file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise FileError(self.name, None, f"its gzip data is damaged: {error}.") from None

    @contextmanager
    def lines(self) -> Iterator[Iterator[str]]:
        """Each with its ending."""
        # Bytes that don't decode become surrogates, so that the error can name their line.
        with (
            self.bytes() as file,
            io.TextIOWrapper(file, self.encoding, "surrogateescape", "") as text,
        ):
            yield self._checked(text)

    def _checked(self, text: IO[str]) -> Iterator[str]:
        number = 0
        try:
            while line := text.readline(LONGEST_LINE + 1):
                number += 1
                if (len(line) if line.isascii() else len(line.encode())) > LONGEST_LINE:
                    problem = f"it is longer than the limit of {LONGEST_LINE >> 20} MB a line."
                    raise FileError(self.name, number, problem)
                if "\0" in line and number == 1:
                    raise UnicodeError
                yield line if number > 1 else line.removeprefix("\ufeff")
        except UnicodeError:
            problem = (
                f"it is not {self.encoding} text. Name the file's encoding with --encoding, such "
                "as latin-1, cp1252 or utf-16."
            )
            raise FileError(self.name, max(1, number), problem) from None

    def as_utf8(self, takes_mark: bool) -> tuple[Path, str]:
        """A file for DuckDB, and its compression. Only its CSV reader takes a byte-order mark."""
        with self.bytes() as file:
            has_mark = file.read(3) == codecs.BOM_UTF8
        if codecs.lookup(self.encoding).name == UTF_8 and (takes_mark or not has_mark):
            return self.path, self._compression
        path = self.folder / "utf-8"
        if not path.exists():
            with (
                naming_file(path),
                self.lines() as lines,
                path.open("w", encoding=UTF_8, newline="") as file,
            ):
                file.writelines(lines)
        return path, "none"

    @cached_property
    def _compression(self) -> str:
        if self.is_gzipped:
            with self.bytes() as file:  # DuckDB doesn't verify the checksum
                while file.read(1 << 20):
                    pass
        return "gzip" if self.is_gzipped else "none"

    def unzipped(self) -> Path:
        if not self.is_gzipped:
            return self.path
        with self.bytes() as file:
            return _spooled(file, self.folder / "unzipped")


def _local(given: Any, spool: Path) -> tuple[str, Path]:
    if hasattr(given, "read"):
        if isinstance(given, io.TextIOBase):
            raise TypeError("A file object must be opened in binary mode, 'rb'.")
        return shown(getattr(given, "name", "the stream"), 200), _spooled(given, spool)
    given = os.fsdecode(given)
    if given == "-":
        return "standard input", _spooled(sys.stdin.buffer, spool)
    name = shown(given, 200)
    if given.lower().startswith(("http://", "https://")):
        _download(given, name, spool)
        return name, spool
    path = Path(given).absolute()
    if path.is_file():
        return name, path
    with open(given, "rb") as pipe:
        return name, _spooled(pipe, spool)


def _spooled(stream: Any, path: Path) -> Path:
    with naming_file(path), path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path


def _download(url: str, name: str, path: Path) -> None:
    try:
        address = urllib.parse.quote(url, safe="%/:=&?~#+!$,;'@()*[]")
        with urllib.request.urlopen(address, timeout=TIMEOUT) as response:
            _spooled(response, path)
            if getattr(response, "length", None):
                raise OSError(f"the connection closed {response.length:,} bytes before the end")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise FileError(name, None, f"the download failed: {shown(error, 200)}.") from None
