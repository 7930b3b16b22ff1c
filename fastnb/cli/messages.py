"""Standard error: notes, warnings and errors, in the command line's terms."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fastnb.display import shown

LONGEST = 2000


def note(text: str) -> None:
    print(shown(text, LONGEST), file=sys.stderr)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    note("Warning: " + re.sub(r"columns=\{(.*): 'ignore'\}", r"--ignore \1", str(message)))


def show_error(error: Exception) -> None:
    if isinstance(error, OSError) and error.strerror:
        note(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror}.")
    else:
        note(f"Error: {str(error) or 'Memory ran out.'}")


@contextmanager
def about(file: str, rows_before: int = 0) -> Iterator[None]:
    """Name the file in the library's error, and count its rows from the file's first."""
    try:
        yield
    except ValueError as error:
        problem = re.sub(
            r"\b([Rr]ow) (\d+)",
            lambda match: f"{match[1]} {rows_before + int(match[2]) + 1}",
            str(error),
        )
        raise ValueError(f"{file}: {problem}") from None
