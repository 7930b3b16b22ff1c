"""Writes v<format version>/: saved objects, and the answers that every later release must give.

Run it with a release's own code, once for each new format version or model. It writes in the folder
of the release's newest format, and keeps the files that are already there.
"""

import json
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from itertools import chain
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import fastnb
from fastnb import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MixedNB,
    MultiLabel,
    MultinomialNB,
    SequenceNB,
    TextNB,
)
from fastnb.engine.statistics import forms
from fastnb.models import archive
from fastnb.text import Vectorizer

HERE = Path(__file__).parent

X = [[3, 0, 1, 0, 0], [2, 1, 0, 0, 0], [0, 2, 2, 0, 0], [0, 1, 4, 0, 0], [1, 0, 0, 0, 1]]
Y = ["ham", "ham", "spam", "spam", "ham"]
WEIGHTS = [1, 0.5, 2, 1, 1]
MORE = {"X": [[1, 1, 0, 2, 0], [0, 1, 1, 1, 0]], "y": ["eggs", "eggs"]}
PROBE = [[1, 1, 1, 0, 0], [0, 2, 3, 1, 0]]

TEXTS = ["See you at the café", "Lunch at noon?", "WIN cash now", "Cash, cash: 猫", "See the cat"]
MORE_TEXTS = {"X": ["Eggs for lunch", "win eggs"], "y": ["eggs", "eggs"]}
TEXT_PROBE = ["Cash at the CAFÉ", "win a 猫, see you"]

KINDS = ["gaussian", "kernel", "bins", "poisson", "categorical", "text", "ignore"]
COLUMNS = {kind: kind for kind in KINDS} | {"own text": TextNB(kind="bernoulli", min_length=2)}


def table(numbers, texts, late):
    """A column of each kind, and one whose kind the file leaves unsettled."""
    initials = [text[0] for text in texts]
    cells = [numbers, numbers, numbers, numbers, initials, texts, texts, texts]
    return dict(zip(COLUMNS, cells, strict=True)) | {"late": late}


def cases():
    """By name: an unfitted model, its rows, those it learns after loading, and those it scores."""
    for kind in (MultinomialNB, ComplementNB, BernoulliNB, GaussianNB, CategoricalNB):
        yield kind.__name__, kind(temperature=2.0), X, MORE, PROBE
    options = {"stop_words": {"at", "the"}, "ngram_range": (1, 2)}
    yield "TextNB", TextNB(temperature=2.0, **options), TEXTS, MORE_TEXTS, TEXT_PROBE
    yield (
        "MixedNB",
        MixedNB(COLUMNS, class_alpha=1.0, temperature=2.0),
        table([1, 2, 7, 9, None], TEXTS, [None] * 5),
        MORE_TEXTS | {"X": table([4, 5], MORE_TEXTS["X"], [0.5, 1.5])},
        table([2, 6], TEXT_PROBE, [1.0, None]),
    )

    gaps = np.where(np.eye(5), np.nan, X)
    named = pd.DataFrame(X, columns=list("abcde"))
    yield "multinomial-named", MultinomialNB(alpha=np.arange(1, 6) / 4), named, MORE, PROBE
    yield "complement-norm", ComplementNB(norm=True, alpha=0.5), X, MORE, PROBE
    yield "bernoulli-gaps", BernoulliNB(binarize=1.5), gaps, MORE, PROBE
    yield "gaussian-gaps", GaussianNB(var_smoothing=0.01), gaps, MORE, PROBE
    yield "categorical-gaps", CategoricalNB(min_categories=3, unseen="ignore"), gaps, MORE, PROBE
    for name, options in {
        "bernoulli": {"kind": "bernoulli", "stop_words": "english", "strip_accents": True},
        "complement": {"kind": "complement", "weighting": "log-l2", "max_features": 6},
        "characters": {"analyzer": "char_wb", "ngram_range": (2, 3), "unseen": "ignore"},
        "stems": {"stem": "porter", "lowercase": False, "weighting": "binary"},
    }.items():
        yield f"text-{name}", TextNB(**options), TEXTS, MORE_TEXTS, TEXT_PROBE
    values = {
        "flag": [True, False, True, None, False],
        "written flag": ["TRUE", "FALSE", "TRUE", "TRUE", "FALSE"],
        "number": [1, 2.5, 1, 3, None],
        "written number": ["1.0", "007", "1.0", "2.50", "n/a"],
        "declared": pd.Categorical(list("rrbbr"), list("rgb")),
    }
    rows = pd.DataFrame(values).astype(object).where(pd.notna, None).to_dict("records")
    yield (
        "mixed-categories",
        MixedNB(dict.fromkeys(values, "categorical")),
        pd.DataFrame(values),
        {"X": rows[:2], "y": MORE["y"]},
        rows,
    )


