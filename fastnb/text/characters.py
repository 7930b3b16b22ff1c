"""Each character's role and a word's normal form, from Python's Unicode tables."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator

import numpy as np

from fastnb.engine.runtime.arrays import Array
from fastnb.kernels.text import Role, Symbols, Trait

# How the names of letters begin in scripts that are written without spaces.
UNSPACED = (
    "CJK ", "IDEOGRAPHIC ", "HIRAGANA ", "KATAKANA", "HALFWIDTH KATAKANA", "HENTAIGANA ",
    "BOPOMOFO ", "YI ", "THAI ", "LAO ", "KHMER ", "MYANMAR ", "TAI THAM ", "TAI LE ", "TAI VIET ",
    "NEW TAI LUE ", "JAVANESE ", "BALINESE ",
)  # fmt: skip
MORE_UNSPACED = ("AHOM ", "BATAK ", "BUGINESE ", "KAWI ", "KHITAN ", "MAKASAR ", "NUSHU ", "TANGUT")
FOLD = "fold"  # the default of `normalize`. The others read text as earlier releases did.
# The diacritics that any script may use, and Hebrew and Arabic points. The vowel signs of Indic
# scripts and the voicing marks of kana are parts of letters, and stay.
ACCENTS = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u0652\u0670]"
)
CODE_POINTS = {0: 0x80, 1: 0x100, 2: 0x10000, 4: 0x110000}  # by a string's bytes a character
LONG_WORD = 256
JOINER = "\u200d"
CONTEXTUAL = "\u03a3\u0130\u0345"  # what their case becomes depends on their neighbours
TRADE_MARKS = "\u2122\u2120"  # as letters, they would change the word before them
JAMO = slice(0x1100, 0x1200)  # the letters that Hangul syllables are composed of
VIRAMA = 9  # the combining class of the mark that most Indic words have
PICTURES = range(0x1F000, 0x1FB00)  # with room for new ones
TONES = range(0x1F3FB, 0x1F400)
FLAG_LETTERS, TAGS = range(0x1F1E6, 0x1F200), range(0xE0020, 0xE0080)

Case = Callable[[str], str]


def caseless(text: str) -> str:
    """Turkish pairs I with a dotless i, and i with a dotted I, so all four must be one letter."""
    return text.casefold().replace("\u0131", "i").replace("i\u0307", "i")


def caseless_but_dotless(text: str) -> str:
    return "\u0131".join(map(caseless, text.split("\u0131")))


def is_format(character: str) -> bool:
    """As in Unicode's word rules, these split no word. The zero-width space does."""
    return unicodedata.category(character) == "Cf" and character != "\u200b"


