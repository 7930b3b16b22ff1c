"""The flags that several commands share, in groups."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand


def _panel(title: str) -> Callable[..., Any]:
    def option(text: str, metavar: str | None = None, *names: str) -> Any:
        return Option(*names, help=text, metavar=metavar, show_default=False, rich_help_panel=title)

    return option


_reading, _kind, _model, _text = map(_panel, ("Reading", "Column kinds", "Model", "Text"))
_decide, _goal = _panel("Decisions"), _panel("Goals, which hold DATA in memory")
Columns = list[str] | None
Unseen = Annotated[
    str | None, _model("New words and values: smooth (default), ignore or error.", "HOW")
]


@dataclass
class Reading:
    encoding: Annotated[str, _reading("The file's encoding, if not UTF-8.", "NAME")] = "utf-8"
    sep: Annotated[str | None, _reading("The separator: a character, or tab.", "CHAR")] = None
    header: Annotated[bool | None, _reading("Whether the first row names the columns.")] = None
    quote: Annotated[str | None, _reading("The quote: a character, or none.", "CHAR")] = None
    decimal: Annotated[str | None, _reading("The decimal mark: . or ,", "CHAR")] = None
    missing: Annotated[
        list[str] | None,
        _reading("A word for a missing value, instead of ?, NA and the like. Repeatable.", "WORD"),
    ] = None
    date_format: Annotated[
        str | None, _reading("How days are written, such as %d/%m/%Y, if in doubt.", "FORM")
    ] = None
    sheet: Annotated[str | None, _reading("A workbook's sheet. Default: first.", "NAME")] = None
    lines: Annotated[bool, _reading("Each line is a document to score.", None, "--lines")] = False
    skip_bad_rows: Annotated[
        bool, _reading("Leave out rows with too few or too many cells.", None, "--skip-bad-rows")
    ] = False
    label: Annotated[
        str | None,
        _reading("The label's column: a name, or a number from 1. Default: last.", "COL"),
    ] = None
    label_sep: Annotated[
        str | None, _reading("What parts a row's labels, if it may have any number.", "CHAR")
    ] = None
    weight: Annotated[
        str | None, _reading("The rows' weights. Default: sample_weight, if there.", "COL")
    ] = None


@dataclass
class Kinds:
    ignore: Annotated[Columns, _kind("Leave a column out. Each of these repeats.", "COL")] = None
    categorical: Annotated[Columns, _kind("Categories, as they are written.", "COL")] = None
    text: Annotated[Columns, _kind("Free text.", "COL")] = None
    date: Annotated[Columns, _kind("Dates, by month, weekday and hour.", "COL")] = None
    gaussian: Annotated[Columns, _kind("Numbers, normal in each class.", "COL")] = None
    kernel: Annotated[Columns, _kind("Numbers, by kernel density.", "COL")] = None
    bins: Annotated[Columns, _kind("Numbers, cut into supervised bins.", "COL")] = None
    poisson: Annotated[Columns, _kind("Counts.", "COL")] = None


@dataclass
class Parameters:
    numeric: Annotated[
        str | None, _model("For other numbers: gaussian (default), kernel or bins.", "KIND")
    ] = None
    alpha: Annotated[float | None, _model("Added to every count. Default: 1.", "X")] = None
    class_alpha: Annotated[float | None, _model("Added to the prior's counts.", "X")] = None
    unseen: Unseen = None
    temperature: Annotated[float | None, _model("Above 1, less sure answers.", "X")] = None
    n_jobs: Annotated[int | None, _model("The model's threads. Default: all.", "N")] = None


@dataclass
class TextOptions:
    kind: Annotated[
        str | None, _text("multinomial (default), complement or bernoulli.", "NAME", "--kind")
    ] = None
    weighting: Annotated[str | None, _text("count (default), binary or log-l2.", "NAME")] = None
    lowercase: Annotated[bool | None, _text("Fold letter case. Default: yes.")] = None
    strip_accents: Annotated[bool | None, _text("Drop accents.", None, "--strip-accents")] = None
    stop_words: Annotated[str | None, _text("english, or a UTF-8 file of words.", "LIST")] = None
    stem: Annotated[str | None, _text("porter, or another Snowball stemmer.", "NAME")] = None
    lemmatize: Annotated[str | None, _text("noun, verb, adjective or adverb.", "PART")] = None
    analyzer: Annotated[str | None, _text("word (default), char or char_wb.", "UNIT")] = None
    ngram_range: Annotated[
        tuple[int, int] | None, _text("The shortest and longest n-gram.", "N N")
    ] = None
    min_length: Annotated[int | None, _text("The shortest word kept.", "N")] = None
    min_df: Annotated[
        float | None, _text("The fewest documents of a term, or their share.", "X")
    ] = None
    max_features: Annotated[int | None, _text("Keep the commonest terms.", "N")] = None
    tokenizer: Annotated[str | None, _text("A regular expression for tokens.", "PATTERN")] = None
    symbols: Annotated[bool | None, _text("Emoji and symbols are tokens.", None, "--symbols")] = (
        None
    )
    normalize: Annotated[
        str | None, _text("nfc (default), or nfkc for styled letters.", "FORM")
    ] = None
    max_terms: Annotated[int | None, _text("Bound the vocabulary while learning.", "N")] = None
    select: Annotated[int | None, _text("Keep each class's most informative terms.", "N")] = None


Pairs = list[str] | None


@dataclass
class Decisions:
    prior: Annotated[
        Pairs, _decide("uniform, or a class's probability. Repeat it for each.", "LABEL=P")
    ] = None
    cost: Annotated[
        Pairs, _decide("The cost of missing a class. Default: 1. Repeatable.", "LABEL=N")
    ] = None
    min_probability: Annotated[
        float | None, _decide("Below this, answer with the fallback.", "P")
    ] = None
    fallback: Annotated[
        str | None, _decide("The answer when unsure. Default: an empty cell.", "TEXT")
    ] = None


@dataclass
class Goals:
    tune: Annotated[bool, _goal("Choose parameters on held-out folds.", None, "--tune")] = False
    scoring: Annotated[
        str | None,
        _goal("Tune for accuracy (default), log_loss, balanced_accuracy or macro_f1.", "NAME"),
    ] = None
    unlabelled: Annotated[
        str | None, _goal("Learn from these rows too, which need no label.", "DATA")
    ] = None
    precision: Annotated[
        str | None, _goal("Set a class's cost for at least this precision.", "LABEL=P")
    ] = None
    recall: Annotated[str | None, _goal("Or for at least this recall.", "LABEL=P")] = None
    false_positive_rate: Annotated[
        str | None, _goal("Or for at most this share of the other rows.", "LABEL=P")
    ] = None


class Command(TyperCommand):
    """Plain help with a section for each group. Typer's boxed help takes twice as long to start."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            title = getattr(parameter, "rich_help_panel", None)
            if record := parameter.get_help_record(ctx):
                title = title or f"{parameter.param_type_name.title()}s"
                name = record[0].partition(" <")[0]  # without the Python type
                sections.setdefault(title, []).append((name, record[1]))
        for title in sorted(sections, key=lambda title: title not in ("Arguments", "Options")):
            with formatter.section(title):
                formatter.write_dl(sections[title])


def given(group: Any) -> dict[str, Any]:
    """The flags of a group that the user has set."""
    return {name: value for name, value in vars(group).items() if value not in (None, [])}


def flag_of(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def for_text(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those that a text column's own model takes too."""
    return {name: parameters[name] for name in ("alpha", "unseen", "n_jobs") if name in parameters}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each dataclass parameter as its fields, and hand the command the dataclass."""
    groups = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        group = parameter.annotation
        if isinstance(group, type) and is_dataclass(group):
            groups[name] = group
            parameters += inspect.signature(group).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def run(**flags: Any) -> None:
        for name, group in groups.items():
            flags[name] = group(**{field.name: flags.pop(field.name) for field in fields(group)})
        command(**flags)

    signature = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
