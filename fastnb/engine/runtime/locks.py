"""Locks that a fork waits for, so that a child never inherits a model in mid-update.

The package takes no other lock but the pool's, which a child replaces.
"""

import functools
import os
import threading
import weakref
from typing import Any, TypeVar

T = TypeVar("T")

_registry = threading.RLock()
_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()
_held: list["threading.RLock"] = []


def new_lock() -> "threading.RLock":
    """A lock for one model. Its holder must neither take nor make another."""
    lock = threading.RLock()
    with _registry:
        _locks.add(lock)
    return lock


class cached_property(functools.cached_property[T]):
    """Python 3.11's holds one lock for all instances, which a fork may leave taken for good."""

    def __get__(self, instance: Any, owner: type[Any] | None = None) -> T:  # type: ignore[override]
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self.attrname, self.func(instance))


def _hold_all() -> None:
    _registry.acquire()
    _held.append(_registry)
    for lock in list(_locks):
        lock.acquire()
        _held.append(lock)


def _release_all() -> None:
    # Emptied first: once the registry is free, another thread's fork may fill the list.
    held = _held[::-1]
    _held.clear()
    for lock in held:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)
