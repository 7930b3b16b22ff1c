"""Writes v<format version>/: saved objects, and the answers that every later release must give.

Run it with a release's own code, once for each new format version or model. It keeps the files
that are already there. A model goes to the folder of the version that it is written in.
"""

import datetime
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import fastnb
from fastnb import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MixedNB,
    MultinomialNB,
    TextNB,
)
from fastnb.text import Vectorizer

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


def corrected():
    """Models that were saved rightly or wrongly, and then answered wrongly or not at all."""
    yield "numpy-option", TextNB(weighting=np.str_("binary")).fit(TEXTS, Y)
    numbers = pd.DataFrame(X, columns=pd.Index(map(np.str_, "abcde"), object))
    yield "numpy-names", MixedNB(numeric=np.str_("kernel")).fit(numbers, Y)
    tokyo = datetime.timezone(datetime.timedelta(hours=9))
    times = [datetime.datetime(2020, 1, day, 9, tzinfo=tokyo) for day in (1, 1, 2, 2, 1)]
    flags = ["TRUE", "True", "FALSE", "false", "TRUE"]
    yield "spellings", MixedNB().fit({"time": times, "flag": flags}, Y)


def listed_grids():
    """As `cases`, with labels: enough classes and values that the grids are saved as lists."""
    values = np.arange(600) ** 1.5 / 8
    rows, probe = np.column_stack([values] * 3), [[2.0, 40.0, 900.0], [1500.0, None, 3.0]]
    more = {"X": [[1.0, 2.0, 3.0], [4.0, 5.0, 7.0]], "y": [7, 120]}
    model = MixedNB(dict(enumerate(KINDS[:3])))
    yield "mixed-listed-grids", model, rows, np.arange(600) // 5, more, probe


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


def answers_of(name, value):
    """What one of the other objects says, in JSON's types."""
    return {
        "Vectorizer": lambda: value.transform(TEXT_PROBE).toarray().tolist(),
        "Report": lambda: value.to_dict(),
        "tuned": lambda: [value.tuning_, value.predict_proba(PROBE).tolist()],
        "wide": lambda: value.predict_log_proba(wide()[0][:3]).tolist(),
    }.get(name, lambda: repr(value))()


def main():
    def keep(name, write):
        if not (path := Path(__file__).parent / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path)

    def keep_pickle(name, value):
        keep(f"{name}.pickle", lambda path: path.write_bytes(pickle.dumps(value, 4)))

    def keep_answers(name, answers):
        keep(f"{name}.json", lambda path: path.write_text(json.dumps(answers) + "\n"))

    def versioned(name, model):
        return f"v{model.__getstate__()['version']}/{name}"

    fitted = [(name, model.fit(rows, Y, WEIGHTS), *rest) for name, model, rows, *rest in cases()]
    fitted += [(name, model.fit(rows, y), *rest) for name, model, rows, y, *rest in listed_grids()]
    for stem, model, more, probe in fitted:
        name = versioned(stem, model)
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
    for name, model in corrected():
        keep(f"v1/corrected/{name}.fastnb", model.save)
        keep_pickle(f"v1/corrected/{name}", model)
    for name, value in others():
        keep_pickle(f"v1/{name}", value)
        keep_answers(f"v1/{name}", answers_of(name, value))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
