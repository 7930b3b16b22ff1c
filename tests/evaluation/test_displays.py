"""What explanations and top features name, and how results show in a notebook."""

import pickle
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from export_cases import default

import fastnb

HOSTILE = "<img src=x onerror=\"alert('&')\">"


class Page(HTMLParser):
    def __init__(self, thing):
        super().__init__()
        self.tags, self.text, self.shades, self._style = set(), "", {}, ""
        self.feed(thing._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._style = dict(attrs).get("style", "") if tag == "span" else ""

    def handle_data(self, data):
        self.text += data
        if found := re.search(r"rgba\((\d+),.*,([\d.]+)\)", self._style):
            self.shades[data] = float(found[2]) * (1 if found[1] == "31" else -1)
        self._style = ""


def test_an_explanation_names_each_value():
    X = {"contract": ["monthly", "yearly", "monthly", "yearly"], "age": [20, 61, 30.5, 50]}
    model = fastnb.MixedNB().fit(X, [1, 0, 1, 0])
    (why,) = model.explain({"contract": ["monthly"], "age": [22.5]})
    assert dict(why.contributions).keys() == {"contract", "age"}
    assert why.cells == {"contract": "monthly", "age": 22.5}
    assert "contract = monthly" in repr(why)
    assert "age = 22.5" in Page(why).text
    model = fastnb.CategoricalNB().fit([[0, 2], [1, 0]], [0, 1])
    assert "column 1 = 2 " in repr(model.explain([[0, 2]])[0])


@pytest.mark.parametrize("weight", [1, 0.37])
def test_top_features_leave_out_ids_and_stray_words(weight):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 8 == 0
    plan = np.where(y ^ (rng.random(400) < 0.3), "basic", "plus")
    X = {"id": [f"c{row}" for row in range(400)], "plan": plan}
    X["note"] = [f"{own} ticket{row} ticket{row}" for row, own in enumerate(plan)]
    model = fastnb.MixedNB({"id": "categorical", "note": "text"}).fit(X, y, np.full(400, weight))
    names = [name for name, _ in model.top_features(99)[True]]
    assert sorted(names) == ["note: basic", "note: plus", "plan=basic", "plan=plus"]


def test_a_calibration_prints_every_factor_and_offset():
    calibration = default()[0].calibration_
    lines = [line.split() for line in repr(calibration).splitlines()]
    for term, factors in calibration.factors.items():
        name = [term[0], "&", term[1]] if isinstance(term, tuple) else [term]
        assert [*name, *(f"{factor:.3f}" for factor in factors.values())] in lines
    for label, offset in calibration.offsets.items():
        assert [label, f"{offset:+.3f}"] in lines


def test_gaps_are_shown_where_they_are_evidence():
    X = {"size": [1.0, 2, 3, 4, None, None] * 9, "kind": ["p", "q", "p", "q", None, None] * 9}
    y = [0, 0, 0, 1, 1, 1] * 9
    model = fastnb.MixedNB().fit(X, y)
    for column in X:
        assert model.tables().frequency[column][None] == {0: 0, 1: 18}
        assert f"{column}=(missing)" in dict(model.top_features(2)[1])
    assert "(missing)" in repr(model.tables())
    assert "(missing)" not in repr(fastnb.MixedNB(textbook=True).fit(X, y).tables())


@pytest.mark.parametrize("kind", ["levels", "categorical"])
def test_copies_of_a_column_share_its_weight(kind):
    random, y = np.random.default_rng(0), np.arange(3000) % 2
    x = random.normal(y).round()
    model = fastnb.MixedNB(dict.fromkeys("abcd", kind), pairs=[]).fit(dict.fromkeys("abcd", x), y)
    assert list(model.tables().weight.values()) == pytest.approx([0.25] * 4, abs=0.05)


def test_many_pairs_are_only_listed():
    X = dict(zip("abc", np.random.default_rng(0).normal(size=(3, 99)), strict=True))
    model = fastnb.MixedNB(pairs=[("a", "b"), ("a", "c"), ("b", "c")]).fit(X, X["a"] > 0)
    assert repr(model.tables()).count(" & ") == 3
    assert model.tables().likelihood["a", "b"]


def test_users_text_stays_text():
    X = {HOSTILE: [HOSTILE, "b"] * 3, "note": [f"{HOSTILE} \x1b[2J $x$", "plain words"] * 3}
    y = [HOSTILE, "b"] * 3
    model = fastnb.MixedNB({"note": "text"}, fallback=f"{HOSTILE}?")
    assert Page(model).tags == {"div", "p"}
    model.fit(X, y)
    results = model.tables(), model.calibration_, fastnb.evaluate(model, X, y), model.explain(X)[0]
    for thing in (model, *results):
        page = Page(thing)
        assert page.tags <= {"div", "p", "table", "tr", "th", "td", "span", "b"}
        assert HOSTILE in page.text
        assert "\x1b" not in page.text


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ngram_range": (1, 2)},
        {"stem": "porter"},
        {"analyzer": "char_wb", "ngram_range": (3, 3)},
    ],
)
def test_words_are_shaded_by_their_evidence(options):
    model = fastnb.TextNB(unseen="ignore", **options)
    model.fit(["win win win prizes", "lunch with mum okay"], ["spam", "ham"])
    (why,) = model.explain(["WIN, Prizes... lunch? zzz"], top=1)
    shades = Page(why).shades
    assert why.label == "spam"
    assert min(shades["WIN,"], shades["Prizes..."]) > shades["zzz"] == 0 > shades["lunch?"]
    assert pickle.loads(pickle.dumps(why)) == why