def listed_grids():
    """As `cases`, with labels: enough classes and values that the grids are saved as lists."""
    values = np.arange(600) ** 1.5 / 8
    rows, probe = np.column_stack([values] * 3), [[2.0, 40.0, 900.0], [1500.0, None, 3.0]]
    more = {"X": [[1.0, 2.0, 3.0], [4.0, 5.0, 7.0]], "y": [7, 120]}
    model = MixedNB(dict(enumerate(KINDS[:3])))
    yield "mixed-listed-grids", model, rows, np.arange(600) // 5, more, probe


def further_cases():
    """By name: a fitted model, the rows that it learns after loading, and those that it scores."""
    yield from rules()
    yield from tables()
    yield from texts()
    yield from several_labels()
    yield from recipes()
    yield genes("SequenceNB")


def genes(name):
    """Three pairs of kin. The probes are a gene's part, two kin joined, and too short."""
    random = np.random.default_rng(0)
    bases = random.integers(0, 4, (3, 200)).repeat(2, axis=0)
    bases = np.where(random.random(bases.shape) < 0.1, random.integers(0, 4, bases.shape), bases)
    X = ["".join(gene) for gene in np.array(list("ACGT"))[bases]]
    probe = [X[0][20:100], X[2][:40] + X[3][40:80], "ACGT"]
    model = SequenceNB(6).fit(X[:5], ["a;b", "a;b", "a;c;d", "a;c;e", "f"])
    return name, model, {"X": X[5:], "y": ["f;g"]}, probe


def rules():
    rule = {"costs": {"spam": 3}, "min_probability": 0.7, "fallback": "unsure"}
    prior = {"ham": 0.2, "spam": 0.5, "eggs": 0.3}
    yield "multinomial-rule", MultinomialNB(**rule).fit(X, Y), MORE, [*PROBE, [0, 0, 0, 1, 0]]
    yield "gaussian-named-prior", GaussianNB(priors=prior).partial_fit(X, Y), MORE, PROBE
    declared = BernoulliNB(class_prior="uniform").partial_fit(X, Y, ["eggs", "ham", "spam"])
    yield "bernoulli-declared", declared, MORE, PROBE
    faded = ComplementNB().fit(X, Y, WEIGHTS).forget(X[:1], Y[:1]).decay(0.3)
    yield "complement-faded", faded, MORE, PROBE
    numbered = CategoricalNB(min_probability=0.9, fallback=-1).fit(X, [5, 5, 7, 7, 5])
    yield "categorical-numbered", numbered, MORE | {"y": [9, 9]}, PROBE


