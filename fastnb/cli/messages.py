"""Standard error: notes, warnings and errors, in the command line's terms."""

import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastnb.cli import app
from fastnb.display import shown
from fastnb.engine.runtime.warn import warning_once
from fastnb.io.faults import FileError, Note, fault_of, with_reading_flags

LONGEST = 2000
QUOTED_OR_ROW = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)|\b([Rr]ow) (\d+)""")

# The library's advice, and what follows it on the command line.
ADVICE = {
    r"columns=\{(.*): '(\w+)'\}": r"--\2 \1",
    r"and unseen='error'": "and the model was trained with --unseen error",
    r"\bunseen='(\w+)'": r"--unseen \1",
    r"Set it to 'ignore' or 'smooth'": "Pass --unseen ignore or --unseen smooth",
    r"\bwith ignore=": "with --ignore",
    r"name them all in the first call, .*": "write the labels alike, or train afresh.",
    r"Export each of them, from for_label": "Only Python can export each, from for_label",
    r"\bmax_bytes\b": "--size",
    r"\(--group, or groups=\)": "with --group",
    r"Use to_onnx\b": "Use --to onnx",
    r"Call top_features or explain\b": "Run fastnb explain",
}


def run(was_stopped: Callable[[], bool]) -> None:
    """Run the command, and turn what goes wrong into one line and an exit status."""
    warnings.showwarning = _show_warning
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            with warning_once():
                app.run(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
    except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
        if not was_stopped():
            problem = with_flags(str(error)) or "Memory ran out."
            if isinstance(error, OSError) and error.strerror:
                problem = f"{f'{error.filename}: ' if error.filename else ''}{error.strerror}."
            note(f"Error: {problem}")
        sys.exit(1)
    sys.exit(0)


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    is_note = any(isinstance(text, Note) for text in message.args)
    note("Warning: " * (not is_note) + with_flags(str(message)))


def note(text: str) -> None:
    print(shown(text, LONGEST), file=sys.stderr)


def with_flags(message: str) -> str:
    for advice, flags in ADVICE.items():
        message = re.sub(advice, flags, message)
    return with_reading_flags(message)


@contextmanager
def about(file: str, rows: Any = range(sys.maxsize), among: Any = ()) -> Iterator[None]:
    """Name the file in the library's error. Its row r is the file's `rows[r]`, both from 0.

    A bad cell is looked for `among` the `Features` of these files, to name its line.
    """
    from fastnb.mixed.frames.column import CellError  # with numpy, which help does without

    try:
        yield
    except CellError as error:
        places = (each.place_of(error.column, error.cell) for each in among)
        place = next(filter(None, places), None) or f"{file}, row {rows[error.row or 0] + 1}"
        raise ValueError(f"{place}: {fault_of(error, error.column)}") from None
    except FileError:  # which gets its file on the way up
        raise
    except ValueError as error:

        def renumbered(match: re.Match[str]) -> str:
            if match[1] or int(match[3]) >= len(rows):  # the user's own words
                return match[0]
            return f"{match[2]} {rows[int(match[3])] + 1}"

        problem = QUOTED_OR_ROW.sub(renumbered, str(error))
        raise ValueError(f"{file}: {problem}") from None
