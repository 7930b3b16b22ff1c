"""The flags that several commands share, in groups."""

from typing import Any, NamedTuple, get_type_hints

Repeated = list[str] | None
Pair = tuple[int, int] | None


class Flag(NamedTuple):
    metavar: str
    text: str
    names: tuple[str, ...] = ()  # by default, its attribute's
    default: Any = None  # or ..., if it must be given
    least: int | None = None
    is_positional: bool = False


class Flags:
    """Each annotation is a flag or a group of them. An instance holds what the user gave."""

    title: Any = None  # of its section of the help

    def __init__(self, values: dict[str, Any]) -> None:
        for name, kind in self.members().items():
            value = values[name] if hasattr(self, name) else kind(values)
            setattr(self, name, tuple(value) if value and kind == Pair else value)

    @classmethod
    def members(cls) -> dict[str, Any]:
        return {name: kind for name, kind in get_type_hints(cls).items() if name != "title"}


def flag(metavar: str, text: str, *names: str, default: Any = None, **more: Any) -> Any:
    return Flag(metavar, text, names, default, **more)


def switch(name: str, text: str, default: bool | None = False) -> Any:
    return Flag("", text, (name,), default)


def either(text: str, default: bool | None = None) -> Any:
    """A switch that has a --no- form."""
    return Flag("", text, default=default)


UNSEEN = flag("HOW", "New words and values: ignore (default), smooth or error.")


class Reading(Flags):
    title = "Reading"
    encoding: str = flag("NAME", "The file's encoding.", default="utf-8")
    sep: str | None = flag("CHAR", "The separator: a character, or tab.")
    header: bool | None = either("Whether the first row names the columns.")
    quote: str | None = flag("CHAR", "The quote: a character, or none.")
    decimal: str | None = flag("CHAR", "The decimal mark: . or ,")
    missing: Repeated = flag(
        "WORD", "A word for a missing value, instead of ?, NA and the like. Repeatable."
    )
    date_format: str | None = flag("FORM", "How days are written, such as %d/%m/%Y, if in doubt.")
    sheet: str | None = flag("NAME", "A workbook's sheet. Default: first.")
    lines: bool = switch("--lines", "Each line is a document to score.")
    skip_bad_rows: bool = switch(
        "--skip-bad-rows", "Leave out rows with too few or too many cells."
    )
    label: str | None = flag(
        "COL", "The label's column: a name, or a number from 1. Default: last."
    )
    taxonomy: str | None = flag("FILE", "The lineages of a FASTA file. Default: its headers.")
    label_sep: str | None = flag("CHAR", "What parts a row's labels, if it may have any number.")
    weight: str | None = flag("COL", "The rows' weights. Default: sample_weight, if there.")


class Kinds(Flags):
    title = "Column kinds"
    ignore: Repeated = flag("COL", "Leave a column out. Each of these repeats.")
    categorical: Repeated = flag("COL", "Categories, as they are written.")
    code: Repeated = flag("COL", "Codes, such as postcodes: as written, and as numbers.")
    text: Repeated = flag("COL", "Free text.")
    date: Repeated = flag("COL", "Dates and times.")
    levels: Repeated = flag("COL", "Numbers, in bins from coarse to fine.")
    gaussian: Repeated = flag("COL", "Numbers, normal in each class.")
    kernel: Repeated = flag("COL", "Numbers, by kernel density.")
    bins: Repeated = flag("COL", "Numbers, cut into supervised bins.")
    poisson: Repeated = flag("COL", "Counts.")


class Parameters(Flags):
    title = "Model"
    textbook: bool | None = switch(
        "--textbook", "Plain Naive Bayes: alpha 1, Gaussians, word counts, no calibration.", None
    )
    numeric: str | None = flag("KIND", "Other numbers: levels (default), gaussian, kernel or bins.")
    alpha: float | None = flag("X", "Added to every count.")
    class_alpha: float | None = flag("X", "Added to the prior's counts.")
    unseen: str | None = UNSEEN
    temperature: float | None = flag("X", "Above 1, less sure answers.")
    n_jobs: int | None = flag("N", "The model's threads. Default: all.")


class TextOptions(Flags):
    title = "Text"
    kind: str | None = flag("NAME", "multinomial, complement or bernoulli. Default: a blend.")
    weighting: str | None = flag("NAME", "log-l2 (default), count or binary.")
    lowercase: bool | None = either("Fold letter case. Default: yes.")
    strip_accents: bool | None = switch("--strip-accents", "Drop accents.", None)
    stop_words: str | None = flag("LIST", "english, or a UTF-8 file of words.")
    stem: str | None = flag("NAME", "porter, or another Snowball stemmer.")
    lemmatize: str | None = flag("PART", "noun, verb, adjective or adverb.")
    analyzer: str | None = flag("UNIT", "word (default), char or char_wb.")
    ngram_range: Pair = flag("N N", "N-gram lengths. Default: 1 2 for words.")
    min_length: int | None = flag("N", "The shortest word kept.")
    min_df: float | None = flag("X", "The fewest documents of a term, or their share.")
    max_features: int | None = flag("N", "Keep the commonest terms.")
    tokenizer: str | None = flag("PATTERN", "A regular expression for tokens.")
    symbols: bool | None = switch("--symbols", "Emoji and symbols are tokens.", None)
    normalize: str | None = flag("FORM", "fold (default), nfc or nfkc.")
    max_terms: int | None = flag("N", "Bound the vocabulary while learning.")
    select: int | None = flag("N", "Keep each class's most informative terms.")


class Sequences(Flags):
    title = "DNA and RNA"
    k: int | None = flag("N", "The bases in a word. Default: 8.", "--k")
    strand: str | None = flag("WAY", "How reads lie: both (default), forward or reverse.")


class Decisions(Flags):
    title = "Decisions"
    prior: Repeated = flag("LABEL=P", "uniform, or a class's probability. Repeat it for each.")
    cost: Repeated = flag("LABEL=N", "The cost of missing a class. Default: 1. Repeatable.")
    min_probability: float | None = flag("P", "Below this, answer with the fallback.")
    fallback: str | None = flag("TEXT", "The answer when unsure. Default: an empty cell.")
    lineage: str | None = flag("SEP", "What parts a label's ranks. When unsure, give an ancestor.")


class Folding(Flags):
    title = "Held-out folds"
    group: str | None = flag("COL", "Rows with one value here share a fold. It is no feature.")
    time: str | None = flag("COL", "Judge each period by a model of the earlier rows.")


class Goals(Flags):
    title = "Goals, which hold DATA in memory"
    tune: bool = switch("--tune", "Choose parameters on held-out folds.")
    scoring: str | None = flag(
        "NAME", "Tune for accuracy (default), log_loss, balanced_accuracy or macro_f1."
    )
    unlabelled: str | None = flag("DATA", "Learn from these rows too, which need no label.")
    coverage: str | None = flag("P", "Set --min-probability to answer this share of rows, as 90%.")
    precision: str | None = flag("LABEL=P", "Set a class's cost for at least this precision.")
    recall: str | None = flag("LABEL=P", "Or for at least this recall.")
    false_positive_rate: str | None = flag("LABEL=P", "Or for at most this share of other rows.")


def given(group: Flags) -> dict[str, Any]:
    """The flags of a group that the user has set."""
    return {name: value for name, value in vars(group).items() if value not in (None, [])}


def flag_of(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def for_text(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those that the model of a text column takes too."""
    return {name: parameters[name] for name in ("alpha", "unseen", "n_jobs") if name in parameters}