def is_symbol(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "PS" or (category == "Cn" and ord(character) in PICTURES)


def without_formats(word: str, has_symbols: bool) -> str:
    """An emoji keeps the joiners and the tags that are part of it."""
    if word.isprintable():
        return word
    if not has_symbols or word[0].isascii() or not is_symbol(word[0]):
        return "".join(itertools.filterfalse(is_format, word))
    kept = (c for c in word if c == JOINER or ord(c) in TAGS or not is_format(c))
    return "".join(kept).rstrip(JOINER)


def role(character: str, symbols: Symbols, unspaced: tuple[str, ...]) -> Role:
    category, point = unicodedata.category(character), ord(character)
    if symbols == Symbols.APART and character == JOINER:
        return Role.JOINER
    if symbols == Symbols.APART and is_symbol(character):
        emoji = Role.TONE if point in TONES else Role.FLAG if point in FLAG_LETTERS else Role.SYMBOL
        return Role.LONER if character.isascii() else emoji
    if symbols == Symbols.IN_WORDS:
        is_gap = character.isspace() or category in ("Cc", "Cs")
        return Role.SEPARATOR if is_gap else Role.LETTER
    if category[0] == "M" or is_format(character):
        return Role.MARK
    # The only letters without names in Python's tables are Tangut.
    if category in ("Lo", "Lm", "Nl") and unicodedata.name(character, "TANGUT").startswith(
        unspaced
    ):
        return Role.LONER
    return Role.LETTER if category[0] in "LN" else Role.SEPARATOR


@functools.cache
def roles(widest: int, symbols: Symbols, normalize: str) -> Array:
    """The role of every character that fits in `widest` bytes."""
    unspaced = UNSPACED + MORE_UNSPACED * (normalize == FOLD)
    table = np.full(CODE_POINTS[widest], role("\U000e0fff", symbols, unspaced), np.uint8)
    # The other planes are unassigned or private, like the character above.
    assigned = itertools.chain(range(0x40000), range(0xE0000, 0xE1000))
    points = list(itertools.takewhile(lambda point: point < len(table), assigned))
    table[points] = [role(chr(point), symbols, unspaced) for point in points]
    return table


@functools.cache
def spellings(widest: int, symbols: Symbols, normalize: str, case: Case) -> Array:
    """What `scan` writes for each character under 2^16: three bytes, and how many of them count."""
    folded = (c if c in CONTEXTUAL else case(c) for c in _every(min(widest, 2)))
    written = [form.encode(errors="surrogatepass") for form in folded]
    # A form that doesn't fit is made later, once for each distinct word.
    forms = np.array([b if len(b) < 4 else chr(i).encode() for i, b in enumerate(written)], "S4")
    forms[roles(widest, symbols, normalize)[: len(forms)] == Role.SEPARATOR] = b""
    table = forms.view(np.uint8).reshape(-1, 4)
    table[:, 3] = np.count_nonzero(table, axis=1).clip(1)
    return table


@functools.cache
def traits(widest: int, case: Case, strip_accents: bool) -> Array:
    """Of every character of one or two bytes, such that a plain word is in its normal form."""
    is_plain = np.array(list(map(str.isprintable, _every(widest))))
    is_plain[JAMO] = False
    table = np.zeros(len(is_plain), np.uint8)
    for character in _every(widest):
        parts = unicodedata.decomposition(character).split()
        if len(parts) == 2 and not parts[0].startswith("<"):
            first, second = (int(part, 16) for part in parts)
            if unicodedata.combining(chr(second)) in (0, VIRAMA):
                table[first] |= Trait.FIRST.value
                table[second] |= Trait.SECOND.value
        is_mark = unicodedata.category(character)[0] == "M"
        if (parts or is_mark or case(character) != character) and (
            unicodedata.combining(character) not in (0, VIRAMA)  # one class needs no sorting
            or normal_form(character, case, strip_accents) != character
        ):
            is_plain[ord(character)] = False
    return table | is_plain


def _every(widest: int) -> Iterator[str]:
    return map(chr, range(CODE_POINTS[widest]))


def compatible_form(text: str, normalize: str) -> str:
    """With what `normalize` does beyond NFC."""
    if normalize == "nfc" or unicodedata.is_normalized("NFKC", text):
        return text
    return text.translate(_compatible_forms(4, normalize))


@functools.cache
def _compatible_forms(widest: int, normalize: str) -> dict[int, str]:
    """A character at a time, it takes linear time on any text, which `normalize` doesn't."""
    return {
        ord(character): form
        for character in filter(
            unicodedata.decomposition, itertools.islice(_every(widest), 0x20000)
        )
        if (form := unicodedata.normalize("NFKC", character))
        != unicodedata.normalize("NFC", character)
        and not (normalize == FOLD and character in TRADE_MARKS)
    }


@functools.cache
def respellings(widest: int, symbols: Symbols, normalize: str) -> tuple[Array, dict[int, str]]:
    """Which characters have a compatible form that matters to the words, and the forms."""
    forms, of_point = _compatible_forms(widest, normalize), roles(widest, symbols, normalize)
    has_form = np.zeros(len(of_point), np.uint8)
    for point, form in forms.items():
        has_form[point] = of_point[point] or any(role(c, symbols, ()) for c in form)
    return has_form, forms


def normal_form(word: str, case: Case, strip_accents: bool) -> str:
    # Folding makes a letter of the iota that is written below, so the marks are ordered first.
    word = case(word if case in (str, str.lower) else _decomposed(word))
    if strip_accents:
        word = ACCENTS.sub("", _decomposed(word))
    return unicodedata.normalize("NFC", word if len(word) < LONG_WORD else _decomposed(word))


def _decomposed(word: str) -> str:
    if len(word) < LONG_WORD:
        return unicodedata.normalize("NFD", word)
    # `normalize` orders a run of marks by insertion, in quadratic time.
    characters = "".join(unicodedata.normalize("NFD", character) for character in word)
    runs = itertools.groupby(characters, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
