"""Finds a pattern's tokens against the clock.

Nothing can stop `re` from another thread. So where one document might take too long, this file is
run as a script in a child process, which can be ended. It imports only the standard library.
"""

import faulthandler
import io
import marshal
import re
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

# An ordinary pattern takes under 0.2 µs a character, and a list of words 2 ns more for each word.
SPARE_SECONDS = 3.0
SECONDS_A_CHARACTER = 1e-6
SECONDS_FOR_PATTERN = 2e-9  # more, for each character of the pattern
DOCUMENT_COST = 32  # in characters
MOST_OVERLAP = 32  # a group in a lookahead can give the rest of the text at every place
SPARE_BYTES, BYTES_A_CHARACTER = 1 << 29, 256


def tokens_of(
    pattern: re.Pattern[str], by_group: bool, texts: Iterable[str]
) -> Iterator[list[str]]:
    """Each text's matches, or their groups. It stops short once it has fallen too far behind."""
    pace = SECONDS_A_CHARACTER + SECONDS_FOR_PATTERN * len(pattern.pattern)
    spare, by_group = SPARE_SECONDS, by_group and pattern.groups > 0
    for text in texts:
        allowed, start = pace * (len(text) + DOCUMENT_COST), time.thread_time()
        if by_group or not pattern.groups:
            tokens = pattern.findall(text) if text else []
        else:
            tokens = [match[0] for match in pattern.finditer(text)]
        spare = min(spare + allowed - (time.thread_time() - start), SPARE_SECONDS)
        if spare < 0 or (by_group and sum(map(len, tokens)) > MOST_OVERLAP * len(text)):
            return
        yield tokens


def tokens_from_child(pattern: str, by_group: bool, texts: list[str]) -> Iterator[list[str]]:
    """As `tokens_of`. The process starts when the first text is asked for."""
    import subprocess  # which the child would wait for

    answers = io.BytesIO()
    if sys.executable and not getattr(sys, "frozen", False):  # else it is not Python
        request = marshal.dumps((pattern, by_group, list(map(str.__str__, texts))))
        command = [sys.executable, "-I", "-S", __file__]
        answers = io.BytesIO(subprocess.run(command, input=request, capture_output=True).stdout)
    if answers.read(1) != marshal.dumps(True):
        raise RuntimeError(
            "The tokenizer pattern might be slow on these documents, so it must run in a child "
            f"process, but {sys.executable!r} did not start as Python. Set sys.executable."
        )
    with suppress(EOFError):
        while True:
            yield marshal.loads(marshal.load(answers))


def _watched(texts: Iterable[str]) -> Iterator[str]:
    """Has this process ended if one text takes too long, even if its parent is gone."""
    for text in texts:
        seconds = SPARE_SECONDS + SECONDS_A_CHARACTER * len(text)
        if sys.platform == "win32":
            faulthandler.dump_traceback_later(seconds, exit=True)  # its thread needs no GIL
        else:  # of processor time. The parent may have ignored or blocked the signal.
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
            signal.setitimer(signal.ITIMER_PROF, seconds)
        yield text


def _limit_memory(n_bytes: int) -> None:
    """To so many more. A huge count of empty rounds, as in (){999999999}, fills it in seconds."""
    if sys.platform == "linux":
        import resource

        with open("/proc/self/statm") as sizes:
            n_bytes += int(sizes.read().split()[0]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (n_bytes if soft < 0 else min(n_bytes, soft), hard))


def main() -> None:
    """Writes True, and then each text's tokens. Those are packed twice, to be read in one piece."""
    source, by_group, texts = marshal.loads(sys.stdin.buffer.read())
    pattern, out = re.compile(source), sys.stdout.buffer
    _limit_memory(SPARE_BYTES + BYTES_A_CHARACTER * max(map(len, texts)))
    marshal.dump(True, out)
    out.flush()
    for tokens in tokens_of(pattern, by_group, _watched(texts)):
        marshal.dump(marshal.dumps(tokens, 2), out)  # version 2 doesn't look for shared objects
        out.flush()


if __name__ == "__main__":
    main()
