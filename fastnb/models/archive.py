"""The model file's container: a zip of `.npy` arrays, a JSON manifest and a checksum."""

import hashlib
import io
import json
import math
import mmap
import os
import re
import struct
import zipfile
import zlib
from typing import IO, Any, Literal

import numpy as np

from fastnb.engine.runtime.arrays import Array
from fastnb.engine.statistics.record import Record
from fastnb.files import replacing
from fastnb.models.migrations import migrated

FORMAT = "fastnb model"
VERSION = 3  # the only one that is written
MANIFEST = "model.json"
MAPPED = "weights/"  # the entries that are read in place
LOCAL_HEADER, ZIP64_FIELD = 30, 20  # bytes
SMALL_MEMBER = 1 << 20
QUICK_FROM = 1 << 24  # bytes of arrays, past which compressing well would take seconds
DEFLATE_RATIO = 1032  # the most that it can reach
CHECKSUM_BYTES = 64  # the zip's comment, which ends the file: a SHA-256 of all that comes before
MOST_MANIFEST_BYTES = 1 << 28
# NumPy reads this with Python's parser, which in 3.11 can fail while another thread uses it.
ARRAY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00(?s:..)\{'descr': '(?P<type>[<>|][biufUS][1-9]\d*)', "
    rb"'fortran_order': False, 'shape': \((?P<shape>[\d, ]*)\), \} *\n"
)

File = str | os.PathLike[str] | IO[bytes]


class ModelFileError(ValueError):
    """A file can't be opened as a model."""


class _Mapped(mmap.mmap):
    def seekable(self) -> Literal[True]:
        """zipfile asks before it inflates, and mmap answers only from Python 3.13."""
        return True


def check_version(version: Any) -> None:
    if type(version) is not int or version < 1:
        raise ModelFileError(f"The saved model is invalid: its format version is {version!r}.")
    if version > VERSION:
        raise ModelFileError(
            f"The model was saved in format version {version}, which is newer than this fastnb "
            f"reads ({VERSION}). Upgrade fastnb."
        )


def write(record: Record, file: File, least_size: int = 0) -> None:
    """Spaces after the manifest bring a smaller file up to `least_size`."""
    if isinstance(file, str | os.PathLike):
        with replacing(file) as stream:
            return write(record, stream, least_size)
    _require_binary(file, "write")
    contents = {"format": FORMAT, "version": VERSION, "values": record.values}
    manifest = json.dumps(contents, indent=1).encode()
    unwritten = _zipped(manifest, record.arrays)
    if len(unwritten) < least_size:
        unwritten = _zipped(manifest + b" " * (least_size - len(unwritten)), record.arrays)
    unwritten[-CHECKSUM_BYTES:] = _checksum(unwritten)
    while unwritten:  # an unbuffered stream may take only a part
        unwritten = unwritten[file.write(unwritten) or len(unwritten) :]


def _zipped(manifest: bytes, arrays: dict[str, Array]) -> memoryview:
    """A file to be mapped isn't compressed. Dates are fixed, so equal models give equal files."""
    if len(manifest) > MOST_MANIFEST_BYTES:
        raise ValueError(f"The labels and parameters take over {MOST_MANIFEST_BYTES:,} bytes.")
    is_mapped, buffer = any(name.startswith(MAPPED) for name in arrays), io.BytesIO()
    level = 1 if sum(array.nbytes for array in arrays.values()) > QUICK_FROM else 6
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        archive.comment = bytes(CHECKSUM_BYTES)
        archive.writestr(zipfile.ZipInfo(MANIFEST), manifest)
        for name, array in arrays.items():
            info = zipfile.ZipInfo(f"{name}.npy")
            if name.startswith(MAPPED):  # an extra field of no meaning aligns the array
                gap = -(buffer.tell() + LOCAL_HEADER + len(info.filename) + 4 + ZIP64_FIELD) % 64
                info.extra = struct.pack("<HH", 0xD935, gap) + bytes(gap)
            with archive.open(info if is_mapped else info.filename, "w", force_zip64=True) as npy:
                np.lib.format.write_array(npy, np.ascontiguousarray(array), (1, 0), False)
    return buffer.getbuffer()


