"""A tokenizer that is a regular expression: it gives its tokens, or is refused, within seconds."""

import contextlib
import io
import marshal
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress

from fastnb.text import matching
from fastnb.text.backtracking import BoundedPattern

# A comment that starts a pattern, which is then matched as CountVectorizer does it: on the text in
# lower case, with a group as the token, and with nothing normalised.
AS_SCIKIT_LEARN = "(?#as scikit-learn)"
LONGEST_PATTERN = 100_000  # it takes about a second to parse and compile


@lru_cache(32)
def compiled(pattern: str) -> BoundedPattern:
    if len(pattern) > LONGEST_PATTERN:
        raise re.error(f"it has {len(pattern):,} characters, and the limit is {LONGEST_PATTERN:,}")
    return BoundedPattern(pattern)


def tokens_of(
    pattern: str, texts: list[str], lowercase: bool, first_row: int
) -> Iterator[list[str]]:
    """Each text's. Those that the pattern might be slow on are cut in a child process."""
    bounded, by_group = compiled(pattern), pattern.startswith(AS_SCIKIT_LEARN)
    texts = list(map(str.lower, texts)) if by_group and lowercase else texts
    are_quick = list(map(bounded.is_quick_on, texts))
    others = [str.__str__(text) for text, quick in zip(texts, are_quick, strict=True) if not quick]
    here = matching.tokens_of(bounded.compiled, by_group, compress(texts, are_quick))
    apart = _in_child_process(pattern, by_group, others)
    for row, is_quick in enumerate(are_quick, first_row):
        if (tokens := next(here if is_quick else apart, None)) is None:
            raise ValueError(
                f"The tokenizer pattern {pattern.removeprefix(AS_SCIKIT_LEARN)!r:.80} takes too "
                f"much time or memory, and was stopped at row {row}. Train the model with a "
                "pattern that backtracks less: one in which no two repeats, or rounds of a "
                "repeat, can match the same text."
            )
        yield tokens


def _in_child_process(pattern: str, by_group: bool, texts: list[str]) -> Iterator[list[str]]:
    """As `matching.tokens_of`. The process starts when the first text is asked for."""
    answers = io.BytesIO()
    if sys.executable and not getattr(sys, "frozen", False):  # else it is not Python
        request = marshal.dumps(marshal.dumps((pattern, by_group, texts)))
        command = [sys.executable, "-I", "-S", matching.__file__]
        answers = io.BytesIO(subprocess.run(command, input=request, capture_output=True).stdout)
    if answers.read(1) != marshal.dumps(True):
        raise RuntimeError(
            "The tokenizer pattern might be slow on these documents, so it must run in a child "
            f"process, but {sys.executable!r} did not start as Python. Set sys.executable."
        )
    with contextlib.suppress(EOFError):
        while True:
            yield marshal.loads(marshal.load(answers))