def shop(start, stop):
    """A table, and labels that each of its columns tells something of."""
    n = np.arange(start, stop)
    y = np.where(n % 3, "ham", "spam")
    columns = {
        "x": np.sin(n).round(2) + 2 * (n % 3 == 0),
        "n": n % 3 + n % 4,
        "colour": np.array(["red", "green", "blue", "red"])[n % 6 // 2 + n % 2],
        "day": (np.datetime64("2020-01-01") + n % 3 * 40 + n).astype(str),
        "note": np.array(TEXTS)[(n % 3 == 0) * 2 + n % 2],
    }
    return {name: cells.tolist() for name, cells in columns.items()}, y.tolist()


SHOP = {"day": "date", "note": "text"}


def tables():
    (rows, y), more, (probe, _) = (
        shop(0, 40),
        dict(zip("Xy", shop(40, 46), strict=True)),
        shop(50, 54),
    )
    far = rows | {"x": [999999.0, *rows["x"][1:]]}
    pairs = [("x", "colour"), ("n", "x")]
    for name, model, learnt in [
        ("dates", MixedNB(SHOP, class_prior="uniform", costs={"spam": 2}), rows),
        ("pairs", MixedNB(SHOP, pairs=pairs, column_weights={"n": 0.5, pairs[0]: 2}), rows),
        ("far-kernel", MixedNB(SHOP, "kernel"), far),
        ("far-bins", MixedNB(SHOP, "bins"), far),
        ("bounded-text", MixedNB(SHOP | {"note": TextNB(max_terms=6, unseen="ignore")}), rows),
    ]:
        yield f"mixed-{name}", model.fit(learnt, y), more, probe


def texts():
    probe = [*TEXT_PROBE, "$5 for the oﬃce!"]
    for name, options in {
        "pattern": {"tokenizer": re.compile(r"[a-z]{3,}")},
        "symbols": {"symbols": True, "normalize": "nfkc"},
        "selected": {"select": 2, "class_prior": "uniform"},
        "bounded": {"max_terms": 6, "unseen": "ignore"},
        "rule": {"costs": {"ham": 2}, "min_probability": 0.9, "fallback": "unsure"},
    }.items():
        yield f"text-{name}", TextNB(**options).fit(TEXTS, Y), MORE_TEXTS, probe
    yield "text-pruned", TextNB().fit(TEXTS, Y).prune(max_terms=5), MORE_TEXTS, probe
    pipeline = make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB()).fit(TEXTS, Y)
    yield "text-imported", fastnb.from_sklearn(pipeline), MORE_TEXTS, probe


def recipes():
    """The other text and table models are the default's, and were calibrated by `fit`."""
    more, probe = dict(zip("Xy", shop(40, 46), strict=True)), shop(50, 54)[0]
    yield "mixed-textbook", MixedNB(SHOP, textbook=True).fit(*shop(0, 40)), more, probe
    yield "mixed-batches", MixedNB(SHOP).partial_fit(*shop(0, 40)), more, probe
    probe = [*TEXT_PROBE, "nothing known"]
    yield "text-textbook", TextNB(textbook=True).fit(TEXTS, Y), MORE_TEXTS, probe
    yield "text-batches", TextNB().partial_fit(TEXTS, Y), MORE_TEXTS, probe
    yield "gaussian-calibrated", GaussianNB().fit(X, Y).calibrate(PROBE, Y[1:3]), MORE, PROBE
    rows = [[np.sin(n).round(2), "pq"[n % 2], None if n % 7 else n] for n in range(200)]
    y = [Y[2 * int((x > 0) ^ (letter == "p"))] for x, letter, _ in rows]
    more, probe = MORE | {"X": [[0.5, "r", 3], [2, "p", None]]}, [[0.3, "p", None], [-1, "new", 7]]
    yield "mixed-chosen-pairs", MixedNB().fit(rows, y), more, probe


TAGS = [["food"], ["food", "time"], ["cash"], ["cash", "pets"], []]


def several_labels():
    new = {"y": [["eggs", "food"], []]}
    for inner in (MultinomialNB(costs={"pets": 9}), ComplementNB(), GaussianNB(), CategoricalNB()):
        name = type(inner).__name__.removesuffix("NB").lower()
        yield f"multilabel-{name}", MultiLabel(inner).fit(X, TAGS, WEIGHTS), MORE | new, PROBE
    matrix, more = np.array(X)[:, 1:4] > 1, MORE | {"y": [[1, 0, 1], [0, 0, 0]]}
    yield "multilabel-dense", MultiLabel(BernoulliNB()).fit(X, matrix), more, PROBE
    yield (
        "multilabel-sparse",
        MultiLabel(BernoulliNB()).fit(X, sparse.csr_array(matrix)),
        more,
        PROBE,
    )
    declared = MultiLabel(TextNB(select=3)).partial_fit(TEXTS, TAGS, {"eggs", *chain(*TAGS)})
    yield "multilabel-declared", declared, MORE_TEXTS | new, TEXT_PROBE
    yield "multilabel-text", MultiLabel(TextNB()).fit(TEXTS, TAGS), MORE_TEXTS | new, TEXT_PROBE
    rows, more, probe = shop(0, 20)[0], {"X": shop(40, 42)[0]} | new, shop(50, 54)[0]
    rows["x"][0] = 999.0
    for name, inner in [
        ("kernel", MixedNB(SHOP | {"x": "kernel"})),
        ("pairs", MixedNB(SHOP, "bins", pairs=[("n", "colour")])),
    ]:
        yield f"multilabel-{name}", MultiLabel(inner).fit(rows, TAGS * 4), more, probe


