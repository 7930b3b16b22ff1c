"""Nearby shapes, held to the same targets.

Each changes one thing in a published workload, at a third of its rows.
"""

from dataclasses import replace

from benchmarks.jobs import CORE, each
from benchmarks.workloads import Codes, Dense, Sparse

CLASSES = {f"{n} classes": {"classes": n} for n in (3, 7, 50)}
FORTRAN = {"Fortran order": {"order": "F"}}
NUMBERS = {"float32": {"dtype": "float32"}, "int64": {"dtype": "int64"}}


def widths(*sizes):
    return {f"{n} features": {"features": n} for n in sizes}


CHANGES = {
    Sparse(): CLASSES
    | widths(20_000, 500_000)
    | NUMBERS
    | {"64-bit indices": {"index_dtype": "int64"}},
    Dense(): CLASSES | widths(13, 200) | NUMBERS | FORTRAN,
    Codes(): CLASSES
    | widths(9, 75)
    | FORTRAN
    | {"uint8": {"dtype": "uint8"}, "float32": {"dtype": "float32"}},
}

NEARBY = [
    replace(
        job,
        data_name=f"{type(workload).__name__.lower()}, {label}",
        workload=replace(workload, rows=workload.rows // 3, **change),
    )
    for workload, changes in CHANGES.items()
    for label, change in changes.items()
    for job in CORE
    if job.workload == workload
]


@each(NEARBY)
def test_nearby(race, job):
    job.run(race)
