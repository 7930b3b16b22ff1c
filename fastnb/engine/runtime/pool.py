"""The one thread pool. The calling thread always works too, so a busy pool never blocks a call.

It is not `concurrent.futures`, which refuses work once the main thread has ended.
"""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from fastnb.engine.runtime.machine import usable_cores

T = TypeVar("T")

# Works on part of a range, and returns where to go on, or -1 at a bad cell.
Step = Callable[[int, int], int]
# What makes a step on the thread that will run it, and its range.
Task = tuple[Callable[[], Step], int, int]

WORK_PER_THREAD = 1 << 20  # cell operations: several times the cost of waking a thread
SCATTERED_WORK = 4  # of a CSR entry, whose place in a table is far from the last one's
LOG_WORK = 8  # of a logarithm
RANGE_WORK = 1 << 18  # cells to smooth at a time: about a millisecond's worth
MOST_THREADS = 256


def count_threads(n_jobs: int | None, work: int) -> int:
    """How many threads a job of this size gets. A negative `n_jobs` counts back, as in joblib."""
    worthwhile = work // WORK_PER_THREAD
    if worthwhile < 2:
        return 1
    if n_jobs is None or n_jobs < 0:
        n_jobs = max(1, usable_cores() + 1 + (n_jobs or -1))
    return min(n_jobs, worthwhile, MOST_THREADS)


def split(size: int, n_parts: int) -> list[tuple[int, int]]:
    """At most `n_parts` even ranges that cover `size`, none of them empty."""
    if (n_parts := min(n_parts, size)) <= 1:
        return [(0, size)]
    return list(pairwise(size * part // n_parts for part in range(n_parts + 1)))


class _Job:
    def __init__(self, tasks: Iterable[Task]) -> None:
        self.tasks = deque(tasks)
        self.stopped = False
        self.error: BaseException | None = None
        self.helpers = 0
        self.changed = threading.Condition()

    def work(self) -> None:
        while not self.stopped:
            try:
                make_step, start, stop = self.tasks.popleft()
            except IndexError:
                return
            if not work_through(make_step(), start, stop, self):
                self.stopped = True

    def help(self) -> None:
        with self.changed:
            self.helpers += 1
        try:
            self.work()
        except BaseException as error:
            self.error, self.stopped = error, True
        finally:
            with self.changed:
                self.helpers -= 1
                self.changed.notify()

    def finish(self) -> None:
        self.tasks.clear()
        with self.changed:
            self.changed.wait_for(lambda: not self.helpers)


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self.lock = threading.Lock()
        self.size = 0

    def offer(self, job: _Job, n_helpers: int) -> None:
        with self.lock:
            while self.size < n_helpers:
                try:
                    threading.Thread(target=self.serve, name="fastnb", daemon=True).start()
                except RuntimeError:  # no more threads to be had: the caller does the work
                    break
                self.size += 1
            for _ in range(min(n_helpers, self.size)):
                self.jobs.put(job)

    def serve(self) -> None:
        while True:
            self.jobs.get().help()


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


def run(tasks: Iterable[Task], n_threads: int) -> bool:
    """Run every task; False if one met a bad cell. Ctrl-C stops all threads at their next step."""
    if n_threads <= 1:
        return all(work_through(make_step(), start, stop) for make_step, start, stop in tasks)
    job = _Job(tasks)
    try:
        _pool.offer(job, n_threads - 1)
        job.work()
        job.finish()
    except BaseException:
        job.stopped = True
        job.finish()
        raise
    if job.error is not None:
        raise job.error
    return not job.stopped


def work_through(step: Step, start: int, stop: int, job: _Job | None = None) -> bool:
    """On this thread; False at a bad cell."""
    while 0 <= start < stop and not (job and job.stopped):
        start = step(start, stop)
    return start >= 0


def for_ranges(
    kernel: Callable[[int, int], T], size: int, work_each: int, n_jobs: int | None
) -> list[T]:
    """`kernel(start, stop)` of each of some ranges, which don't depend on the number of threads."""
    chunk = max(1, RANGE_WORK // max(1, work_each))
    n_threads = count_threads(n_jobs, LOG_WORK * size * work_each)
    return apply(lambda at: kernel(at, min(size, at + chunk)), range(0, size, chunk), n_threads)


def apply(function: Callable[[Any], T], items: Sequence[Any], n_threads: int) -> list[T]:
    """`function` of each item. Of several errors, the first item's is raised."""
    if n_threads == 1:
        return [function(item) for item in items]
    results: dict[int, T] = {}
    errors: dict[int, Exception] = {}

    def step(at: int, stop: int) -> int:
        try:
            results[at] = function(items[at])
        except Exception as error:
            errors[at] = error
        return stop

    run([(lambda: step, at, at + 1) for at in range(len(items))], n_threads)
    if errors:
        raise errors[min(errors)]
    return [results[at] for at in range(len(items))]
