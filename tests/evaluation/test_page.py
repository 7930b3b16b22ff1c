"""Report.to_html, as a browser shows it."""

import os
import pickle
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import scipy
from chromium import new_tab
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastnb
from fastnb import MixedNB, TextNB, cross_validate, evaluate

ODD = "</script><img src=x>\"'$a&amp;\x1b\u202e\udc80"
ODD_SHOWN = "</script><img src=x>\"'$a&amp;\\x1b\\u202e\\udc80"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with new_tab(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def customers(n=600, seed=0):
    random = np.random.default_rng(seed)
    plan, months = random.choice(["monthly", "yearly"], n), random.integers(0, 60, n)
    left = random.random(n) < 0.05 + 0.6 * (plan == "monthly") * (months < 40)
    X = {
        "noise": random.normal(size=n),
        "plan": np.where(np.arange(n) % 9, plan, np.strings.upper(plan)),
        "months": np.where(np.arange(n) % 10, months, np.nan),
        "joined": (np.datetime64("2024-01-01") + random.integers(0, 365, n)).astype(str),
    }
    return pd.DataFrame(X), np.where(left, "left", "stayed")


def messages(n_classes, n=6):
    y = [f"a_class_with_a_long_name_number_{c}" for c in range(n_classes)] * n
    return [f"word{row % n_classes} and filler{row % 7}" for row in range(len(y))], y


class Read(HTMLParser):
    """A page's text, its tags, and each table's cells under its class or its heading."""

    def __init__(self, report, path, **options):
        super().__init__()
        self.text, self.tags, self.tables, self.starts = "", set(), {}, {}
        report.to_html(path, **options)
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.starts[tag] = len(self.text)
        if tag == "table":
            style = dict(attributes).get("class")
            self.rows = self.tables.setdefault(self.heading if style == "effect" else style, [])
        elif tag == "tr":
            self.cells = []

    def handle_endtag(self, tag):
        inside = self.text[self.starts.get(tag, 0) :]
        if tag == "h3":
            self.heading = inside
        elif tag == "td":
            self.cells.append(inside)
        elif tag == "tr" and self.cells:
            self.rows.append(self.cells)

    def handle_data(self, data):
        self.text += data

    def importance(self):
        return {name: float(value) for name, _, value in self.tables["importance"]}


def assert_quiet(tab, path):
    assert [e["request"]["url"] for e in tab.seen("Network.requestWillBeSent")] == [path.as_uri()]
    assert not tab.seen("Runtime.exceptionThrown") + tab.seen("Log.entryAdded")


def figures_in(tab):
    names = "least", "flagged", "precision", "recall"
    texts = (tab.value(f"document.getElementById('{name}').textContent") for name in names)
    return [float(text.rstrip("%").replace(",", "")) for text in texts]


@pytest.mark.parametrize("weights", [None, np.arange(600) % 4], ids=["rows", "weights"])
def test_the_slider_gives_the_figures_of_the_report(tab, path, weights):
    report = cross_validate(MixedNB(textbook=True), *customers(), 3, sample_weight=weights)
    report.to_html(path)
    tab.open(path)
    at_half = [50, report.confusion[:, 0].sum(), 100 * report.precision[0], 100 * report.recall[0]]
    assert figures_in(tab) == pytest.approx(at_half, abs=0.051)
    for _ in range(4):
        tab.press("threshold", "ArrowLeft", 37)
    for code, label in enumerate(report.classes):
        counts = np.ones(600) if weights is None else weights
        flagged, true = counts * (report.probabilities[:, code] >= 0.46), report.truth == code
        found = 100 * flagged @ true
        expected = [46, flagged.sum(), found / flagged.sum(), found / (counts @ true)]
        assert figures_in(tab) == pytest.approx(expected, abs=0.051)
        assert f"that are {label}." in tab.value("document.body.innerText")
        tab.press("class", "ArrowDown", 40)
    assert_quiet(tab, path)


def test_many_classes_fit_a_phone(tab, path):
    cross_validate(TextNB(textbook=True), *messages(77), 2).to_html(path)
    tab.open(path, width=340)
    tab.value("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert tab.value("document.documentElement.scrollWidth") <= 340
    assert tab.value("document.getElementById('class').length") == 77
    assert_quiet(tab, path)


def test_users_text_stays_text(tab, path):
    X, y = customers(200)
    odd = ODD[:-1]  # a table's cells must be Unicode
    X = {odd: [odd + plan for plan in X["plan"]], f"{odd}2": X["months"]}
    y = np.where(y == "left", ODD, "\u05d0")
    report = cross_validate(MixedNB(textbook=True), X, y, 2)
    page = Read(report, path, title=ODD, row_names=[ODD] * 200)
    assert "img" not in page.tags
    assert not re.search("[\x1b\u202e]", path.read_text("utf-8"))
    assert f"Row {ODD_SHOWN} is labelled" in page.text
    tab.open(path, width=340)
    assert tab.value("document.title") == ODD_SHOWN
    assert tab.value("document.getElementById('class').selectedOptions[0].text") == ODD_SHOWN
    assert tab.value("document.documentElement.scrollWidth") <= 340
    assert figures_in(tab)[0] == 50
    assert_quiet(tab, path)


def test_the_page_has_the_figures_of_the_rows(path):
    X, y = customers()
    report = cross_validate(MixedNB(), X, y, 3)
    page, left = Read(report, path), y == "left"
    assert f"right {report.accuracy:.1%} of the time, against {report.baseline:.1%}" in page.text
    assert list(page.importance())[:2] == ["plan", "months"]

    def line(name, rows):
        return [name, "", f"{left[rows].mean():.1%}", str(rows.sum())]

    plans = [line(plan, X["plan"].str.lower() == plan) for plan in ("monthly", "yearly")]
    assert page.tables["plan"] == plans
    *ranges, gaps = page.tables["months"]
    assert gaps == line("(missing)", X["months"].isna())
    ends = [[float(end) for end in name.split(" to ")] for name, *_ in ranges]
    assert ends == sorted(ends)
    assert ranges == [
        line(r[0], X["months"].between(*e)) for r, e in zip(ranges, ends, strict=True)
    ]
    assert page.tables["joined"][0][0].startswith(f"{X['joined'].min()} to 2024-0")

    found = left[np.argsort(-report.probabilities[:, 0])[:60]].sum() / left.sum()
    assert ["10%", "60", f"{found:.1%}", f"{10 * found:.1f}\xd7"] in page.tables["figures"]
    missed = [str(report.confusion[0, 1]), f"{1 - report.recall[0]:.1%}"]
    assert ["left", "stayed", *missed] in page.tables["confused"]
    row, label, *_ = report.doubtful(1)[0]
    assert re.search(f"Row {row} is labelled {label},.*?%.plan: {X['plan'][row]} ", page.text)
    assert "quotes a few rows" in page.text


@pytest.mark.parametrize(
    "how", [{}, {"folds": "loo"}, {"time": np.arange(240)}], ids=["folds", "loo", "time"]
)
def test_a_column_that_is_only_memorised_is_not_important(path, how):
    random = np.random.default_rng(0)
    X, y = {"tag": random.integers(0, 150, 240)}, random.integers(0, 2, 240)
    model = MixedNB({"tag": "categorical"}, alpha=0.1, textbook=True)
    assert Read(cross_validate(model, X, y, **how), path).importance()["tag"] < 0.05
    assert Read(evaluate(model.fit(X, y), X, y), path).importance()["tag"] > 0.2


def test_validation_by_time_shows_only_the_judged_rows(path):
    X, y = customers()
    report = cross_validate(MixedNB(textbook=True), X, y, 2, time=np.arange(600)[::-1])
    page = Read(report, path)
    monthly = y[:400][X["plan"][:400].str.lower() == "monthly"] == "left"
    assert page.tables["plan"][0] == ["monthly", "", f"{monthly.mean():.1%}", str(len(monthly))]
    assert "only from earlier rows" in page.text


def test_a_column_that_gives_the_label_away_is_noticed(path):
    X, y = customers()
    report = cross_validate(MixedNB(textbook=True), X.assign(closed=y == "left"), y, 2)
    assert "Column 'closed' alone gives the label" in Read(report, path).text


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (TextNB(textbook=True), iter),
        (TextNB(textbook=True), lambda texts: dict(enumerate(texts)).values()),
        (MixedNB({"note": "text"}, textbook=True), lambda texts: {"note": texts}),
        (MixedNB({1: "text"}, textbook=True), lambda texts: [[0.5, text] for text in texts]),
    ],
)
def test_text_has_its_telling_words(path, model, form):
    X, y = messages(3, 20)
    report = cross_validate(model, form(X), y, 2)
    words = {name[-1]: found.split()[0] for name, found in Read(report, path).tables["words"]}
    assert words == {"0": "word0", "1": "word1", "2": "word2"}


