"""From X to labels or probabilities, with a warning where those can't be trusted."""

from typing import Any

import numpy as np

from fastnb.engine.inputs import streams
from fastnb.engine.inputs.labels import locate
from fastnb.engine.inputs.unfamiliar import LEAST_ROWS
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.warn import a_few, warn, warning_once
from fastnb.engine.scoring.evidence import evidence_of
from fastnb.engine.scoring.scorer import Scorer
from fastnb.kernels.score import Output
from fastnb.mixed.likelihood import warn_of_blanks

RULED_OUT = "ruled out"  # a topic of warnings


def answer(model: Any, scorer: Scorer, X: Any, output: Output, k: int = 1) -> Any:
    """Labels, an array of rows by classes, or for TOP both."""
    if model._reads == "matrix":  # as below, in a way that spares a small call a fifth of its time
        matrix, weights = model._read(X, scorer), scorer.weights
        found, ruled_out = scorer.score((matrix,), output, k)
        if ruled_out >= 0:
            _warn_ruled_out(model, scorer, matrix.take(np.array([ruled_out])))
        elif matrix.n_rows >= LEAST_ROWS:
            names = model._names(weights.header, matrix.n_columns)
            weights.terms[0].encoder.warn_if_unfamiliar(matrix, matrix, names)
        return found
    answers: list[Any] = []
    has_warned = False
    for rows in model._batches(X, scorer):
        encoded = model._each_term(rows, scorer, _encoded)
        found, ruled_out = scorer.score([matrix for _, _, matrix, _ in encoded], output, k)
        if ruled_out >= 0 and not has_warned:
            _warn_ruled_out(model, scorer, rows.take(np.array([ruled_out])))
            has_warned = True
        elif not answers:  # the first batch speaks for the others
            for encoder, source, matrix, names in encoded:
                encoder.warn_if_unfamiliar(source, matrix, names)
            if model._reads == "table":
                warn_of_blanks(rows, scorer.weights)
        answers.append(found)
    return _joined(answers, output)


def _encoded(term: Any, source: Any, names: Any) -> tuple[Any, ...]:
    return term.encoder, source, term.encoder.encode(source), names


def answer_stream(model: Any, scorer: Scorer, X: Any, output: Output, k: int) -> Any:
    answers, start = [], 0
    with warning_once():
        for table in streams.tables_of(X):
            with streams.from_row(start):
                answers.append(answer(model, scorer, table, output, k))
            start += len(table)
    return _joined(answers, output)


def _joined(answers: list[Any], output: Output) -> Any:
    if len(answers) == 1:
        return answers[0]
    if isinstance(answers[0], tuple):
        return tuple(map(np.concatenate, zip(*answers, strict=True)))
    return np.concatenate(answers)


def positions(model: Any, classes: Array, predicted: Array) -> Array:
    """Of `predict`'s answers among some sorted classes; -1 for a fallback or a stranger."""
    if not model.min_probability:
        return locate(classes, predicted)
    known = model.classes_
    places = dict(zip(known.tolist(), locate(classes, known).tolist(), strict=True))
    return np.array([places.get(label, -1) for label in predicted.tolist()], np.intp)


def _warn_ruled_out(model: Any, scorer: Scorer, row: Any) -> None:
    classes, culprits = np.flatnonzero(scorer.weights.start > -np.inf), []
    for evidence in model._each_term(row, scorer, evidence_of):
        scores, name, *_ = evidence(0, classes)
        vetoes = np.isinf(scores).sum(axis=1)
        culprits += [(vetoes[i] == len(classes), name(int(i))) for i in np.flatnonzero(vetoes)]
    names = [name for alone, name in culprits if alone] or [name for _, name in culprits]
    cause = f" for the feature{'s' * (len(names) > 1)} {a_few(names)}" * bool(names)
    warn(
        f"In some rows every class was ruled out, by counts of zero{cause}, so the prior decided. "
        "Use an alpha above 0, or leave out a column whose values are new.",
        RULED_OUT,
    )
