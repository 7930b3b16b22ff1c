"""Keeps an output file from destroying an input, or another command's work."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from itertools import chain, filterfalse
from pathlib import Path
from typing import IO, Any

from fastnb.cli import messages
from fastnb.engine.inputs.labels import listed
from fastnb.files import replacing
from fastnb.io.folders import files_in, parquet_parts
from fastnb.io.signatures import is_model

if sys.platform != "win32":
    import fcntl

Paths = Iterable[str | None]


def require_writable(output: str, inputs: Paths, labelled: Paths = ()) -> None:
    """Refuse before the work what would fail after it, or would destroy what it reads."""
    if output == "-":
        raise ValueError("A model or a plot can't go to standard output. Name a file.")
    path = Path(output)
    if path.is_dir() or not path.absolute().parent.is_dir():
        code = errno.EISDIR if path.is_dir() else errno.ENOENT
        raise OSError(code, os.strerror(code), output)
    if _is_among(output, chain(_files_of(inputs), _files_of(labelled, needs_labels=True))):
        raise ValueError(f"{output} is one of the inputs, and won't be written over.")


def _is_among(output: str, files: Iterable[Any]) -> bool:
    """By identity, since links and redirection give a file many names."""
    written, read = _regular_file(output), map(_regular_file, files)
    return written is not None and any(one and os.path.samestat(one, written) for one in read)


def _files_of(paths: Paths, needs_labels: bool = False) -> Iterator[Any]:
    """Of a folder, only those that are used: no model, nor a document that lacks a needed label."""
    for path in filter(None, paths):
        if os.path.isdir(path):
            files = files_in(top := Path(path))
            documents = (file for file in files if not (needs_labels and file.parent == top))
            yield from parquet_parts(files, top) or filterfalse(is_model, documents)
        else:
            yield 0 if path == "-" else path


def _regular_file(file: Any) -> os.stat_result | None:
    with suppress(OSError, ValueError):  # as for a URL
        if stat.S_ISREG((status := os.stat(file)).st_mode):
            return status
    return None


def _version(path: str) -> tuple[int, int, int] | None:
    status = _regular_file(path)
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def output_stream(path: str | None, inputs: Iterable[str]) -> AbstractContextManager[IO[bytes]]:
    if path is None or path == "-":
        return nullcontext(sys.stdout.buffer)
    require_writable(path, inputs)
    return replacing(path)


@contextmanager
def model_output(
    path: str, inputs: Paths = (), models: Paths = (), labelled: Paths = ()
) -> Iterator[Callable[..., None]]:
    """A function that saves a model to the file, which may be one of the `models` that are read.

    Commands that write one file take turns, so that each reads what the last one saved.
    """

    def save(model: Any, mmap: bool = False) -> None:
        if read and read != _version(path):  # by a program that takes no turn
            raise ValueError(
                f"{path} was changed while this command ran, and saving would undo that. "
                "Run the command again."
            )
        model.save(path, mmap=mmap or model._kind == "SequenceNB")
        weight, classes = model._fitted_state().statistics.class_weights.sum(), model.classes_
        messages.note(
            f"Saved {path}: {weight:,.10g} rows of {len(classes):,} classes, {listed(classes)}."
        )

    require_writable(path, inputs, labelled)
    with ExitStack() as held:
        while sys.platform != "win32" and _regular_file(path) and not _took_turn(path, held):
            held.close()
        read = _version(path) if _is_among(path, _files_of(models)) else None
        yield save


def _took_turn(path: str, held: ExitStack) -> bool:
    """False if the file was replaced meanwhile, which leaves the lock on the old one."""
    with suppress(OSError):  # a file system without locks still has the check before saving
        file = held.enter_context(open(path, "rb"))  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            messages.note(f"Waiting for another command that writes {path}.")
            fcntl.flock(file, fcntl.LOCK_EX)
        return os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    return True
