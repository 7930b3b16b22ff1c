"""Writes saved/v<format version>/: a file of each model, and the answers that it must give.

Run it for each new format version or model. It keeps the files that are already there.
"""

import json
from pathlib import Path

from stream_cases import MODELS

from fastnb import MixedNB, TextNB
from fastnb.models.archive import VERSION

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
    """Each unfitted model, its rows, the rows it learns after loading, and those it scores."""
    for kind in MODELS:
        yield kind(temperature=2.0), X, MORE, PROBE
    options = {"stop_words": {"at", "the"}, "ngram_range": (1, 2)}
    yield TextNB(temperature=2.0, **options), TEXTS, MORE_TEXTS, TEXT_PROBE
    yield (
        MixedNB(COLUMNS, class_alpha=1.0, temperature=2.0),
        table([1, 2, 7, 9, None], TEXTS, [None] * 5),
        MORE_TEXTS | {"X": table([4, 5], MORE_TEXTS["X"], [0.5, 1.5])},
        table([2, 6], TEXT_PROBE, [1.0, None]),
    )


def main():
    folder = Path(__file__).parent / "saved" / f"v{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for model, rows, more, probe in cases():
        path = folder / f"{type(model).__name__}.fastnb"
        if path.exists():
            continue
        model.fit(rows, Y, WEIGHTS).save(path)
        expected = {
            "probe": probe,
            "classes": model.classes_.tolist(),
            "log_proba": model.predict_log_proba(probe).tolist(),
            "more": more,
            "log_proba_after_more": model.partial_fit(**more).predict_log_proba(probe).tolist(),
        }
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
