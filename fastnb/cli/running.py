"""Runs a command, and turns what goes wrong into one line and an exit status."""

import io
import os
import sys
import warnings
from collections.abc import Callable

from fastnb.cli import messages
from fastnb.engine.runtime.warn import warning_once
from fastnb.extras import require


def run(was_stopped: Callable[[], bool]) -> None:
    warnings.showwarning = messages.show_warning
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            with warning_once():
                require("fastnb.cli.app", "cli", "The command line").app(prog_name="fastnb")
        except SystemExit as ending:
            if not isinstance(ending.__context__, BrokenPipeError):  # typer calls that a failure
                raise
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
    except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
        if not was_stopped():
            messages.show_error(error)
        sys.exit(1)