@pytest.mark.parametrize(
    "kind", ["Gaussian", "Multinomial", "Complement", "Bernoulli", "Categorical"]
)
@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, pd.DataFrame, scipy.sparse.coo_array]
)
def test_a_matrix_has_columns_too(path, kind, form):
    if kind in ("Gaussian", "Categorical") and form is scipy.sparse.coo_array:
        form = np.asfortranarray
    y = np.arange(90) % 3
    X = form(np.column_stack([np.ones(90, int), 3 * (y == 1), np.arange(90) % 2]))
    model = getattr(fastnb, f"{kind}NB")()
    for report in cross_validate(model, X, y, 2), evaluate(model.fit(X, y), X, y):
        assert ["3", "1", "100.0%", "30"] in Read(report, path).tables["1"]


@pytest.mark.parametrize(
    ("first", "step", "name"), [(2001, 1, "2001"), (40.7121, 1e-4, "40.7121"), (25e4, 1, "250,000")]
)
def test_numbers_are_written_so_that_they_differ(path, first, step, name):
    X, y = first + step * (np.arange(30) % 3)[:, None], np.arange(30) % 2
    assert Read(cross_validate(fastnb.GaussianNB(), X, y, 2), path).tables["0"][0][0] == name


def test_a_model_that_trades_accuracy_for_recall_is_not_written_off(path):
    report = cross_validate(MixedNB(textbook=True, costs={"left": 50}), *customers(), 2)
    assert "not beat that baseline. But it does help to find" in Read(report, path).text


