"""Compressed files and zip archives, read as a stream."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from fastnb.engine.runtime.warn import a_few
from fastnb.extras import require
from fastnb.io.reader import FileError
from fastnb.io.signatures import format_of

FREE_BYTES, MOST_RATIO = 1 << 28, 1000  # past the first, a file may not unpack by more than that
MOST_WORKBOOK_BYTES = 1 << 30  # unpacked
OPENERS: dict[str, Any] = {
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda path: require("pyarrow", "cli", "zstd").input_stream(path, "zstd"),
    "zip": lambda path: (archive := zipfile.ZipFile(path)).open(_members(archive)[0]),
}
WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


@contextmanager
def unpacking(packing: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as e:
        raise FileError(f"its {packing} data is damaged: {e}.") from None


def packing_of(path: Path) -> str | None:
    if (packing := format_of(path.open("rb"))) != "zip":
        return packing if packing in OPENERS else None
    with unpacking(packing), zipfile.ZipFile(path) as archive:
        names = [member.filename for member in _members(archive)]
        size = sum(member.file_size for member in archive.infolist())
    if WORKBOOK_MEMBERS & set(names):
        if size > MOST_WORKBOOK_BYTES:
            problem = f"it unpacks to over the limit of {MOST_WORKBOOK_BYTES >> 30} GB."
            raise FileError(f"{problem} Save it as CSV.")
        return None
    if names[:1] == ["model.json"] and len(names) > 1:
        raise FileError("it is a model, not data.")
    if len(names) != 1:
        listed = f": {a_few(names)}. Unpack it, and name a file or the folder" * bool(names)
        raise FileError(f"it is a zip archive of {len(names):,} files{listed}.")
    _require_modest(size, path.stat().st_size)
    return packing


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    files = (member for member in archive.infolist() if not member.is_dir())
    return [file for file in files if not PurePosixPath(file.filename).name.startswith(".")]


def _require_modest(size: int, packed_size: int) -> None:
    if size > max(FREE_BYTES, MOST_RATIO * packed_size):
        problem = f"it unpacks to over {FREE_BYTES >> 20} MB and {MOST_RATIO:,} times its size"
        raise FileError(f"{problem}, which is past the limit. Unpack it yourself.")


class Unpacked(io.RawIOBase):
    def __init__(self, path: Path, packing: str) -> None:
        self.packing, self.size, self.packed_size = packing, 0, path.stat().st_size
        self.stream: Any = io.BytesIO()
        with unpacking(packing):
            self.stream = OPENERS[packing](path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with unpacking(self.packing):
            n_bytes = self.stream.readinto(buffer)
        self.size += n_bytes
        _require_modest(self.size, self.packed_size)
        return n_bytes

    def close(self) -> None:
        self.stream.close()
        super().close()
