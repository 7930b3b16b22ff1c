"""Makes an update in place all or nothing, at the cost of what it touches."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from fastnb.engine.runtime.arrays import Array


class Journal:
    """Remembers what each write replaced, and puts it back if its `with` block raises."""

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

    def on_undo(self, action: Callable[[], object]) -> None:
        self._undo.append(action)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is not None:
            self.roll_back()

    def roll_back(self) -> None:
        while self._undo:
            self._undo[-1]()
            self._undo.pop()