def mapped():
    """As `further_cases`, to be saved with their weights."""
    yield genes("sequence-mapped")
    yield "multinomial-mapped", MultinomialNB(alpha=0).fit(X, Y), MORE, [[1, 1, 1, 0, 0]]
    gaps = np.where(np.eye(5), np.nan, X)
    yield "bernoulli-mapped", BernoulliNB(binarize=1.5).fit(gaps, Y), MORE, PROBE
    yield "text-mapped", TextNB("bernoulli", max_features=8).fit(TEXTS, Y), MORE_TEXTS, TEXT_PROBE
    yield "text-blend-mapped", TextNB().fit(TEXTS, Y), MORE_TEXTS, [*TEXT_PROBE, "nothing known"]
    with mock.patch.multiple(forms, DENSE_CELLS=0, DENSE_CELLS_OF_FEW=0, SPARSE_FILL=1e9):
        yield "complement-lists-mapped", ComplementNB().fit(X, Y), MORE, PROBE
        yield "text-lists-mapped", TextNB().fit(TEXTS, Y), MORE_TEXTS, TEXT_PROBE


def said_by(model, probe):
    """A model's answers, in JSON's types."""
    labels, whys = model.predict(probe), model.explain(probe, 99)
    labels = labels.toarray() if sparse.issparse(labels) else labels
    whys = [why for row in whys for why in (row.values() if isinstance(row, dict) else [row])]
    return {
        "classes": model.classes_.tolist(),
        "class_count": model.class_count_.tolist(),
        "labels": labels if isinstance(labels, list) else labels.tolist(),
        "probabilities": model.predict_proba(probe).tolist(),
        "evidence": [{str(k): v for k, v in why.contributions if abs(v) > 1e-6} for why in whys],
    }


def commands():
    """By name: the flags of `fastnb train`, its file, and one that only its habits can read."""
    header = "paid;day;size;label\n"
    rows = [
        f"€{n % 2 + 1}.{n}00,50;{n + 13}/0{n % 2 + 1}/2020;{n},5;{Y[n % 2 * 2]}\n" for n in range(9)
    ]
    rows.append("€1.000,50;25/01/2020;none;ham\n")
    probe = "paid;day;size\n€1.250;01/02/2020;none\n€2.250;02/01/2020;3\n"
    yield "habits.csv", ["--missing", "none", "--date", "day"], header + "".join(rows), probe
    rows = [
        f"{text.replace(',', '')},{';'.join(tags)}\n"
        for text, tags in zip(TEXTS, TAGS, strict=True)
    ]
    flags = ["--label-sep", ";", "--text", "note", "--sep", ","]
    yield "tags.csv", flags, "note,tags\n" + "".join(rows), "note\nwin cash now\nlunch at noon\n"
    yield "counts.svm", [], "1 0:3 2:1\n1 0:2 1:1\n2 1:2 2:2\n", "1 1:1\n2 2:3\n"