def contents_of(file: File, is_mapped: bool = False) -> Any:
    """Its bytes, read or mapped, once their start shows that it is a model."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as stream:
            if not is_mapped:
                return contents_of(stream)
            _start_of(stream)
            contents = _Mapped(stream.fileno(), 0, access=mmap.ACCESS_READ)
        if not _has_its_end(contents):
            raise _damaged(contents, "it lacks its checksum.")
        return contents
    if is_mapped:
        raise TypeError(f"Only a path can be mapped, not a {type(file).__name__}.")
    _require_binary(file, "read")
    return _start_of(file) + file.read()


def record_of(contents: Any, max_memory: float | None = None) -> Record:
    """Stored arrays are views of the contents, and large ones go unchecked: see `check_whole`."""
    try:
        stream = io.BytesIO(contents) if isinstance(contents, bytes) else contents
        return _record(zipfile.ZipFile(stream), contents, max_memory or math.inf)
    except ModelFileError:
        raise
    except Exception as error:  # zipfile, json and numpy have many errors for bad bytes
        raise _damaged(contents, error) from error


def check_whole(contents: Any) -> None:
    if contents[-CHECKSUM_BYTES:] != _checksum(memoryview(contents)):
        raise _damaged(contents, "it fails its checksum.")


def _start_of(file: IO[bytes]) -> bytes:
    """The zip header of the first member, and its name."""
    start = file.read(LOCAL_HEADER + len(MANIFEST))
    if not start:
        raise ModelFileError("The file is not a fastnb model: it is empty.")
    if not (b"PK\x03\x04".startswith(start[:4]) and MANIFEST.encode().startswith(start[30:])):
        raise ModelFileError(f"The file is not a fastnb model: no zip that starts with {MANIFEST}.")
    return start


def _has_its_end(contents: Any) -> bool:
    """A whole file has the zip's 22-byte end record just before its checksum."""
    return contents[-22 - CHECKSUM_BYTES :].startswith(b"PK\x05\x06")


def _damaged(contents: Any, sign: Any) -> ModelFileError:
    damage = "altered or damaged" if _has_its_end(contents) else "truncated, or altered at its end"
    return ModelFileError(f"The model file is {damage}: {sign}")


def _require_binary(file: Any, method: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"Expected a path or a binary file object, not {type(file).__name__}.")


def _record(archive: zipfile.ZipFile, contents: Any, max_memory: float) -> Record:
    members = archive.infolist()
    stored = sum(m.file_size for m in members if m.compress_type == zipfile.ZIP_STORED)
    inflated = sum(m.file_size for m in members if m.compress_type == zipfile.ZIP_DEFLATED)
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ModelFileError("The model file was altered: fastnb compresses only by deflate.")
    if stored + inflated / DEFLATE_RATIO > len(contents):
        raise ModelFileError("The model file is damaged: its stated sizes exceed its contents.")
    if inflated > max_memory:
        raise ModelFileError(f"The model's arrays take {inflated:,} bytes, past the limit.")
    views = {member.filename: _view(archive, member, contents) for member in members}
    if (text := views.pop(MANIFEST, None)) is None:
        raise ModelFileError(f"The file is not a fastnb model: it is a zip without {MANIFEST}.")
    if len(text) > MOST_MANIFEST_BYTES:
        raise ModelFileError(f"{MANIFEST} is past the limit of {MOST_MANIFEST_BYTES:,} bytes.")
    manifest = json.loads(bytes(text))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ModelFileError(f"The file is not a fastnb model: its {MANIFEST} is another's.")
    check_version(manifest.get("version"))
    arrays = {name.removesuffix(".npy"): _read_array(name, data) for name, data in views.items()}
    return migrated(Record(manifest["values"], arrays), manifest["version"])


def _view(archive: zipfile.ZipFile, member: zipfile.ZipInfo, contents: Any) -> memoryview:
    if member.compress_type == zipfile.ZIP_DEFLATED:
        with archive.open(member) as stream:  # a bare `read` would inflate past the stated size
            return memoryview(stream.read(member.file_size))
    start = member.header_offset + LOCAL_HEADER
    start += sum(struct.unpack_from("<HH", contents, start - 4))
    data = memoryview(contents)[start : start + member.file_size]
    is_checked = len(data) < SMALL_MEMBER or member.filename == MANIFEST
    if is_checked and zlib.crc32(data) != member.CRC:
        raise ValueError(f"{member.filename} fails its checksum.")
    return data


def _read_array(name: str, data: memoryview) -> Array:
    header = ARRAY_HEADER.match(data)
    if header is None:
        raise ModelFileError(f"The model file was altered: {name} is no plain array.")
    dtype = np.dtype(header["type"].decode())
    shape = tuple(map(int, header["shape"].replace(b",", b" ").split()))
    if math.prod(shape) * dtype.itemsize != len(data) - header.end():
        raise ModelFileError(
            f"The model file is damaged: the stated size of {name}, {shape}, exceeds or falls "
            "short of its contents."
        )
    return np.frombuffer(data, dtype, offset=header.end()).reshape(shape)


def _checksum(contents: memoryview) -> bytes:
    return hashlib.sha256(contents[:-CHECKSUM_BYTES]).hexdigest().encode()
