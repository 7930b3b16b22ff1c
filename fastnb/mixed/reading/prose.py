"""Tells text from categories."""

import re
from collections import Counter

from fastnb.mixed.reading.sample import LEAST_ROWS

LONG, SHORT, PHRASE = 6, 3, 1.5  # mean numbers of words
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u1aaf\u1b00-\u1b7f\u1bc0-\u1bff\u3040-\ua48f\ua930-\ua95f"
    "\ua980-\ua9ff\uaa60-\uaadf\uf900-\ufaff\uff66-\uff9f\U00011700-\U0001174f"
    "\U00011ee0-\U00011f5f\U00017000-\U0001b2ff\U00020000-\U0003ffff"
)
# A run of other characters, or two of a script without spaces.
WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
LETTERS = re.compile(rf"[{_UNSPACED}]{{2}}|(?<![^\W_])[^\W\d_{_UNSPACED}]{{2,}}(?![^\W_])")


def mean_words(values: list[str]) -> float:
    return sum(len(WORD.findall(value)) for value in values) / max(1, len(values))


def looks_like_text(seen: Counter[str]) -> bool:
    """Its values are long; or many are new, and have words that some others have too."""
    values, n_rows = list(seen), seen.total()
    n_words, most_differ = mean_words(values[:: 1 + len(values) // 200]), 2 * len(values) > n_rows
    if n_words >= LONG or (n_words >= SHORT and most_differ and any(map(LETTERS.search, values))):
        return True
    if len(values) < LEAST_ROWS or 20 * sum(n == 1 for n in seen.values()) < n_rows:
        return False
    words = [set(LETTERS.findall(value.lower())) for value in values]
    n_values = Counter(word for each in words for word in each)
    shared = {word for word, n in n_values.items() if 2 < n < len(values)}
    most_share = 2 * sum(not each.isdisjoint(shared) for each in words) > len(values)
    return most_share or (len(shared) > 1 and n_words > PHRASE and most_differ)
