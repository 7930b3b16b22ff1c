"""Fills the page's template. A page lists only so much, whatever the size of the report."""

import base64
import hashlib
import html
from functools import partial
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from fastnb.display import abridged, as_html
from fastnb.engine.runtime.arrays import Floats
from fastnb.evaluation import measures, roc
from fastnb.evaluation.folds.refitting import OVERRIDABLE, take
from fastnb.evaluation.notices import notices_of
from fastnb.evaluation.page.columns import (
    MISSING,
    Findings,
    column_of,
    findings_of,
    groups_of,
    kinds_of,
)
from fastnb.evaluation.page.markup import bar, chart, count, folded, gallery, percent, table, text
from fastnb.evaluation.report import Origin, Report, log_probabilities
from fastnb.evaluation.summary import summary
from fastnb.models.protocol import Model

MOST_CLASSES, MOST_COLUMNS, MOST_LINES, MOST_WORDS, OPEN_PICTURES = 100, 40, 10, 8, 6
USEFUL_AREA = 0.65  # under the ROC curve
MOST_QUOTED = 4  # cells of a doubtful row
THRESHOLDS = np.array([0, 1, 2, 5, *range(10, 1000, 10), 995, 998, 999, 1000]) / 1000
TOPS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5])  # shares of the rows, likeliest first
NO_MODEL = (
    "<p class='note'>This report doesn't have the fastnb model and the rows that it was made "
    "from, as they were then, so the columns can't be shown.</p>"
)


