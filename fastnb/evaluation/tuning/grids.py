"""What is tried by default, in rounds that each start from the best so far."""

from fastnb.evaluation.tuning.search import Search, as_grid
from fastnb.mixed.kinds import NUMERIC_KINDS

ALPHAS = [1.0, 0.3, 0.1, 0.03, 0.01]
COUNT_GRID = {"alpha": [*ALPHAS, 0.001, 3.0, 10.0]}
GAUSSIAN_GRID = {"var_smoothing": [1e-9, 1e-12, 1e-6, 1e-4, 1e-3, 1e-2, 0.1]}
WORD_GRID = {"alpha": ALPHAS, "unseen": ["smooth", "ignore"]}
SELECTED = [1, 2, 3, 5, 10, 30, 100, 300, 1000]


def try_defaults(search: Search) -> None:
    kind = search.model._inner._kind
    if kind == "TextNB":
        (try_words_of_labels if search.model._is_multi_label else try_words)(search)
    elif kind == "MixedNB":
        search.attempt("columns", {"numeric": NUMERIC_KINDS, "alpha": [*ALPHAS, 3.0]})
        if search.model._counting().is_bounded and "unseen" not in search.fixed:
            columns = search.model._named_kinds()
            for key in [key for key in columns if getattr(columns[key], "max_terms", None)]:
                columns[key] = columns[key]._clone(unseen="ignore")
            search.attempt("pruned words", as_grid(search.best() | {"columns": columns}))
    else:
        search.attempt("smoothing", GAUSSIAN_GRID if kind == "GaussianNB" else COUNT_GRID)


def try_words(search: Search) -> None:
    model = search.model
    kinds = ["multinomial", "complement"][: 1 + (model.class_prior is None)]  # it adds no prior
    counted = {"weighting": ["count", "binary", "log-l2"], "kind": kinds}
    search.attempt("words", [counted | WORD_GRID, {"kind": ["bernoulli"]} | WORD_GRID])
    best = as_grid(search.best())
    if search.may_choose("select"):
        few = {"kind": ["bernoulli"], "alpha": [1.0], "unseen": ["ignore"], "select": SELECTED}
        search.attempt(
            "selected terms", [few, best | {"unseen": ["ignore"], "select": [100, 1000]}]
        )
    if search.may_choose("ngram_range") and model.analyzer == "word":
        best = as_grid(search.best())
        near = [a for a in ALPHAS if 0.25 < a / best.get("alpha", [a])[0] < 4]
        unseen = sorted({"ignore", *best.get("unseen", ())})
        search.attempt("bigrams", best | {"ngram_range": [(1, 2)], "alpha": near, "unseen": unseen})


def try_words_of_labels(search: Search) -> None:
    """Fewer, since each candidate costs a model for each label."""
    counted = {"alpha": [1.0, 0.1], "unseen": ["ignore"], "kind": ["multinomial"]}
    present = {"alpha": [1.0], "unseen": ["ignore"], "kind": ["bernoulli"]}
    selected = {"select": [None, *SELECTED[:-2]]} if search.may_choose("select") else {}
    search.attempt("words", [counted | {"weighting": ["binary", "log-l2"]}, present | selected])
    search.attempt("smoothing", as_grid(search.best()) | {"alpha": [3.0, 0.3, 0.1, 0.03]})
