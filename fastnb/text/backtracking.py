"""A bound on the steps that `re` takes over a document, read from the pattern's parse tree.

The bound depends on the document's length, and on its longest word: a run without a space. It is
worked out once, for a grid of both.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

import numpy as np

LONGEST_PATTERN = 100_000  # it takes about a second to parse and compile
LENGTHS = 2.0 ** np.arange(31)[:, None].clip(7)  # for each bit length of a document's length
WORDS = np.floor(2 ** np.arange(0, 30.5, 0.5))
# A step took up to 3 ns, so this is under two seconds, and one more for a million characters.
MOST_STEPS = 2**29 + 2**8 * LENGTHS
ROUND = 16  # steps charged for a round of a repeated group, which also holds memory
# `re` compiles a set by listing its characters under 2^16, in up to 0.15 µs each.
MOST_LISTED, LISTED_FOR_A_SET = 1 << 24, 1 << 10

CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
MARKS = frozenset(map(ord, string.punctuation + " ")) - {ord("_")}  # no flag changes these
SPACE = ord(" ")
CATEGORY_MARKS = {"NOT_WORD": MARKS, "NOT_DIGIT": MARKS, "SPACE": {SPACE}}
CATEGORY_MARKS |= {"NOT_SPACE": MARKS - {SPACE}}

Node = tuple[str, Any]


class Cost(NamedTuple):
    """Of part of a pattern, tried at one place. Each number may be a grid."""

    steps: Any
    ways: Any = 1.0  # in which it can match: what follows is tried after each
    takes_spaces: bool = False


@lru_cache(32)
class BoundedPattern:
    """A compiled pattern, which knows the documents that it is sure to get through quickly."""

    def __init__(self, pattern: str) -> None:
        if (size := len(pattern)) > LONGEST_PATTERN:
            raise re.error(f"it has {size:,} characters, and the limit is {LONGEST_PATTERN:,}")
        tree, self._n_listed = _parser.parse(pattern), 0
        with np.errstate(all="ignore"):
            # After an empty match `re` looks for another, so only a longer one ends the search.
            steps = self._sequence(tree, tree.getwidth()[0] > 0).steps
            steps = steps * LENGTHS * (1 + tree.state.groups / 16)  # a choice saves the groups
        self._longest_words = np.where(steps <= MOST_STEPS, WORDS, 0).max(1).astype(int).tolist()
        if self._n_listed > MOST_LISTED:
            raise re.error("its sets of characters are too many and too wide to compile")
        self.compiled = re.compile(pattern)

    def is_quick_on(self, text: str) -> bool:
        longest, start = self._longest_words[len(text).bit_length()], 0
        while start + longest < len(text):
            start = text.rfind(" ", start, start + longest + 1) + 1
            if not (start and longest):
                return False
        return True

    def _sequence(self, tree: Any, is_last: bool) -> Cost:
        """`is_last` says that nothing after it can fail, so that its first match is final."""
        steps, ways, takes_spaces, following = 1.0, 1.0, False, None
        for node in reversed(list(_nodes(tree))):
            cost = self._node(*node, is_last)
            if is_last or _stops_at(node, following):
                cost = cost._replace(ways=1.0)
            steps, ways = cost.steps + cost.ways * steps, cost.ways * ways
            takes_spaces, following = takes_spaces or cost.takes_spaces, node
            is_last = is_last and node[0] in REPEATS and node[1][0] == 0
        return Cost(steps, ways, takes_spaces)

    def _node(self, kind: str, value: Any, is_last: bool) -> Cost:
        if kind == "IN":
            spans = (span for item, span in value if item.name == "RANGE")
            self._n_listed += LISTED_FOR_A_SET + sum(len(range(1 << 16)[a:b]) for a, b in spans)
        if kind in CHARACTERS:
            return Cost(1 + len(value) / 8 if kind == "IN" else 1, 1, SPACE in _marks(kind, value))
        if kind in REPEATS:
            return self._repeat(is_last, *value)
        if kind in ("BRANCH", "GROUPREF_EXISTS"):
            branches = value[1] if kind == "BRANCH" else (value[1], value[2] or ())
            steps, ways, spaces = zip(*(self._sequence(b, is_last) for b in branches), strict=True)
            return Cost(sum(steps), sum(ways), any(spaces))
        if kind in ("ASSERT", "ASSERT_NOT"):
            return Cost(self._sequence(value[1], False).steps)
        if kind == "ATOMIC_GROUP":
            return self._sequence(value, False)._replace(ways=1.0)
        if kind == "GROUPREF":
            return Cost(LENGTHS, 1.0, True)
        return Cost(1.0 if kind in ("AT", "FAILURE") else np.inf)

    def _repeat(self, is_last: bool, least: int, most: int, tree: Any) -> Cost:
        is_character, body = _is_character(tree), list(_nodes(tree))
        is_last = is_last and (is_character or least <= 1)
        steps, ways, takes_spaces = self._sequence(tree, is_last)
        steps = steps if is_character else steps + ROUND
        reach = LENGTHS if takes_spaces else np.minimum(WORDS, LENGTHS)
        if is_last:
            # A round is charged to the text that it takes, which no later match reads again.
            # Only the least rounds, an empty one and one that fails are charged here.
            return Cost((least + 2) * steps, 1.0, takes_spaces)
        if is_character:
            rounds = np.minimum(most, reach)
            return Cost((rounds + 1) * steps, np.maximum(rounds - least, 0) + 1, takes_spaces)
        if most > 1 and len(body) == 2 and (_stops_at(*body) or _stops_at(body[1], body[0])):
            # As in (-\w+)*, the marks part the rounds, so each end is reached in one way.
            return Cost((reach + 1) * np.min(steps), reach + 1, takes_spaces)
        rounds = np.minimum(most, least + reach + 1)  # past the least, an empty round is the last
        tries = rounds * ways ** (rounds - 1)
        return Cost(1 + tries * steps, 1 + tries * ways, takes_spaces)


def _nodes(tree: Any) -> Iterator[Node]:
    """With each group's contents in its place."""
    for kind, value in tree:
        yield from _nodes(value[-1]) if kind.name == "SUBPATTERN" else [(kind.name, value)]


def _is_character(tree: Any) -> bool:
    return len(tree) == 1 and tree[0][0].name in CHARACTERS


def _marks(kind: str, value: Any) -> set[int]:
    """Those that one character's pattern matches."""
    if kind == "IN":
        marks = set().union(*(_marks(item.name, each) for item, each in value))
        return set(MARKS - marks) if value[0][0].name == "NEGATE" else marks
    if kind == "RANGE":
        return {mark for mark in MARKS if value[0] <= mark <= value[1]}
    if kind == "CATEGORY":
        return set(CATEGORY_MARKS.get(value.name.removeprefix("CATEGORY_"), ()))
    return set(MARKS - {value} if kind in ("ANY", "NOT_LITERAL") else MARKS & {value})


def _stops_at(node: Node, following: Node | None) -> bool:
    r"""Whether a repeated character is followed by a mark that it can't match, as in \w+@."""
    if node[0] not in REPEATS or following is None or not _is_character(node[1][2]):
        return False
    stops = MARKS - _marks(*next(_nodes(node[1][2])))
    listed = _nodes(following[1]) if following[0] == "IN" else [following]
    return all(kind == "LITERAL" and value in stops for kind, value in listed)
