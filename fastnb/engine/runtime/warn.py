"""Warns the caller of a result that is probably not what they meant."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_told: ContextVar[set[Any] | None] = ContextVar("told", default=None)


def warn(message: str, topic: Any = None, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called fastnb.

    A message should not vary with the batch, so that Python shows it once to a loop over batches.
    """
    told = _told.get()
    if told is not None:
        if (topic or message) in told or (isinstance(topic, tuple) and topic[0] in told):
            return
        told.add(topic or message)
    frame, level = sys._getframe(), 1
    while frame.f_back and _is_inside_fastnb(frame.f_globals.get("__name__", "")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, level)


def _is_inside_fastnb(module: str) -> bool:
    return module.startswith("fastnb.") or module == "contextlib"


@contextmanager
def warning_once(*silenced: Any) -> Iterator[None]:
    """Within it each topic is told once, and these topics, or pairs that start with one, never."""
    told = _told.get()
    told = set() if told is None else told
    added = set(silenced) - told
    told |= added
    token = _told.set(told)
    try:
        yield
    finally:
        told -= added
        _told.reset(token)


def a_few(names: Sequence[Any], most: int = 5) -> str:
    """For a message: 'a', 'b' and 3 more."""
    shown = [repr(name[:40] if isinstance(name, str) else name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def type_name(value: Any) -> str:
    """With its package, since scikit-learn's models have the names of fastnb's."""
    package, name = type(value).__module__.partition(".")[0], type(value).__name__
    return name if package in ("builtins", "fastnb") else f"{name} from {package}"