def command(*words):
    line = [sys.executable, "-m", "fastnb", *map(str, words)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def wide():
    """With enough classes and columns that its counts are kept as lists."""
    rows = np.arange(40)
    return sparse.csr_array((rows + 1.0, (rows, rows * 7001)), (40, 300_000)), rows


def others():
    """By name: an object that only pickle saves."""
    model = MixedNB().fit(table([1, 2, 7, 9, 3], TEXTS, [1] * 5), Y)
    yield "Vectorizer", Vectorizer(ngram_range=(1, 2), min_df=2).fit(TEXTS)
    yield "Report", fastnb.cross_validate(MultinomialNB(), X, Y, 2, sample_weight=WEIGHTS)
    yield "Explanation", MultinomialNB().fit(X, Y).explain(PROBE)[0]
    yield "Tables", model.tables()
    yield "unfitted", MixedNB(COLUMNS, alpha=0.5)
    yield "tuned", fastnb.tune(MultinomialNB(), X, Y, folds=2)
    yield "wide", MultinomialNB().fit(*wide())
    yield "Vectorizer-bounded", Vectorizer(tokenizer=str.split, max_terms=5).fit(TEXTS)
    unsure = MultinomialNB(costs={"spam": 3}, min_probability=0.9, fallback="unsure").fit(X, Y)
    yield "Report-rule", fastnb.evaluate(unsure, X, Y, WEIGHTS)
    tagger = MultiLabel(TextNB(tokenizer=str.split)).fit(TEXTS, TAGS)
    yield "MultiLabelReport", fastnb.evaluate(tagger, TEXTS, TAGS, WEIGHTS)
    paired = MixedNB(SHOP, pairs=[("n", "colour")], column_weights={"x": 2}, costs={"ham": 2})
    yield "Explanation-cells", paired.fit(*shop(0, 20)).explain(shop(50, 51)[0])[0]
    yield "Tables-pairs", paired.tables()
    yield "unfitted-multilabel", MultiLabel(TextNB(select=3))
    yield "awaiting", MultinomialNB().partial_fit([], [], ["eggs", "ham", "spam"])
    yield "tagger", tagger


def answers_of(name, value):
    """What one of the other objects says, in JSON's types."""
    return {
        "Vectorizer": lambda: value.transform(TEXT_PROBE).toarray().tolist(),
        "Report": lambda: value.to_dict(),
        "MultiLabelReport": lambda: value.to_dict(),
        "awaiting": lambda: value.partial_fit(X, Y).classes_.tolist(),
        "tagger": lambda: said_by(value, TEXT_PROBE),
        "tuned": lambda: [value.tuning_, value.predict_proba(PROBE).tolist()],
        "wide": lambda: value.predict_log_proba(wide()[0][:3]).tolist(),
    }.get(name.partition("-")[0], lambda: repr(value))()


def main():
    def keep(name, write):
        if not (path := HERE / f"v{archive.VERSION}" / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path)

    def keep_pickle(name, value):
        keep(f"{name}.pickle", lambda path: path.write_bytes(pickle.dumps(value, 4)))

    def keep_answers(name, answers):
        keep(f"{name}.json", lambda path: path.write_text(json.dumps(answers) + "\n"))

    fitted = [(name, model.fit(rows, Y, WEIGHTS), *rest) for name, model, rows, *rest in cases()]
    fitted += [(name, model.fit(rows, y), *rest) for name, model, rows, y, *rest in listed_grids()]
    for name, model, more, probe in fitted:
        keep(f"{name}.fastnb", model.save)
        keep_pickle(name, model)
        expected = {
            "probe": probe,
            "classes": model.classes_.tolist(),
            "log_proba": model.predict_log_proba(probe).tolist(),
            "more": more,
            "log_proba_after_more": model.partial_fit(**more).predict_log_proba(probe).tolist(),
        }
        keep_answers(name, expected)
    for name, model, more, probe in chain(further_cases(), mapped()):
        keep(f"{name}.fastnb", partial(model.save, mmap=name.endswith("mapped")))
        keep_pickle(name, model)
        expected = {"probe": probe, "said": said_by(model, probe), "more": more}
        keep_answers(
            name, expected | {"said_after_more": said_by(model.partial_fit(**more), probe)}
        )
    for name, value in others():
        keep_pickle(name, value)
        keep_answers(name, answers_of(name, value))
    for name, flags, rows, probe in commands():
        with tempfile.TemporaryDirectory() as folder:
            data, model = Path(folder, name), Path(folder, "model")
            data.write_text(rows, "utf-8")
            command("train", data, *flags, "-o", model)
            data.write_text(probe, "utf-8")
            printed = command("predict", model, data, "--proba")
            keep(f"commands/{name}.fastnb", partial(shutil.copy, model))
            keep_answers(f"commands/{name}", {"probe": probe, "printed": printed})


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
