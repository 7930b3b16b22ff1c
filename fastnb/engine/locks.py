"""Locks that a fork waits for, so that a child never inherits a model in mid-update."""

import os
import threading
import weakref

_registry = threading.RLock()
_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()
_held: list["threading.RLock"] = []


def new_lock() -> "threading.RLock":
    """A lock for one model. Its holder must neither take nor make another."""
    lock = threading.RLock()
    with _registry:
        _locks.add(lock)
    return lock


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
