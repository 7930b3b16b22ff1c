"""Importance, doubtful labels and notices."""

import numpy as np
import pandas as pd
import pytest
import scipy

import fastnb
from fastnb.evaluation.notices import notices_of


def customers(n=1500, share=0.2):
    rng = np.random.default_rng(0)
    y = rng.random(n) < share
    X = {
        "strong": rng.normal(2 * y, 1),
        "weak": np.where(rng.random(n) < 0.3 + 0.3 * y, "a", "b"),
        "noise": rng.normal(size=n),
    }
    return pd.DataFrame(X), np.where(y, "left", "stayed"), rng


@pytest.mark.parametrize("options", [{}, {"textbook": True}, {"class_prior": [0.9, 0.1]}])
def test_importance_is_what_a_fit_without_the_column_loses(options):
    X, y, _ = customers()
    found = fastnb.MixedNB(**options).fit(X, y).importance(X, y)
    assert list(found) == ["strong", "weak", "noise"]

    def loss(X):
        model = fastnb.MixedNB(textbook="textbook" in options)
        return fastnb.evaluate(model.fit(X, y), X, y).log_loss

    for name, lost in found.items():
        assert lost == pytest.approx(loss(X.drop(columns=name)) - loss(X), abs=0.01)


def test_a_column_takes_its_pairs_with_it():
    X = np.random.default_rng(0).choice(["a", "b"], (600, 3))
    y = X[:, 0] == X[:, 1]
    found = fastnb.MixedNB().fit(X, y).importance(X, y)
    assert min(found[0], found[1]) > 0.6
    assert abs(found[2]) < 0.01


def test_a_constant_that_shifts_the_prior_has_no_importance():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=800)
    X = np.c_[rng.poisson(5 + 20 * y), np.full(800, 50)]
    found = fastnb.MultinomialNB().fit(X, y).importance(X, y)
    assert found[0] > 0.6
    assert found[1] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    "kind", ["Multinomial", "Complement", "Bernoulli", "Categorical", "Gaussian"]
)
def test_importance_of_a_matrix(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2000)
    shares = [0.05 + 0.8 * (y == 0), 0.1 * (y == 1) + 0.002, 0.3 + 0 * y, 0.01 + 0 * y]
    X = (rng.random((2000, 4)) < np.transpose(shares)).astype(int)
    model = getattr(fastnb, f"{kind}NB")().fit(X, y)
    found = model.importance(X, y)
    assert list(found)[:2] == [0, 1]
    if kind != "Categorical":
        assert model.importance(scipy.sparse.csr_array(X), y) == pytest.approx(found)


def test_importance_with_vetoes_weights_and_strange_labels():
    X, y, rng = customers(300)
    X["copy"] = y
    model = fastnb.MixedNB(textbook=True, alpha=0).fit(X, y)
    assert next(iter(model.importance(X, y))) == "copy"
    model, times = fastnb.MixedNB().fit(X := X.drop(columns="copy"), y), rng.integers(3, size=300)
    rows = np.arange(300).repeat(times)
    expected = pytest.approx(model.importance(X.iloc[rows], y[rows]), abs=1e-3)
    assert model.importance(X, y, times) == expected
    assert model.importance(X, np.where(times, y, "new"), times.clip(1)) == expected
    with pytest.raises(ValueError, match="No row has one of the model's classes"):
        model.importance(X, ["new"] * 300)


def test_documents_are_one_column():
    X, y = ["good film", "bad film"] * 20, [1, 0] * 20
    assert fastnb.TextNB().fit(X, y).importance(X, y) == {"text": pytest.approx(np.log(2), 0.01)}


def test_doubtful_finds_planted_errors_in_banking77(data_dir):
    table = pd.read_csv(data_dir / "texts/banking77-train.csv.gz")
    classes, codes = np.unique(table.label, return_inverse=True)
    rng = np.random.default_rng(0)
    changed = rng.choice(len(codes), len(codes) // 50, replace=False)
    codes[changed] = (codes[changed] + rng.integers(1, 77, len(changed))) % 77
    found = fastnb.doubtful(fastnb.TextNB(), table.text, classes[codes], len(changed))
    assert np.isin([doubt.row for doubt in found], changed).mean() >= 0.8


def test_copies_do_not_vouch_for_each_other():
    X = [f"{word} {word}s at{n} of{n}" for n in range(100) for word in ("cat", "dog")]
    X, y = [*X, *["the cat sat on a very red mat all day"] * 4], ["c", "d"] * 100 + ["d"] * 4
    found = fastnb.doubtful(fastnb.TextNB(), X, y)
    assert [doubt[:3] for doubt in found] == [(row, "d", "c") for row in range(200, 204)]


def test_a_report_ranks_doubts_that_round_to_certainty():
    model = fastnb.GaussianNB().fit([[0], [1], [10], [11]], list("aabb"))
    report = fastnb.evaluate(model, [[0], [50], [90], [5.6], [99]], list("aaaaa"), [1, 1, 1, 1, 0])
    assert [doubt.row for doubt in report.doubtful()] == [2, 1, 3]
    assert report.doubtful(1) == [(2, "a", "b", 1.0)]


LEAKS = {
    "copy": lambda left, rng: np.where(left, "left", "stayed"),
    "recoding": lambda left, rng: np.where(left, rng.choice(["x", "y"], len(left)), "z"),
    "97%": lambda left, rng: left ^ (rng.random(len(left)) < 0.03),
    "number": lambda left, rng: rng.normal(8 * left),
    "amount": lambda left, rng: (
        rng.exponential(50, len(left)) * left * (rng.random(len(left)) < 0.6)
    ),
    "gap": lambda left, rng: np.where(left, np.nan, rng.normal(size=len(left))),
    "date": lambda left, rng: np.where(left & (rng.random(len(left)) < 0.7), "2024-01-31", ""),
}


@pytest.mark.parametrize("share", [0.05, 0.3])
@pytest.mark.parametrize("leak", LEAKS)
def test_a_column_that_gives_the_label_away(leak, share):
    X, y, rng = customers(3000, share)
    X["after"] = LEAKS[leak](y == "left", rng)
    (notice,) = notices_of(fastnb.MixedNB(), X, y)
    assert notice.startswith("Column 'after'")
    assert "too good" in notice
    assert notices_of(fastnb.MixedNB(columns={"after": "ignore"}), X, y) == []


@pytest.mark.parametrize("columns", [None, {"who": "ignore"}])
@pytest.mark.parametrize("spelt", [int, "C{}".format])
def test_a_repeating_id(spelt, columns):
    X, y, rng = customers(400)
    rows, model = np.arange(400).repeat(4), fastnb.MixedNB(columns=columns)
    X, y = X.iloc[rows].assign(noise=rng.normal(size=1600), who=list(map(spelt, rows))), y[rows]
    (notice,) = notices_of(model, X, y)
    assert notice.startswith("Column 'who' repeats")
    assert notices_of(model.fit(X, y), X, y) == [notice]
    assert notices_of(model, X, y, groups=rows) == []
    assert notices_of(model, X, rng.permutation(y)) == []


@pytest.mark.parametrize("name", ["adult", "telco", "bank", "titanic", "shoppers", "spambase"])
def test_ordinary_tables_get_no_notice(data_dir, name):
    if name == "adult":
        table = pd.read_csv(data_dir / "adult/adult.data.gz", header=None)
    else:
        table = pd.read_csv(data_dir / f"tables/{name}.csv.gz")
    assert notices_of(fastnb.MixedNB(), table.iloc[:, :-1], table.iloc[:, -1]) == []
