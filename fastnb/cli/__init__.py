"""The command line. It reads flags and files and prints; the arithmetic is the library's."""

import os
import signal
import sys


def main() -> None:
    """Signals are caught before anything slow is imported, so that Ctrl-C is always quiet."""
    status = 0

    def stop(number: int, _: object) -> None:
        nonlocal status
        status = 128 + number
        sys.unraisablehook = lambda _: os._exit(status)  # a callback can't pass the exit on
        sys.exit(status)  # which removes the temporary files

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
    try:
        from fastnb.cli.messages import run

        run(lambda: bool(status))
    finally:
        if status:  # a library may have turned the exit into an error of its own
            sys.exit(status)
