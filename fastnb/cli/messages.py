"""Standard error: notes, warnings and errors, in the command line's terms."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastnb.display import shown

LONGEST = 2000
QUOTED_OR_ROW = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)|\b([Rr]ow) (\d+)""")


def note(text: str) -> None:
    print(shown(text, LONGEST), file=sys.stderr)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    note("Warning: " + re.sub(r"columns=\{(.*): '(\w+)'\}", r"--\2 \1", str(message)))


def show_error(error: Exception) -> None:
    if isinstance(error, OSError) and error.strerror:
        note(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror}.")
    else:
        note(f"Error: {str(error) or 'Memory ran out.'}")


@contextmanager
def about(file: str, rows: Any = range(sys.maxsize)) -> Iterator[None]:
    """Name the file in the library's error. Its row r is the file's `rows[r]`, both from 0."""
    try:
        yield
    except ValueError as error:

        def renumbered(match: re.Match[str]) -> str:
            if match[1] or int(match[3]) >= len(rows):  # the user's own words
                return match[0]
            return f"{match[2]} {rows[int(match[3])] + 1}"

        problem = QUOTED_OR_ROW.sub(renumbered, str(error))
        raise ValueError(f"{file}: {problem}") from None
