"""The commands and their help. Each imports its work when it runs, so that help is quick."""

from enum import StrEnum
from types import ModuleType
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from fastnb import __version__
from fastnb.cli.flags import (
    Command,
    Decisions,
    Goals,
    Kinds,
    Parameters,
    Reading,
    TextOptions,
    Unseen,
    with_groups,
)
from fastnb.extras import require

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

DATA_HELP = (
    "Paths, URLs, or - for input: CSV, Excel, JSON, Parquet, Arrow, ARFF, fastText or LIBSVM, "
    "compressed or not, or a folder of documents or of Parquet parts."
)
Data = Annotated[list[str], Argument(metavar="DATA", help=DATA_HELP)]
Raw = Annotated[bool, Option("--raw", help="Put no ' before a cell such as +ve or =1.")]
Model = Annotated[str, Argument(metavar="MODEL", help="A model file.")]
NewModel = Annotated[str, Option("--output", "-o", metavar="MODEL", help="The file to write.")]
Ids = Annotated[
    list[str] | None, Option("--id", metavar="COL", help="A column to pass through. Repeatable.")
]
NewClasses = Annotated[
    bool, Option("--new-classes", help="Take a file that shares no class with the model.")
]


class Format(StrEnum):
    text, csv, json = "text", "csv", "json"


class Target(StrEnum):
    sql, onnx = "sql", "onnx"


Form = Annotated[Format, Option("--format", help="What to write.")]
AsJson = Annotated[bool, Option("--json", help="Short for --format json.")]


def _work(module: str) -> ModuleType:
    return require(f"fastnb.cli.{module}", "cli", "The command line")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"fastnb {__version__}")
        raise Exit


@app.callback(epilog="Example: fastnb train loans.csv -o loans.fastnb")
def fastnb(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Naive Bayes from a data file to an explained model."""


@app.command(
    cls=Command, epilog="Example: fastnb train loans.csv -o loans.fastnb --label repaid --ignore id"
)
@with_groups
def train(
    data: Data,
    output: NewModel,
    reading: Reading,
    kinds: Kinds,
    parameters: Parameters,
    text_options: TextOptions,
    decisions: Decisions,
    goals: Goals,
    resume: Annotated[
        str | None, Option(metavar="MODEL", help="Go on from a model, with its columns.")
    ] = None,
    decay: Annotated[
        float | None, Option(metavar="F", help="First scale the resumed model's rows by this.")
    ] = None,
    new_classes: NewClasses = False,
) -> None:
    """Learn a model from labelled rows, a batch at a time."""
    recipe = _work("recipe").Recipe(kinds, parameters, text_options, decisions)
    _work("training").train(data, output, reading, recipe, resume, decay, new_classes, goals)


@app.command(
    cls=Command,
    epilog="Example: fastnb predict loans.fastnb new.csv --id customer --proba -o out.csv",
)
@with_groups
def predict(
    model: Model,
    data: Data,
    reading: Reading,
    decisions: Decisions,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="Default: standard output.")
    ] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    top: Annotated[
        int | None, Option(metavar="K", min=1, help="The K best labels, with probabilities.")
    ] = None,
    ids: Ids = None,
    raw: Raw = False,
) -> None:
    """Write each row's label as CSV, a batch at a time."""
    _work("predicting").predict(model, data, reading, decisions, output, proba, top, ids or [], raw)


@app.command(cls=Command, epilog="Example: fastnb evaluate loans.csv --folds 5")
@with_groups
def evaluate(
    data: Data,
    reading: Reading,
    kinds: Kinds,
    parameters: Parameters,
    text_options: TextOptions,
    decisions: Decisions,
    goals: Goals,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Test this model on DATA.")
    ] = None,
    test: Annotated[
        list[str] | None, Option(metavar="DATA", help="Train, then test on this. Repeatable.")
    ] = None,
    folds: Annotated[
        str | None, Option(metavar="N", help="Cross-validate: a number, or loo. Default: 10.")
    ] = None,
    fold: Annotated[
        int | None, Option(metavar="F", min=1, help="Hold out only this fold, from 1.")
    ] = None,
    shuffle: Annotated[bool, Option(help="Shuffle the rows before dealing the folds.")] = True,
    seed: Annotated[int, Option(metavar="N", min=0, help="Seeds the shuffle.")] = 0,
    json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw the confusion matrix: .png, .svg, .pdf.")
    ] = None,
) -> None:
    """Score on held-out rows, and print the report."""
    work, recipe = (
        _work("evaluating"),
        _work("recipe").Recipe(kinds, parameters, text_options, decisions),
    )
    method = work.Method(model, test or None, folds, fold, seed if shuffle else None)
    work.evaluate(data, reading, recipe, goals, method, json, plot)


@app.command(cls=Command, epilog="Example: fastnb explain loans.fastnb new.csv --top 5")
@with_groups
def explain(
    model: Model,
    data: Data,
    reading: Reading,
    decisions: Decisions,
    top: Annotated[int, Option(metavar="N", min=0, help="The features listed for a row.")] = 10,
    ids: Ids = None,
    form: Form = Format.text,
    json: AsJson = False,
    raw: Raw = False,
) -> None:
    """Say why each row gets its label."""
    way = "json" if json else form.value
    _work("predicting").explain(model, data, reading, decisions, top, ids or [], way, raw)


@app.command(cls=Command, epilog="Example: fastnb show loans.fastnb")
def show(
    model: Model,
    top: Annotated[int, Option(metavar="N", min=0, help="The features listed for a class.")] = 10,
    form: Form = Format.text,
    json: AsJson = False,
    raw: Raw = False,
) -> None:
    """Print a model's tables and what sets each class apart."""
    _work("model_files").show(model, top, "json" if json else form.value, raw)


@app.command(
    cls=Command, epilog="Example: fastnb merge january.fastnb february.fastnb -o both.fastnb"
)
def merge(
    models: Annotated[list[str], Argument(metavar="MODEL", help="Model files.")],
    output: NewModel,
    new_classes: NewClasses = False,
) -> None:
    """Join models into the one that all their rows give. It has the first one's parameters."""
    _work("model_files").merge(models, output, new_classes)


@app.command(
    cls=Command, epilog="Example: fastnb prune spam.fastnb --max-terms 50000 -o small.fastnb"
)
def prune(
    model: Model,
    output: NewModel,
    min_weight: Annotated[float | None, Option(metavar="X", help="Remove lighter terms.")] = None,
    max_terms: Annotated[int | None, Option(metavar="N", help="Keep the heaviest terms.")] = None,
    unseen: Unseen = None,
) -> None:
    """Remove terms for good: by default, those that the model doesn't score with."""
    _work("model_files").prune(model, output, min_weight, max_terms, unseen)


@app.command(cls=Command, epilog="Example: fastnb export loans.fastnb --to sql --table loans")
def export(
    model: Model,
    to: Annotated[Target, Option(help="The form to write.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="Default for SQL: standard output."),
    ] = None,
    table: Annotated[str, Option(metavar="NAME", help="The table that the query reads.")] = "data",
    dialect: Annotated[
        str, Option(metavar="NAME", help="duckdb, postgres, sqlite or spark.")
    ] = "duckdb",
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    keep: Annotated[
        list[str] | None,
        Option("--keep", "--id", metavar="COL", help="A column to select too. Repeatable."),
    ] = None,
    unseen: Unseen = None,
) -> None:
    """Write a model as one SQL query, or as an ONNX graph."""
    query = (table, dialect, proba, keep or []) if to == Target.sql else None
    _work("model_files").export(model, output, query, unseen)
