"""How many cores and how much memory this process may use."""

import functools
import itertools
import math
import os
import re
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
PROCESS_GROUPS = Path("/proc/self/cgroup")
UNKNOWN_MEMORY = 1 << 40
UNCHECKED_BYTES = 1 << 28  # asking what is free takes longer than a small job does


def _groups(controller: str) -> list[Path]:
    """This process's control groups and all their parents, in both versions of the hierarchy."""
    try:
        lines = [line.split(":", 2) for line in PROCESS_GROUPS.read_text().splitlines()]
    except OSError:
        lines = []
    groups = [CGROUP, CGROUP / controller]
    for _, controllers, path in lines:
        if not controllers or controller in controllers.split(","):
            root, group = CGROUP / (controllers and controller), Path(path.lstrip("/"))
            groups += [root / folder for folder in (group, *group.parents)]
    return groups


def _limits(group: Path, *names: str) -> list[int]:
    """The numbers in a group's limit files; none if there is no such limit."""
    try:
        numbers = [int(word) for name in names for word in (group / name).read_text().split()]
    except (OSError, ValueError):  # an unlimited value reads "max"
        return []
    return numbers if all(number > 0 for number in numbers) else []


@functools.cache
def _cpu_quota() -> int | None:
    limits = (
        _limits(group, "cpu.max") or _limits(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for group in _groups("cpu")
    )
    return min((math.ceil(pair[0] / pair[1]) for pair in limits if len(pair) == 2), default=None)


def usable_cores() -> int:
    """The least of the affinity mask, the container's quota and OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    limits = (cores or 1, _cpu_quota(), int(asked) if asked.isdecimal() else None)
    return min(limit for limit in limits if limit)


@functools.cache
def usable_memory() -> int:
    """The machine's memory in bytes, or the container's if that is less."""
    physical = UNKNOWN_MEMORY
    if hasattr(os, "sysconf"):
        physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    files = itertools.product(_groups("memory"), ("memory.max", "memory.limit_in_bytes"))
    return min([physical, *(limit for file in files for limit in _limits(*file))])


def _free_memory() -> int:
    """What is left of `usable_memory`, where the system says."""
    try:
        status = Path("/proc/meminfo").read_text() + Path("/proc/self/status").read_text()
        available, held = map(int, re.findall(r"(?:MemAvailable|RssAnon):\s*(\d+)", status))
    except (OSError, ValueError):
        return usable_memory()
    return min(1024 * available, usable_memory() - 1024 * held)


def require_memory(n_bytes: int, what: str, advice: str = "") -> None:
    """Refuse at once what the system would grant, and then kill the process for using."""
    most = _free_memory() if n_bytes > UNCHECKED_BYTES else usable_memory()
    if n_bytes > most:
        raise MemoryError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB, and this process can have "
            f"{max(0, most) / 1e9:,.1f} GB. {advice}".rstrip()
        )


def require_dense(n_classes: int, n_columns: int) -> None:
    require_memory(
        8 * n_classes * n_columns,
        f"A dense array of {n_classes:,} classes by {n_columns:,} features",
        "Call top_features or explain instead.",
    )
