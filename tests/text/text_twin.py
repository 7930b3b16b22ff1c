"""The tokenizer in plain Python. It normalises the whole document first, and keeps no tables."""

import re
import unicodedata

from fastnb.text.characters import ACCENTS, MORE_UNSPACED, UNSPACED


def is_loner(character):
    is_letter = unicodedata.category(character) in ("Lo", "Lm", "Nl")
    return is_letter and unicodedata.name(character, "TANGUT").startswith(UNSPACED + MORE_UNSPACED)


def words_of(text):
    words, is_open = [], False
    for character in text:
        kind = unicodedata.category(character)[0]
        if unicodedata.category(character) == "Cf" and character != "\u200b":
            continue
        if kind == "M":
            if is_open:
                words[-1] += character
        elif kind not in "LN":
            is_open = False
        elif is_open and not is_loner(character) and not is_loner(words[-1][0]):
            words[-1] += character
        else:
            words.append(character)
            is_open = True
    return words


def sort_of(character):
    """A letter for each sort of character, so that a pattern can say what a token is."""
    category, point = unicodedata.category(character), ord(character)
    if category[0] in "PS" or (category == "Cn" and 0x1F000 <= point < 0x1FB00):
        is_tone, is_flag = 0x1F3FB <= point <= 0x1F3FF, 0x1F1E6 <= point <= 0x1F1FF
        return "1" if character.isascii() else "t" if is_tone else "f" if is_flag else "e"
    if category[0] == "M" or is_format(character):
        return "j" if character == "\u200d" else "m"
    return "1" if is_loner(character) else "l" if category[0] in "LN" else " "


def is_format(character):
    return unicodedata.category(character) == "Cf" and character != "\u200b"


def words_and_symbols(text):
    emoji = r"(?:ff|[et]|f(?=[mj]))(?:j+e|[mjt])*|f"
    for match in re.finditer(rf"l[lmj]*|1[mj]*|(?P<emoji>{emoji})", "".join(map(sort_of, text))):
        spared = {"\u200d", *map(chr, range(0xE0020, 0xE0080))} if match["emoji"] else ()
        word = text[match.start() : match.end()]
        yield "".join(c for c in word if c in spared or not is_format(c)).rstrip("\u200d")


def words_with_symbols(text):
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text).split()


def runs(units, least, most):
    return [units[i : i + n] for n in range(least, most + 1) for i in range(len(units) - n + 1)]


def tokenize(
    text,
    lowercase=True,
    strip_accents=False,
    stop_words=None,
    stem=None,
    lemmatize=None,
    analyzer="word",
    ngram_range=(1, 1),
    min_length=1,
    tokenizer=None,
    symbols=False,
    normalize="fold",
):
    def compatible(text):
        pieces = re.split("([™℠])", text) if normalize == "fold" else [text]
        form = "NFC" if normalize == "nfc" else "NFKC"
        return "".join(p if i % 2 else unicodedata.normalize(form, p) for i, p in enumerate(pieces))

    def normal(word):
        if lowercase and normalize == "fold":
            word = re.sub("[i\u0131]\u0307?", "i", unicodedata.normalize("NFD", word).casefold())
        elif lowercase:
            word = word.lower()
        word = unicodedata.normalize("NFD", word)
        return unicodedata.normalize("NFC", ACCENTS.sub("", word) if strip_accents else word)

    cut = words_with_symbols if analyzer != "word" else words_and_symbols if symbols else words_of
    if tokenizer is None:
        words = map(normal, cut(compatible(text)))
    else:
        words = (normal(compatible(match[0])) for match in re.finditer(tokenizer, text))
    stopped = set(map(normal, stop_words or ()))
    words = [word for word in words if len(word) >= min_length and word not in stopped]
    for reduce in filter(None, (lemmatize, stem)):
        words = map(reduce, words)
    words, (least, most) = list(filter(None, words)), ngram_range
    if analyzer == "word":
        return [" ".join(run) for run in runs(words, least, most)]
    if analyzer == "char":
        return runs(" ".join(words), least, most)
    return [run for word in words for run in runs(f" {word} ", min(least, len(word) + 2), most)]
