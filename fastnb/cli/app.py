"""The commands and their help. Each imports its work when it runs, so that help is quick."""

from argparse import RawDescriptionHelpFormatter
from collections.abc import Callable
from typing import Literal, TypeVar

from fastnb import __version__
from fastnb.cli import flags
from fastnb.cli.flags import Flags, Repeated, either, flag, switch
from fastnb.cli.parsing import Parser
from fastnb.extras import require

Group = TypeVar("Group", bound=type[Flags])
COMMANDS: dict[str, tuple[type[Flags], str, str]] = {}


def command(module: str, example: str) -> Callable[[Group], Group]:
    """Make a command of a group, which goes to the module's function of the same name."""

    def register(group: Group) -> Group:
        COMMANDS[group.__name__.lower()] = group, module, example
        return group

    return register


def run(words: list[str]) -> None:
    if (name := "".join(words[:1])) not in COMMANDS:
        parser = _overview()
        parser.parse_args(words[:1] if name.startswith("-") else [])
        if words:
            parser.error(f"There is no command '{name}'. They are {', '.join(COMMANDS)}.")
        parser.exit(2, parser.format_help())
    group, module, example = COMMANDS[name]
    each = (getattr(group, member, None) for member in group.members())
    usage = " ".join([*(one.metavar for one in each if one and one.is_positional), "[FLAGS]"])
    epilog = f"Example: fastnb {name} {example}"
    parser = Parser(f"fastnb {name}", usage, group.__doc__, epilog=epilog)
    parser.add_flags(group)
    given = group(parser.values(words[1:]))
    getattr(require(f"fastnb.cli.{module}", "cli", "The command line"), name)(given)


