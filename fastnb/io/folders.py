"""The files of a folder, and the table that they make if they are Parquet parts."""

import heapq
import os
import re
from itertools import filterfalse
from pathlib import Path

from fastnb.engine.runtime.warn import warn
from fastnb.io.reader import FileError
from fastnb.io.signatures import format_of, is_model

HIDDEN = (".", "Thumbs.db", "desktop.ini")  # how their names start
# Such a table keeps the parts of its earlier versions, and only its log says which are current.
LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}


def files_in(top: Path) -> list[Path]:
    """Those that aren't hidden. Links are followed, but a folder is read only once.

    It is read by its real path if that is under `top`, and else by the shortest way to it.
    """
    files, links, read = list[Path](), list[Path](), set[Path]()
    waiting = [(False, 0, top)]
    while waiting:
        is_linked, depth, folder = heapq.heappop(waiting)
        real = folder.resolve()
        if real in read or any(real in way.resolve().parents for way in folder.parents[:depth]):
            continue
        read.add(real)
        for entry in [entry for entry in os.scandir(folder) if not entry.name.startswith(HIDDEN)]:
            path = folder / entry.name
            if entry.is_symlink() and not path.exists():
                warn(f"{path} is left out: it is a link to nothing.")
            elif entry.is_dir():
                heapq.heappush(waiting, (is_linked or entry.is_symlink(), depth + 1, path))
            elif entry.is_file():
                (links if entry.is_symlink() else files).append(path)
    # Several links to one file elsewhere all count, since that is how data stores keep copies.
    for link in links:
        if (real := link.resolve()).parent not in read or real.name.startswith(HIDDEN):
            files.append(link)
    return sorted(files)


def parts_among(files: list[Path], top: Path) -> list[Path]:
    """Without a writer's notes and drafts, and in its order: part 2 comes before part 10."""
    places = {}
    for file in files:
        names = file.parts[len(top.parts) :]
        if not any(name.startswith("_") and "=" not in name for name in names):
            places[file] = [re.sub(r"\d+", lambda n: n[0].zfill(20), name) for name in names]
    return sorted(places, key=places.__getitem__)


def parquet_parts(files: list[Path], top: Path) -> list[Path]:
    """There are none if the folder is no table. A model that is kept beside them is no part."""
    parts = parts_among(files, top)
    first = next(filterfalse(is_model, parts), None)
    is_parquet = first and format_of(first.open("rb")) == "Parquet"
    is_table = is_parquet or any(part.suffix == ".parquet" for part in parts)
    return list(filterfalse(is_model, parts)) if is_table else []


def require_no_log(parts: list[Path], top: Path) -> None:
    while "=" in top.name:  # one partition of a table
        top = top.parent
    folders = {folder for part in parts for folder in part.parents if folder.is_relative_to(top)}
    for log, table in LOGS.items():
        if any(any(folder.glob(log)) for folder in folders):
            problem = f"it is {table} table, whose parts may hold rows that were since deleted."
            raise FileError(f"{problem} Export it as plain Parquet.")
