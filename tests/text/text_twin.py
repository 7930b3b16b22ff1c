"""The tokenizer in plain Python. It normalises the whole document first, and keeps no tables."""

import unicodedata

from fastnb.text.characters import ACCENTS, UNSPACED


def is_loner(character):
    is_letter = unicodedata.category(character) in ("Lo", "Lm", "Nl")
    return is_letter and unicodedata.name(character, "").startswith(UNSPACED)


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
):
    def normal(word):
        word = unicodedata.normalize("NFD", word.lower() if lowercase else word)
        return unicodedata.normalize("NFC", ACCENTS.sub("", word) if strip_accents else word)

    cut = words_of if analyzer == "word" else words_with_symbols
    words = map(normal, cut(unicodedata.normalize("NFC", text)))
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