def _overview() -> Parser:
    lines = [f"  {name:10}{group.__doc__}" for name, (group, *_) in COMMANDS.items()]
    parser = Parser(
        "fastnb",
        "COMMAND ...",
        "\n".join(["Naive Bayes from a data file to an explained model.", "", "commands:", *lines]),
        epilog="Example: fastnb train loans.csv -o loans.fastnb",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fastnb {__version__}")
    return parser


DATA = flag(
    "DATA",
    "Paths, URLs, or - for input: CSV, Excel, JSON, Parquet, Arrow, ARFF, fastText, LIBSVM, "
    "FASTA or FASTQ, compressed or not, or a folder of documents or of Parquet parts.",
    is_positional=True,
)
MODEL = flag("MODEL", "A model file.", is_positional=True)
NEW_MODEL = flag("MODEL", "The file to write.", "--output", "-o", default=...)
NEW_CLASSES = switch("--new-classes", "Take a file that shares no class with the model.")
MMAP = switch("--mmap", "Save a larger file, which is mapped to score and shared by processes.")
PROBA = switch("--proba", "Add each class's probability.")
RAW = switch("--raw", "Put no ' before a cell such as +ve or =1.")
Format = Literal["text", "csv", "json"]
Target = Literal["sql", "onnx"]


class Learning(Flags):
    data: list[str] = DATA
    reading: flags.Reading
    kinds: flags.Kinds
    parameters: flags.Parameters
    text_options: flags.TextOptions
    sequences: flags.Sequences
    decisions: flags.Decisions
    folding: flags.Folding
    goals: flags.Goals


class Answering(Flags):
    model: str = MODEL
    data: list[str] = DATA
    reading: flags.Reading
    decisions: flags.Decisions
    ids: Repeated = flag("COL", "A column to pass through. Repeatable.", "--id")


class Formatted(Flags):
    format: Format = flag("FORM", "What to write: text, csv or json.", default="text")
    json: bool = switch("--json", "Short for --format json.")
    raw: bool = RAW


@command("training", "loans.csv -o loans.fastnb --label repaid --ignore id")
class Train(Learning):
    """Learn a model from labelled rows, a batch at a time."""

    output: str = NEW_MODEL
    mmap: bool = MMAP
    resume: str | None = flag("MODEL", "Go on from a model, with its columns.")
    decay: float | None = flag("F", "First scale the resumed model's rows by this.")
    new_classes: bool = NEW_CLASSES


@command("training", "loans.fastnb mislabelled.csv -o loans.fastnb")
class Forget(Flags):
    """Take rows back from a model. Give them as they were learnt, with their labels."""

    model: str = MODEL
    data: list[str] = DATA
    reading: flags.Reading
    output: str = NEW_MODEL
    mmap: bool = MMAP


@command("predicting", "loans.fastnb new.csv --id customer --proba -o out.csv")
class Predict(Answering):
    """Write each row's label as CSV, or each read's as QIIME 2's table. A pipe is answered live."""

    output: str | None = flag("OUT", "Default: standard output.", "--output", "-o")
    proba: bool = PROBA
    top: int | None = flag("K", "The K best labels, with probabilities.", least=1)
    reasons: int | None = flag("N", "Add each row's N strongest reasons.", least=1)
    reasons_for: str | None = flag("LABEL", "The class that a positive reason speaks for.")
    raw: bool = RAW


@command("evaluating", "loans.csv --folds 5")
class Evaluate(Learning):
    """Score on held-out rows, and print the report."""

    model: str | None = flag("MODEL", "Test this model on DATA.", "--model")
    test: Repeated = flag("DATA", "Train, then test on this. Repeatable.")
    folds: str | None = flag("N", "Cross-validate: a number, or loo. Default: 10.")
    fold: int | None = flag("F", "Hold out only this fold, from 1.", least=1)
    shuffle: bool = either("Shuffle the rows before dealing the folds. Default: yes.", True)
    seed: int = flag("N", "Seeds the shuffle.", default=0, least=0)
    json: bool = switch("--json", "Print the report as JSON.")
    plot: str | None = flag("FILE", "Draw the confusion matrix: .png, .svg, .pdf.")
    html: str | None = flag("FILE", "Also write the report as one page, to hand on.")
    ids: Repeated = flag("COL", "A column that names the page's rows. Repeatable.", "--id")


@command("evaluating", "loans.csv --id customer --top 50")
class Doubtful(Learning):
    """Write, as CSV, the rows whose labels the other rows contradict most."""

    top: int = flag("N", "The most rows listed.", default=20, least=1)
    ids: Repeated = flag("COL", "A column to pass through. Repeatable.", "--id")
    raw: bool = RAW


@command("predicting", "loans.fastnb new.csv --top 5")
class Explain(Formatted, Answering):
    """Say why each row gets its label."""

    top: int = flag("N", "The features listed for a row.", default=10, least=0)


@command("showing", "loans.fastnb")
class Show(Formatted):
    """Print what a model predicts, its rule, and its columns by importance."""

    model: str = MODEL
    tables: bool = switch("--tables", "Print the parameters, every table and every class.")
    top: int = flag("N", "The classes listed, and each one's features.", default=10, least=0)


@command("model_files", "january.fastnb february.fastnb -o both.fastnb")
class Merge(Flags):
    """Add up models' counts, and average their calibrations. The first one's parameters stay."""

    models: list[str] = flag("MODEL", "Model files.", is_positional=True)
    output: str = NEW_MODEL
    new_classes: bool = NEW_CLASSES


@command("model_files", "spam.fastnb --max-terms 50000 -o small.fastnb")
class Prune(Flags):
    """Remove terms for good: by default, those that the model doesn't score with."""

    model: str = MODEL
    output: str = NEW_MODEL
    min_weight: float | None = flag("X", "Remove lighter terms.")
    max_terms: int | None = flag("N", "Keep the heaviest terms.")
    unseen: str | None = flags.UNSEEN


@command("model_files", "spam.fastnb --size 1MB -o small.fastnb")
class Shrink(Flags):
    """Write a small text model for scoring only, with the most useful terms."""

    model: str = MODEL
    size: str = flag("SIZE", "The largest file: bytes, or as 500KB or 2MiB.", default=...)
    output: str = NEW_MODEL


@command("model_files", "loans.fastnb --to sql --table loans")
class Export(Flags):
    """Write a model as one SQL query, or as an ONNX graph."""

    model: str = MODEL
    to: Target = flag("FORM", "The form to write: sql or onnx.", default=...)
    output: str | None = flag("OUT", "Default for SQL: standard output.", "--output", "-o")
    table: str = flag("NAME", "The table that the query reads.", default="data")
    dialect: str = flag("NAME", "duckdb, postgres, sqlite or spark.", default="duckdb")
    proba: bool = PROBA
    keep: Repeated = flag("COL", "A column to select too. Repeatable.", "--keep", "--id")
    ignore: Repeated = flag("COL", "A column to leave out of the score. Repeatable.")
    unseen: str | None = flags.UNSEEN