class Page:
    def __init__(self, report: Report, origin: Origin | None, row_names: Any) -> None:
        self.report, self.row_names = report, None if row_names is None else list(row_names)
        if self.row_names is not None and len(self.row_names) <= report.rows.max():
            raise ValueError(f"row_names has {len(self.row_names):,} names: too few for X's rows.")
        self.origin = origin if origin and _is_usable(report, origin) else None
        self.findings = findings_of(report, self.origin) if self.origin else None
        self.labels = report.classes.tolist()
        self.weights = np.ones(report.n) if report.weights is None else report.weights
        self.sizes = np.bincount(report.truth, self.weights, len(self.labels))
        self.is_binary = len(self.labels) == 2
        largest = np.argsort(-self.sizes, kind="stable")[:MOST_CLASSES]
        self.listed = largest[self.sizes[largest] > 0]
        # Of two classes, the rarer is the one that people look for.
        self.focus = self.listed[-1 if self.is_binary else 0]

    def html(self, title: str) -> str:
        report, folder = self.report, files(__package__)
        script, style, template = (
            (folder / f"page.{ending}").read_text("utf-8") for ending in ("js", "css", "html")
        )
        margins = measures.margins_of(
            report.truth, report.predicted, report.weights, len(self.sizes)
        )
        odds = roc.log_odds(log_probabilities(report))
        return Template(template).substitute(
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=style,
            title=html.escape(abridged(title, 200)),
            verdict=self.verdict(),
            tiles=self.tiles(),
            notices=self.notices(),
            columns=self.columns(),
            options="".join(map(self.option, np.sort(self.listed))),
            listed=f"The {MOST_CLASSES} largest are listed." * (len(self.sizes) > MOST_CLASSES),
            gains="".join(self.gains(code, odds[code]) for code in np.sort(self.listed)),
            thresholds=THRESHOLDS.tolist(),
            reliability=self.reliability(),
            confused=self.confused(),
            doubtful=self.doubtful(),
            figures=as_html(summary(report, margins)),
        )

    def name(self, code: int) -> str:
        return f"<q>{text(self.labels[code])}</q>"

    def verdict(self) -> str:
        report = self.report
        if not report.coverage:
            return "<p class='lead'>The model gave no answer: every row got the fallback.</p>"
        wrong, plain_wrong = 1 - report.accuracy, 1 - report.baseline
        if wrong >= plain_wrong:
            gain = "It does <strong>not beat</strong> that baseline."
            if self.is_binary and report.roc_auc[self.focus] > USEFUL_AREA:
                gain += f" But it does help to find the rows that are {self.name(self.focus)}."
        else:
            gain = f"It makes <strong>{percent(1 - wrong / plain_wrong)} fewer mistakes</strong>."
        facts = [f"Judged on {report.n:,} rows in {len(self.labels):,} classes."]
        if self.origin and self.origin.folds is None:
            facts.append("That is a fair test if the model had not learnt from these rows.")
        elif self.origin:
            others = "earlier" if report.n < len(self.origin.labels[1]) else "other"
            facts.append(f"Each row was scored by a model that had learnt only from {others} rows.")
        if report.coverage < 1:
            facts.append(f"Those figures are of the {percent(report.coverage)} that it answered.")
        if report.weights is not None:
            facts.append("In all that follows, rows are counted by their weights.")
        return (
            f"<p class='lead'>The model is right <strong>{percent(report.accuracy)}</strong> of "
            f"the time, against {percent(report.baseline)} for always giving the commonest answer. "
            f"{gain}</p><p class='note'>{' '.join(facts)}</p>"
        )

    def tiles(self) -> str:
        report, name = self.report, self.name(self.focus)
        tiles = {"of its answers are right": report.accuracy, "for the baseline": report.baseline}
        if self.is_binary:
            tiles[f"of {name} rows are found"] = report.recall[self.focus]
            tiles[f"of {name} answers are right"] = report.precision[self.focus]
        else:
            tiles["of the average class is found"] = report.balanced_accuracy
        return "".join(f"<p><b>{percent(share)}</b> {what}</p>" for what, share in tiles.items())

    def notices(self) -> str:
        if not (origin := self.origin):
            return ""
        y = origin.labels[0][origin.labels[1]]
        found = notices_of(origin.model, origin.X, y, origin.groups)[:MOST_LINES]
        return "".join(f"<p class='notice'>{text(notice, 1000)}</p>" for notice in found)

    def columns(self) -> str:
        if not (findings := self.findings):
            return NO_MODEL
        model, _, importance, _ = findings
        if model._reads == "text":
            return self.words(findings, "")
        keys, kinds = list(importance)[:MOST_COLUMNS], kinds_of(model)
        most = max([0.02 * self.report.log_loss, *importance.values()])  # so that noise looks small
        lines = [[text(k), bar(importance[k] / most), f"{importance[k]:z.3f}"] for k in keys]
        pictures = [
            f"<figure class='wide'><h3>{text(key)}</h3>{self.words(findings, f'{key}: ')}</figure>"
            if kinds[key] == "text"
            else f"<figure><h3>{text(key)}</h3>{self.effect(findings, key)}</figure>"
            for key in keys
        ]
        ranking = partial(table, "importance", ["Column", "", "Log-loss"])
        some = f" These are {len(keys)} of {len(importance):,}." * (len(keys) < len(importance))
        whose = self.name(self.focus) if self.is_binary else "of the class that it favours most"
        return (
            "<p>The longer the bar, the worse the model's probabilities are without that column. "
            f"One that others repeat counts for little.{some}</p>"
            f"{folded(ranking, lines, MOST_LINES, 'columns')}<h3>What their values say</h3>"
            f"<p>A value's bar is the share of its rows that are {whose}, and the dark mark is "
            "what the model expected. Each picture has its own scale. A link need not be a cause."
            f"</p>{folded(gallery, pictures, OPEN_PICTURES, 'pictures')}"
        )

    def effect(self, findings: Findings, key: Any) -> str:
        report, usual, found = self.report, self.sizes / self.sizes.sum(), []
        places, names, n_unordered = groups_of(findings.model, findings.X, key)
        for place, name in enumerate(names):
            rows = np.flatnonzero(places[report.rows] == place)
            if total := (weights := self.weights[rows]).sum():
                shares = np.bincount(report.truth[rows], weights, len(usual)) / total
                code = self.focus if self.is_binary else (shares - usual).argmax()
                expected = weights @ report.probabilities[rows, code] / total
                order = -shares[code] if place < n_unordered else 1 + place
                found.append((order, name, code, shares[code], expected, total))
        # A rare class's bars would all be too short to compare.
        reach = min(1, max(3 * usual[self.focus], *(max(each[3:5]) for each in found)))
        lines = []
        for _, name, code, share, expected, total in sorted(found):
            whose = "" if self.is_binary else f"<small>{self.name(code)}</small>"
            picture = whose + bar(share / reach, expected / reach)
            lines.append([text(name), picture, percent(share), count(total)])
        return table("effect", ["", "", "Share", "Rows"], lines)

    def words(self, findings: Findings, prefix: str) -> str:
        lines = []
        for code in self.listed:
            ranked = (str(word) for word, _ in findings.words[self.labels[code]].most_common())
            if words := [word.removeprefix(prefix) for word in ranked if word.startswith(prefix)]:
                lines.append([text(self.labels[code]), " ".join(map(text, words[:MOST_WORDS]))])
        listing = partial(table, "words", ["Class", "Words that did most for its right answers"])
        return folded(listing, lines, MOST_LINES, "classes")

    def option(self, code: int) -> str:
        """With the weight that is flagged at each threshold, and the part that is of this class."""
        steps = THRESHOLDS.searchsorted(self.report.probabilities[:, code], "right") - 1
        parts = {"flagged": self.weights, "found": self.weights * (self.report.truth == code)}
        attributes = " selected" if code == self.focus else ""
        for name, weights in parts.items():
            above = np.bincount(steps, weights, len(THRESHOLDS))[::-1].cumsum()[::-1]
            attributes += f" data-{name}='[{','.join(map('{:.9g}'.format, above))}]'"
        return f"<option{attributes}>{html.escape(abridged(self.labels[code], 60))}</option>"

    def gains(self, code: int, odds: Floats) -> str:
        _, false, true = roc.passing(odds, self.report.truth == code, self.report.weights)
        total, across = self.sizes.sum(), np.linspace(0, 1, 41) ** 2  # finest where it is steep
        gains: Any = partial(np.interp, xp=(false + true) / total, fp=true / true[-1])
        lines = (
            [f"{top:.0%}", count(top * total), percent(share), f"{share / top:.1f}&times;"]
            for top, share in zip(TOPS, gains(TOPS), strict=True)
        )
        top = TOPS[TOPS.searchsorted(min(0.1, true[-1] / total))]
        titles = "Rows taken, likeliest first", "Gain: the share of the class found"
        return (
            f"<div class='gains'{'' if code == self.focus else ' hidden'}><p>The likeliest "
            f"{top:.0%} of the rows hold <strong>{percent(gains(top))}</strong> of the "
            f"{count(true[-1])} that are {self.name(code)}. Picking at random finds {top:.0%}.</p>"
            f"<div class='halves'>{chart(across, gains(across), titles)}"
            f"{table('figures', ['Likeliest', 'Rows', 'Found', 'Lift'], lines)}</div></div>"
        )

    def reliability(self) -> str:
        report = self.report
        codes = self.focus if self.is_binary else report.probabilities.argmax(axis=1)
        stated = report.probabilities[np.arange(report.n), codes]
        said, right, shares = measures.reliability(stated, report.truth == codes, report.weights)
        subject = self.name(self.focus) if self.is_binary else "its likeliest class"
        return (
            f"{chart(said, right, ('What the model said', 'How often it came true'), shares)}"
            f"<div><p>The probability that the model gives {subject} is off by <strong>"
            f"{100 * shares @ abs(said - right):.1f} points</strong> on average.</p>"
            "<p class='note'>Rows of like probability make one dot, larger for more rows. On the "
            "dashed line, what is called 70% likely comes true 70% of the time.</p></div>"
        )

    def confused(self) -> str:
        truth, predicted, k = self.report.truth, self.report.predicted, len(self.labels)
        is_wrong = (predicted != truth) & (predicted >= 0) & (self.weights > 0)
        pairs, places = np.unique((truth * np.intp(k) + predicted)[is_wrong], return_inverse=True)
        sizes, lines = np.bincount(places, self.weights[is_wrong]), []
        for at in np.argsort(-sizes, kind="stable")[:MOST_LINES]:
            true, given = divmod(pairs[at], k)
            names = text(self.labels[true]), text(self.labels[given])
            lines.append([*names, count(sizes[at]), percent(sizes[at] / self.sizes[true])])
        heading = ["Really", "Taken for", "Rows", "Of class"]
        return table("confused", heading, lines) if lines else "<p>No answer was wrong.</p>"

    def doubtful(self) -> str:
        lines = []
        for row, label, likelier, probability in self.report.doubtful(MOST_LINES):
            name = row if self.row_names is None else self.row_names[row]
            lines.append(
                f"<li><p>Row {text(name)} is labelled <q>{text(label)}</q>, and the model gives "
                f"<q>{text(likelier)}</q> {percent(probability)}.</p>{self.quoted(row)}</li>"
            )
        return f"<ul>{''.join(lines)}</ul>" if lines else "<p>The model doubts no label.</p>"

    def quoted(self, row: int) -> str:
        """Its cells in the most important columns."""
        if not self.findings:
            return ""
        model, X, cells = self.findings.model, take(self.findings.X, np.array([row])), []
        for key in list(self.findings.importance)[:MOST_QUOTED]:
            (cell,) = column_of(model, X, key).objects(np.array([0]))
            cell = f"{cell:.7g}" if isinstance(cell, float) and cell % 1 > 0 else cell
            cell = MISSING if cell is None or cell != cell else cell
            name = "" if model._reads == "text" else f"{text(key)}: "
            cells.append(f"<span>{name}{text(cell, 240)}</span>")
        return f"<p class='cells'>{' '.join(cells)}</p>"


def _is_usable(report: Report, origin: Origin) -> bool:
    """Whether the model can be taken apart, and still gives the answers that were reported."""
    model = origin.model
    if not isinstance(model, Model) or model._overridden(*OVERRIDABLE):
        return False
    if origin.folds is not None:
        return True
    rows = np.linspace(0, report.n - 1, 100).astype(np.intp)
    try:
        now = model.predict_proba(take(origin.X, rows))
    except (ValueError, IndexError):  # it was fitted on other columns since, or X has lost some
        return False
    return np.allclose(now.max(axis=1), report.probabilities[rows].max(axis=1), 0, 1e-9)
