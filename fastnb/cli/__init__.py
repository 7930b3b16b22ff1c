"""The command line. It reads flags and files and prints; the arithmetic is the library's."""

import io
import os
import signal
import sys
import warnings

from fastnb.cli import messages
from fastnb.engine.runtime.warn import warning_once
from fastnb.extras import require


def main() -> None:
    warnings.showwarning = messages.show_warning
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):  # an exit removes the temporary files
        stop = getattr(signal, name, None)
        if stop and signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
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
        messages.show_error(error)
        sys.exit(1)
