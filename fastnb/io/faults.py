"""What is said of a data file."""

import re
from dataclasses import dataclass
from typing import Any

from fastnb.display import shown

FLAGS = {
    r"\bdecimal=(?:'(.)')?": r"--decimal \1",
    r"\bdate_format=": "--date-format ",
    r"\bmissing=": "--missing",
    r"name (it|the column) as '(\w+)'": r"name \1 with --\2",
}


class Note(str):
    """Says what was chosen or skipped. The command line doesn't call that a warning."""


@dataclass(eq=False)
class FileError(ValueError):
    """A data file can't be read as it is. Those who know the place add it on the way up."""

    problem: str
    line: int | None = None
    file: str = ""

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        return f"{place}: {self.problem}" if place else self.problem


def with_reading_flags(advice: str) -> str:
    for parameter, flag in FLAGS.items():
        advice = re.sub(parameter, flag, advice)
    return advice.replace("--decimal  ", "--decimal ")


def fault_of(error: ValueError, name: Any) -> str:
    """Of a `CellError`."""
    cell, held, advice = error.args
    problem = f"column '{shown(name)}' holds {held}, and this row has '{shown(cell)}'."
    return f"{problem} {with_reading_flags(advice)}"
