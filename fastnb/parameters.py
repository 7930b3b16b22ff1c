"""Checks of constructor arguments. Each returns the value in the form that the engine takes."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sized
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np

from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.inputs.frames import as_array
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.runtime.warn import warn

LEAST_ALPHA = 1e-10
PLAIN = frozenset({type(None), bool, int, float, str})
UNSEEN = ("smooth", "ignore", "error")


class InvalidParameterError(ValueError, TypeError):
    """A constructor argument has a wrong type or value."""


def refuse(owner: object, name: str, wanted: str) -> NoReturn:
    raise InvalidParameterError(
        f"The {name!r} parameter of {type(owner).__name__} must be {wanted}. "
        f"Got {getattr(owner, name)!r} instead."
    )


def plain(value: Any) -> Any:
    """A single value as Python's own, whether it came from an enum, NumPy, Arrow or `re`."""
    if type(value) in PLAIN:
        return value
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        return value.item()
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        flags = "".join(letter for letter in "aimsx" if value.flags & re.RegexFlag[letter.upper()])
        return f"(?{flags})" * bool(flags) + value.pattern
    if isinstance(value, Decimal):
        return float(value)
    return plain(value.as_py()) if hasattr(value, "as_py") else value


def given(owner: object, name: str) -> Any:
    value = getattr(owner, name)
    return value if type(value) in PLAIN else plain(value)


def items(value: Any) -> list[Any] | None:
    """A flat collection's values, each plain; None for anything else."""
    is_flat = isinstance(value, Sized) and getattr(value, "ndim", 1) == 1
    if not is_flat or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return None
    return list(map(plain, value))


def is_number(value: Any) -> bool:
    """Whether it is real, and finite as a float."""
    try:
        return isinstance(value, (float, Real)) and math.isfinite(value)
    except OverflowError:
        return False


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def flag(owner: object, name: str) -> bool:
    value = given(owner, name)
    if not isinstance(value, bool):
        refuse(owner, name, "True or False")
    return value


def choice(owner: object, name: str, choices: Collection[str], default: str | None = None) -> str:
    """`default` stands in for None."""
    if (value := given(owner, name)) is None:
        value = default
    if not isinstance(value, str) or value not in choices:
        refuse(owner, name, f"one of {', '.join(map(repr, choices))}")
    return value


def number(owner: object, name: str, least: float, most: float, wanted: str) -> float:
    value = given(owner, name)
    if not (is_number(value) and least <= value <= most):
        refuse(owner, name, wanted)
    return float(value)


def not_negative(owner: object, name: str) -> float:
    return number(owner, name, 0, math.inf, "a finite number, 0 or more")


def positive_integer(owner: object, name: str) -> int:
    value = given(owner, name)
    if not (is_integer(value) and 1 <= value < 1 << 31):
        refuse(owner, name, "an integer, 1 or more")
    return int(value)


def limit(owner: object, name: str) -> int | None:
    """A positive integer, or None."""
    return None if getattr(owner, name, None) is None else positive_integer(owner, name)


def n_jobs(owner: Any) -> int | None:
    value = given(owner, "n_jobs")
    if value is not None and not (is_integer(value) and value):
        refuse(owner, "n_jobs", "None or an integer other than 0")
    return None if value is None else int(value)


def vector(owner: object, name: str, wanted: str) -> Floats:
    try:
        values = np.array(as_array(given(owner, name)), np.float64)
    except (TypeError, ValueError, OverflowError):
        refuse(owner, name, wanted)
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        refuse(owner, name, wanted)
    return values


def entries(owner: object, name: str, wanted: str) -> dict[Any, Any]:
    """A mapping's keys and values, each plain. None has none."""
    value = getattr(owner, name)
    if not (value is None or isinstance(value, Mapping)):
        refuse(owner, name, wanted)
    return {plain(key): plain(item) for key, item in value.items()} if value else {}


def alpha(owner: Any, n_columns: int | None) -> Alpha:
    """`n_columns` is given where each column may have an alpha of its own."""
    values: Any
    if n_columns is None or isinstance(given(owner, "alpha"), float | Real | str):
        values = largest = not_negative(owner, "alpha")
    else:
        values = vector(owner, "alpha", "a finite number, or one for each feature")
        if len(values) != n_columns:
            raise ValueError(
                "When alpha is an array, it should contains `n_features`. "
                f"Got {len(values)} elements instead of {n_columns}."
            )
        if values.min() < 0:
            raise ValueError(
                f"All values in alpha must be greater than 0. It is {values.min()} "
                f"for column {values.argmin()}."
            )
        largest = values.max()
    if largest > 1e290:
        refuse(owner, "alpha", "at most 1e290")
    is_forced = not hasattr(owner, "force_alpha") or flag(owner, "force_alpha")
    if not is_forced and np.min(values) < LEAST_ALPHA:
        warn(
            f"alpha too small will result in numeric errors, setting alpha = {LEAST_ALPHA:.1e}. "
            "Use `force_alpha=True` to keep alpha unchanged."
        )
        values = np.maximum(values, LEAST_ALPHA)
    return Alpha.of(values)
