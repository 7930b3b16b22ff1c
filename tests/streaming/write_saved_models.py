"""Writes saved/v<format version>/: a file of each model, and the answers that it must give.

Run it once for each new format version. It refuses to replace the files of an earlier release.
"""

import json
from pathlib import Path

from stream_cases import MODELS

from fastnb.models.archive import VERSION

X = [[3, 0, 1, 0, 0], [2, 1, 0, 0, 0], [0, 2, 2, 0, 0], [0, 1, 4, 0, 0], [1, 0, 0, 0, 1]]
Y = ["ham", "ham", "spam", "spam", "ham"]
WEIGHTS = [1, 0.5, 2, 1, 1]
MORE = {"X": [[1, 1, 0, 2, 0], [0, 1, 1, 1, 0]], "y": ["eggs", "eggs"]}
PROBE = [[1, 1, 1, 0, 0], [0, 2, 3, 1, 0]]


def main():
    folder = Path(__file__).parent / "saved" / f"v{VERSION}"
    folder.mkdir(parents=True)
    for kind in MODELS:
        model = kind(temperature=2.0).fit(X, Y, WEIGHTS)
        model.save(folder / f"{kind.__name__}.fastnb")
        expected = {
            "probe": PROBE,
            "classes": model.classes_.tolist(),
            "log_proba": model.predict_log_proba(PROBE).tolist(),
            "more": MORE,
            "log_proba_after_more": model.partial_fit(**MORE).predict_log_proba(PROBE).tolist(),
        }
        (folder / f"{kind.__name__}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
