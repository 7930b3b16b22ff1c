"""The public data sets. Each reader takes the data folder and gives splits of it."""

import csv
import gzip
import json
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from fastnb import read_table


class Corpus(NamedTuple):
    texts: list[str]
    labels: np.ndarray

    @classmethod
    def of(cls, pairs):
        texts, labels = zip(*pairs, strict=True)
        return cls(list(texts), np.array(labels))


class Split(NamedTuple):
    train: Corpus
    test: Corpus


def _lines(path):
    return path.read_text("utf-8").removesuffix("\n").split("\n")


def _every_fourth(pairs):
    """Is held out, from the first."""
    training = (pair for row, pair in enumerate(pairs) if row % 4)
    return [Split(Corpus.of(training), Corpus.of(pairs[::4]))]


@cache
def newsgroups(folder):
    def read(part):
        with gzip.open(folder / "20news" / f"{part}.jsonl.gz") as file:
            return Corpus.of((post["text"], post["label"]) for post in map(json.loads, file))

    return [Split(read("train"), read("test"))]


def sms_spam(folder):
    return _every_fourth(
        [line.split("\t", 1)[::-1] for line in _lines(folder / "sms/SMSSpamCollection")]
    )


def polarity(folder):
    paths = {label: folder / f"polarity/rt-polarity.{label}" for label in ("pos", "neg")}
    return _every_fourth([(line, label) for label, path in paths.items() for line in _lines(path)])


def nusax(folder):
    def read(part):
        with open(folder / f"nusax/indonesian-{part}.csv", encoding="utf-8", newline="") as file:
            return Corpus.of((row["text"], row["label"]) for row in csv.DictReader(file))

    return [Split(read("train"), read("test"))]


def texts(name, folder):
    paths = (folder / f"texts/{name}-{part}.csv.gz" for part in ("train", "test"))
    tables = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths)
    return [Split(*(Corpus(list(table.text), table.label.to_numpy(str)) for table in tables))]


def corn(folder):
    parts = (arff(folder, f"ReutersCorn-{part}.arff.gz") for part in ("train", "test"))
    return [Split(*(Corpus(list(X["Text"]), y) for X, y in parts))]


def table(name, folder):
    whole = pd.read_csv(folder / f"tables/{name}.csv.gz")
    X, y = whole.iloc[:, :-1], whole.iloc[:, -1].to_numpy(str)
    X, probe, y, truth = train_test_split(X, y, test_size=0.3, random_state=0, stratify=y)
    return [((X, y), (probe, truth))]


def adult(folder):
    def read(name, **options):
        table = pd.read_csv(
            folder / "adult" / name, header=None, skipinitialspace=True, na_values="?", **options
        )
        return table.iloc[:, :-1], table.iloc[:, -1].str.rstrip(".")

    return [(read("adult.data.gz"), read("adult.test.gz", skiprows=1))]


def arff(folder, name):
    """Its columns, and the last as the label."""
    table = read_table(folder / "arff" / name).to_pandas()
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy(str)


def mushroom(folder):
    table = pd.read_csv(folder / "mushroom/agaricus-lepiota.data", header=None, na_values="?")
    return table.iloc[:, 1:], table.iloc[:, 0].to_numpy(str)


def bibtex(folder):
    """Each entry's words as a text, and its tags as a matrix."""
    table = read_table(folder / "arff/bibtex-test.arff.gz").to_pandas() == "1"
    words, tags = (
        table.loc[:, table.columns.str.startswith("TAG_") == own] for own in (False, True)
    )
    return np.array(
        [" ".join(words.columns[row]) for row in words.to_numpy()], object
    ), tags.to_numpy(int)


CORPORA = {
    "20 Newsgroups": newsgroups,
    **{name: partial(texts, name) for name in ("banking77", "trec", "thucnews", "langid")},
    "Reuters corn": corn,
    "NusaX": nusax,
    "SMS spam": sms_spam,
    "Polarity": polarity,
}
TABLES = {"Adult": adult} | {
    name: partial(table, name)
    for name in ("telco", "bank", "titanic", "magic", "letter", "spambase", "shoppers")
}
