"""Fuzz the tokenizer: any text, with any options, must give the tokens of its plain twin.

python fuzz/tokens.py CORPUS_FOLDER -max_total_time=600
"""

import sys
from collections import Counter
from pathlib import Path

import atheris

sys.path.append(str(Path(__file__).parents[1] / "tests" / "text"))
# The table of every code point would take minutes to build if it were traced.
with atheris.instrument_imports(["fastnb.text", "text_twin"], ["fastnb.text.characters"]):
    import text_twin

    from fastnb.text import Vectorizer

OPTIONS = {
    "lowercase": [True, False],
    "strip_accents": [False, True],
    "stop_words": [None, ["a", "The", "é"]],
    "stem": [None, lambda word: word[:-1]],
    "analyzer": ["word", "char", "char_wb"],
    "ngram_range": [(1, 1), (1, 2), (2, 4)],
    "min_length": [1, 3],
}
# Text in each of Python's widths. The last reaches rare planes and surrogates in one mutation.
ENCODINGS = ["utf-8", "latin-1", "utf-16-le"]
SEED = "The CAFE\u0301 isn't ΟΔΟΣ\f猫が好きiPhone15 น้ำดี\f한국어 \u1112\u1161 İß \U0001d400😀 a\0b"


def decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding, "surrogatepass")
    except UnicodeDecodeError:
        return data.decode(encoding, "ignore")


def compare(data: bytes) -> None:
    choices = atheris.FuzzedDataProvider(data)
    options = {name: choices.PickValueInList(values) for name, values in OPTIONS.items()}
    encoding = choices.PickValueInList(ENCODINGS)
    documents = decoded(choices.ConsumeBytes(len(data)), encoding).split("\f")
    vectorizer = Vectorizer(**options)
    expected = [text_twin.tokenize(document, **options) for document in documents]
    found = [vectorizer.tokenize(document) for document in documents]
    assert found == expected, ascii((options, documents, found, expected))
    if any(expected):
        counts, terms = vectorizer.fit_transform(documents), vectorizer.get_feature_names_out()
        assert (vectorizer.transform(documents) != counts).nnz == 0
        for row, tokens in zip(counts.toarray(), expected, strict=True):
            assert {terms[column]: row[column] for column in row.nonzero()[0]} == Counter(tokens)


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, encoding in enumerate(ENCODINGS):  # choices are read from the end
        seed = SEED.encode(encoding, "ignore") + bytes([number]) + bytes(len(OPTIONS))
        (corpus / encoding).write_bytes(seed)
    atheris.Setup(sys.argv, compare)
    atheris.Fuzz()
