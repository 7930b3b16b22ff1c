"""What is tried by default, in rounds that each start from the best so far."""

from fastnb.evaluation.cross_validation import split
from fastnb.evaluation.folds.refitting import OVERRIDABLE
from fastnb.evaluation.tuning.search import Search, as_grid
from fastnb.models.text import TextNB

ALPHAS = [1.0, 0.3, 0.1, 0.03, 0.01]
COUNT_GRID = {"alpha": [*ALPHAS, 0.001, 3.0, 10.0]}
GAUSSIAN_GRID = {"var_smoothing": [1e-9, 1e-12, 1e-6, 1e-4, 1e-3, 1e-2, 0.1]}
WORD_GRID = {"alpha": ALPHAS, "unseen": ["smooth", "ignore"]}
TABLE_GRID = [{}, {"numeric": ["kernel"]}, {"alpha": [1.0]}]
TEXTBOOK_TABLE_GRID = {"numeric": ["gaussian", "kernel", "bins"], "alpha": [*ALPHAS, 3.0]}
SELECTED = [1, 3, 10, 30, 100]
OF_WORDS = "analyzer", "ngram_range", "tokenizer", "symbols", "stem", "lemmatize", "stop_words"


def try_defaults(search: Search) -> None:
    """The model as it was given is always among the candidates."""
    model = search.model._inner
    if model._kind == "TextNB":
        (try_words_of_labels if search.model._is_multi_label else try_words)(search)
    elif model._kind == "MixedNB":
        try_table(search)
    elif model._kind == "SequenceNB":
        search.attempt("word lengths", {"k": [8, 7, 9]})
    else:
        search.attempt("smoothing", GAUSSIAN_GRID if model._kind == "GaussianNB" else COUNT_GRID)


def try_words(search: Search) -> None:
    model = search.model
    search.judge_few_folds()
    if model.textbook:
        kinds = ["multinomial", "complement"][: 1 + (model.class_prior is None)]  # it adds no prior
        counted = {"weighting": ["count", "binary", "log-l2"], "kind": kinds}
        search.attempt("words", [counted | WORD_GRID, {"kind": ["bernoulli"]} | WORD_GRID])
    else:
        search.attempt("words", [{}, {"alpha": [0.1]}])
    may_join = search.may_choose("ngram_range") and model.analyzer == "word"
    longer = as_grid(search.best())
    if model.textbook:
        longer |= {"unseen": ["ignore"], "alpha": [1.0, 0.3, 0.03]}
        if may_join:
            search.attempt("bigrams", longer | {"ngram_range": [(1, 2)]})
    if search.may_choose(*OF_WORDS):
        search.attempt("characters", longer | {"analyzer": ["char_wb"], "ngram_range": [(1, 5)]})
    if search.may_choose("select"):
        few = {"kind": ["bernoulli"], "alpha": [1.0], "unseen": ["ignore"], "select": SELECTED}
        search.attempt("selected terms", few | ({"ngram_range": [(1, 1)]} if may_join else {}))


def try_table(search: Search) -> None:
    """Each column of text is tuned alone, and then they are tried together in the table."""
    model, folds = search.model, search.folds
    grid = TEXTBOOK_TABLE_GRID if model._inner.textbook else TABLE_GRID
    if model._is_multi_label or model._overridden(*OVERRIDABLE):
        return search.attempt("columns", grid)
    search.judge_few_folds()
    table, chosen = model._read(folds.X), {}
    kinds, keys = model._settled(table)._named_kinds(), list(table.keys())
    texts = {key: kind for key, kind in kinds.items() if kind == "text" or isinstance(kind, TextNB)}
    has_others = any(kinds[key] != "ignore" for key in kinds.keys() - texts)
    search.attempt("columns", grid if has_others else {})
    for key, text in texts.items():
        if text == "text":
            text = TextNB(
                alpha=model.alpha,
                unseen=model.unseen,
                n_jobs=model.n_jobs,
                normalize=model.normalize,
            )
        alone = text._clone(textbook=text.textbook or model.textbook)
        documents = list(table.column(keys.index(key)).corpus.strings)
        numbers, time = ("loo", folds.numbers) if folds.is_timed else (folds.numbers, None)
        held_out = split(alone, documents, folds.y, numbers, None, folds.labels.weights, time=time)
        held_out.judged = folds.judged
        try_words(words := Search(alone, held_out, search.scoring, search.fixed))
        if words.best():
            chosen[key] = text._clone(**words.best())
    if chosen:
        columns = model._named_kinds(list(table.keys())) | chosen
        search.attempt("text columns", as_grid(search.best() | {"columns": columns}))


def try_words_of_labels(search: Search) -> None:
    """The kinds are the textbook's, since calibrating one takes a pass for each label."""
    plain = {"textbook": [True], "unseen": ["ignore"]}
    counted = {"alpha": [1.0, 0.1], "kind": ["multinomial"], "weighting": ["binary", "log-l2"]}
    present = {"alpha": [1.0], "kind": ["bernoulli"], "select": [None, *SELECTED]}
    single = {"ngram_range": [(1, 1)]} if search.model._inner.analyzer == "word" else {}
    search.attempt("words", [{}, single, plain | counted, plain | present])
    search.attempt("smoothing", as_grid(search.best()) | {"alpha": [3.0, 0.3, 0.1, 0.03]})
