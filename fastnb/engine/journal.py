"""Makes an update in place all or nothing, at the cost of what it touches."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fastnb.engine.arrays import Array


class Journal:
    """Remembers what each write replaced."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []

    def set(self, owner: object, **values: Any) -> None:
        """Set attributes."""
        for name, value in values.items():
            self._undo.append(partial(setattr, owner, name, getattr(owner, name)))
            setattr(owner, name, value)

    def remember(self, array: Array, index: Any, old: Array) -> None:
        """Note that `array[index]`, which is about to change, holds `old`."""
        self._undo.append(partial(array.__setitem__, index, old))

    def roll_back(self) -> None:
        while self._undo:
            self._undo[-1]()
            self._undo.pop()
