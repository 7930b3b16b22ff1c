"""Benchmarks, run by `make bench`.

To add a table, add a `test_*.py` file. The first line of its docstring is the table's title, and
each test adds a row through the `race` or the `figure` fixture:

    def test_fit(race):
        race("Text fit", {FASTNB: ours, SKLEARN: theirs}, floor=15, goal=40)

FASTNB_BENCH_SCALE multiplies the workloads' rows (0.01 for a smoke run), and FASTNB_BENCH_ROUNDS
fixes the number of rounds. A wrong answer fails a benchmark; a missed target is only marked.
"""
