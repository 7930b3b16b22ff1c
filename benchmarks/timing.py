"""Times contenders in turn, round by round, so that noise falls on all of them alike."""

import gc
import math
import os
import time
import timeit
from statistics import median

from benchmarks.workloads import SCALE

ROUNDS = int(os.environ.get("FASTNB_BENCH_ROUNDS", "0"))
FEWEST_ROUNDS, MOST_ROUNDS = 3, 15
SECONDS_A_ROW = 3 * SCALE
SHORTEST_ROUND = 0.02 * min(1, SCALE)  # quicker calls are repeated to fill it


def wait_for_idle_threads():
    """BLAS and ONNX Runtime spin after a call, which would take a core from the next contender."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def first_call(call):
    """The result, and the seconds it took."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def ratio(call, baseline, rounds=7):
    """The median of one's time over the other's."""
    return median(
        timeit.timeit(call, number=1) / timeit.timeit(baseline, number=1) for _ in range(rounds)
    )


def core_seconds(*calls, rounds=7):
    """Each call's least CPU time, with that of the processes that it waits for."""

    def now():
        return time.process_time() + os.times().children_user + os.times().children_system

    seconds = [[timeit.timeit(call, timer=now, number=1) for call in calls] for _ in range(rounds)]
    return list(map(min, zip(*seconds, strict=True)))


def interleave(benchmark, calls, subject, first_seconds):
    """Seconds a call, for each contender and round. pytest-benchmark times and stores `subject`."""
    # A quick call's first time is mostly one-off work, so it is taken again.
    rough = {
        name: seconds if seconds > 0.25 else timeit.timeit(calls[name], number=1)
        for name, seconds in first_seconds.items()
    }
    repeats = {name: math.ceil(SHORTEST_ROUND / seconds) for name, seconds in rough.items()}
    affordable = int(SECONDS_A_ROW / sum(rough[name] * repeats[name] for name in calls))
    rounds = ROUNDS or min(MOST_ROUNDS, max(FEWEST_ROUNDS, affordable))
    rivals = {name: [] for name in calls if name != subject}

    def time_rivals():
        for name, seconds in rivals.items():
            if len(seconds) == rounds:  # pytest-benchmark may make a last, untimed call
                return
            wait_for_idle_threads()
            total = timeit.timeit(calls[name], gc.enable, benchmark._timer, repeats[name])
            seconds.append(total / repeats[name])
        wait_for_idle_threads()

    wait_for_idle_threads()
    benchmark.pedantic(
        calls[subject], teardown=time_rivals, rounds=rounds, iterations=repeats[subject]
    )
    return {subject: list(benchmark.stats.stats.data), **rivals}
