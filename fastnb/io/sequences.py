"""FASTA and FASTQ, with lineages from their headers or from a taxonomy file."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice

from fastnb.display import shown
from fastnb.engine.runtime.warn import a_few, warn
from fastnb.extras import require
from fastnb.io.documents import DocumentReader, Row
from fastnb.io.faults import FileError, Note
from fastnb.io.signatures import SEQUENCE_COLUMN, SEQUENCES
from fastnb.io.source import Source, name_of

SUFFIX = re.compile(r"(?i)\.(fasta|fas?|fna|fastq|fq)(\.\w+)?$")
COMMENTS = re.compile(r"\A(\s*[#;].*)++(?=\s*>)")
BOOTSTRAP = re.compile(r"\(\d+(\.\d+)?\)(?=;|$)")
# Each finds a header's lineage, unless an earlier one has.
SINTAX = re.compile(r"[;\s]tax=([^;]+)")
HEADERS = (
    re.compile(r".*?\|(\w__[^|]*)"),  # UNITE
    re.compile(r"([^\s;=]+;(?!\w+=).*)"),  # DADA2
    re.compile(r"\S+\s+(?:.*\t)?([^\t;]+;.*?)(?:\t|\s\[\w+=|$)"),  # SILVA, RDP and GTDB
)


def has_sequences(source: Source, column: str | None) -> bool:
    start = COMMENTS.sub("", source.start(1 << 16)).lstrip()
    is_expected = column == SEQUENCE_COLUMN or SUFFIX.search(source.name)
    return start.startswith((">", "@")) and bool(is_expected or SEQUENCES.match(start))


class SequenceReader(DocumentReader):
    """An alignment's gaps are dropped, since they can be nearly all of it."""

    index = ("id",)

    def __init__(self, source: Source, column: str | None, taxonomy: str | None) -> None:
        self.others = ("id", "lineage") if column is None else ("id",)
        super().__init__(source, column or SEQUENCE_COLUMN)
        start, self.taxonomy = source.start(1 << 20).lstrip(), taxonomy
        self.is_fastq = start.startswith("@")
        if source.packing is None:
            n_records = start.count("\n") // 4 if self.is_fastq else start.count(">")
            self.expected_rows = n_records * source.path.stat().st_size // len(start) or None

    def _rows(self) -> Iterator[Row]:
        rows = (
            (bases.replace("-", "").replace(".", ""), _id_of(header), header)
            for header, bases in (self._fastq() if self.is_fastq else self._fasta())
        )
        if "lineage" not in self.others:
            return (row[:2] for row in rows)
        if self.taxonomy is None:
            return ((bases, name, _lineage_in(header)) for bases, name, header in rows)
        return self._looked_up(rows, self.taxonomy)

    def _fasta(self) -> Iterator[tuple[str, str]]:
        """Not by dnaio, which ignores the file's encoding. UNITE has names that are not ASCII."""
        header, parts = None, list[str]()
        with self.source.lines() as lines:
            for line in chain(map(str.strip, lines), ">"):
                if line.startswith(">"):
                    if header is not None:
                        yield header, "".join(parts)
                    header, parts = line[1:].lstrip(), []
                elif not line.startswith(("#", ";")):
                    if ">" in line:  # as when a file that ends in no line feed is joined to another
                        raise FileError("a header starts in the middle of the line.")
                    parts.append(line)

    def _fastq(self) -> Iterator[tuple[str, str]]:
        dnaio, n_reads = require("dnaio", "cli", "Reading FASTQ"), 0
        with self.source.bytes() as file:
            file.read(len(codecs.BOM_UTF8) * (self.source.encoding == "utf-8-sig"))
            try:
                for read in dnaio.FastqReader(file):
                    n_reads += 1
                    yield read.name, read.sequence
            except dnaio.FastqFormatError as error:
                with self.source.lines() as lines:
                    has_more = any(map(str.strip, islice(lines, 4 * n_reads, None)))
                if has_more:
                    problem = f"it is not FASTQ of four lines a read: {shown(error.message, 200)}"
                    raise FileError(problem, 1 + (error.line or 4 * n_reads)) from None

    def _looked_up(self, rows: Iterator[tuple[str, str, str]], path: str) -> Iterator[Row]:
        (folder := self.source.folder / "taxonomy").mkdir(exist_ok=True)
        try:
            lineages = _taxonomy(Source(path, self.source.named_encoding, folder))
        except FileError as error:
            error.file = name_of(path)
            raise
        unused, unknown = dict.fromkeys(lineages), list[str]()
        for bases, name, _ in rows:
            unused.pop(name, None)
            if name not in lineages:
                unknown.append(name)
            elif not unknown:
                yield bases, name, lineages[name]
        spare = f"{name_of(path)} has {len(unused):,} ids with no sequence: {a_few(list(unused))}."
        if unknown:
            problem = f"{len(unknown):,} of its ids are not in {name_of(path)}: {a_few(unknown)}."
            raise FileError(f"{problem} {spare}" if unused else problem)
        if unused:  # as when a reference was cut to a region that not all of it has
            warn(Note(f"{self.source.name}: {spare}"))


def _id_of(header: str) -> str:
    return "".join(header.split(maxsplit=1)[:1]).partition(";tax=")[0]


def _lineage_in(header: str) -> str | None:
    if found := SINTAX.search(header):
        return _tidy(re.sub(r",(?=\w:)", ";", found[1]))
    found = next(filter(None, (form.match(header) for form in HEADERS)), None)
    return _tidy(found[1]) if found else None


def _tidy(lineage: str) -> str | None:
    """Without mothur's last semicolon, and its bootstrap figure at every rank."""
    lineage = lineage.strip().rstrip("; ")
    bare, n_figures = BOOTSTRAP.subn("", lineage)
    return (bare if n_figures > lineage.count(";") else lineage) or None


def _unquoted(cell: str) -> str:
    """R and spreadsheets quote a whole cell. RDP's quotes around one rank stay."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*+)"\s*', cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _taxonomy(source: Source) -> dict[str, str | None]:
    lineages: dict[str, str | None] = {}
    with source.lines() as lines:
        for line in lines:
            if line.isspace() or line.startswith("#"):
                continue
            cells = line.split("\t") if "\t" in line else line.split(maxsplit=1)
            if len(cells) < 2:
                raise FileError("it is not an id, a tab and a lineage.")
            name, lineage = _id_of(_unquoted(cells[0])), _tidy(_unquoted(cells[1]))
            is_header = not lineages and str(lineage).lower() in ("taxon", "taxonomy")
            if not is_header and lineages.setdefault(name, lineage) != lineage:
                raise FileError(f"the id '{shown(name)}' has a second lineage.")
    return lineages
