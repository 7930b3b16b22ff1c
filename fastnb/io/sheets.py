"""An Excel or OpenDocument sheet, as CSV. It then gets the same care of titles, gaps and types."""

import subprocess
import sys
from pathlib import Path

from fastnb.display import shown
from fastnb.engine.runtime.warn import warn
from fastnb.extras import require
from fastnb.io.reader import FileError
from fastnb.io.source import UTF_8, Source


def as_csv(source: Source, sheet: str | None) -> Source:
    """In a process of its own, since scattered cells can make calamine abort for want of memory."""
    require("python_calamine", "cli", "Reading a workbook")
    path, output = source.unpacked(), source.folder / "sheet"
    script = Path(__file__).with_name("sheet_to_csv.py")
    command = [sys.executable, "-P", str(script), str(path), str(output), *filter(None, [sheet])]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    said = shown(done.stdout.decode(), 500)
    if done.returncode:
        problem = said or "its cells span more than fits in the limit of memory. Save it as CSV."
        raise FileError(source.name, None, problem)
    if said:
        warn(f"{source.name}: {said}")
    converted = Source(output, UTF_8, source.folder)
    converted.name = source.name
    return converted