def test_a_fallback_is_told(path):
    X, y = customers()
    model = MixedNB(textbook=True, min_probability=0.8, fallback="unsure").fit(X, y)
    report = evaluate(model, X, y)
    assert f"the {report.coverage:.1%} that it answered" in Read(report, path).text
    assert "gave no answer" in Read(evaluate(model.set_params(min_probability=1), X, y), path).text


def test_a_report_without_its_model_has_the_rest(path):
    X, y = customers()
    numbers, model = X[["noise"]], MixedNB(textbook=True).fit(X, y)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(numbers, y)
    stale, saved = evaluate(model, X, y), pickle.dumps(evaluate(model, X, y))
    assert b"monthly" not in saved
    model.partial_fit(*customers(seed=1))
    for report in evaluate(pipeline, numbers, y), pickle.loads(saved), stale:
        page = Read(report, path)
        assert "columns can't be shown" in page.text
        assert f"right {report.accuracy:.1%} of the time" in page.text


@pytest.mark.filterwarnings("ignore:The model never saw")
@pytest.mark.parametrize(
    ("learnt", "given"), [("aa", "aa"), ("ab", "aa"), ("ab", "cd"), ("ab", "ba")]
)
def test_the_smallest_reports_have_a_page(path, learnt, given):
    X = [[1.0, None], [2.0, None]]
    page = Read(evaluate(MixedNB().fit(X, list(learnt)), X, list(given)), path)
    assert "does not beat" in page.text
    assert not re.search(r"\bnan\b", path.read_text("utf-8"))


def test_the_size_is_bounded(path):
    cross_validate(TextNB(textbook=True), *messages(600, 2), 2).to_html(path)
    assert path.stat().st_size < 500_000
    X = np.random.default_rng(0).normal(size=(30_000, 2))
    evaluate(fastnb.GaussianNB().fit(X, y := X[:, 0] > X[:, 1]), X, y).to_html(path)
    assert path.stat().st_size < 50_000


def test_a_failure_leaves_the_old_file(path, monkeypatch):
    report = cross_validate(MixedNB(textbook=True), *customers(), 2)
    path.write_text("old")
    with pytest.raises(ValueError, match="row_names has 2 names"):
        report.to_html(path, row_names=["a", "b"])

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"report\.html"):
        report.to_html(path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]
