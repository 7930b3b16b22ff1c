"""Formats, by their first bytes."""

import re
from itertools import islice
from pathlib import Path
from typing import IO

BINARY = rb".*[\0-\x08\x0e-\x1f]"  # since a CSV may start with a column named PAR1 or FEA1
MODEL = re.compile(rb"(?s)PK\x03\x04.{26}model\.json")
COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd",
}
READ = {
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1" + BINARY,
    "Feather": rb"ARROW1\0",
    "Feather 1": rb"FEA1" + BINARY,
    "Arrow stream": rb"\xff\xff\xff\xff",
}
ARCHIVES = {
    "a tar archive": rb".{257}ustar *\0",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "compressed by LZ4": rb"\x04\x22\x4d\x18",
    "compressed by Unix compress": rb"\x1f\x9d",
}
OTHERS = {
    "a PDF": rb"%PDF-\d\.\d *[\r\n%]",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a" + BINARY,
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK" + BINARY,
    "an Avro file": rb"Obj\x01",
    "an ORC file": rb"ORC" + BINARY,
    "an HDF5 file": rb"\x89HDF",
    "a NumPy array": rb"\x93NUMPY",
    "a pickle": rb"\x80[\x02-\x05]",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "R's data": rb"RD[XA]\d\n|X\n\0\0\0",
    "an SPSS file": rb"\$FL[23]@\(#\)",
    "a Stata file": rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
}
TEXTS = {
    "ARFF": r"(?i)@(relation|attribute)\s",
    "JSON": r'\{\s*("|\}?$)',
    "JSON array": r'\[\s*(\{\s*("|$)|$)',
    "markup": r"(?i)<(!doctype |html|\?xml )",
}
COMMENT_MARKS = ("%", "#", "//", "```")
LABEL = re.compile(r"(?<!\S)__label__(\S*)")  # fastText's
SEQUENCE_COLUMN = "sequence"
BASES = r"[-.~*?ACGTUNRYSWKMBDHVX]+ *$\s*"
SEQUENCES = re.compile(rf"(?im)(>.*\n\s*)+{BASES}|@.*\n\s*({BASES})?\+|@.*\n({BASES}){{2}}")
ENVELOPE = re.compile(rb"From \S*( .*\d:\d\d.*)?\s*\n[\w-]+:")
HEADERS = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)*")
ITINERARY = {b"from", b"to", b"date"}
USUAL = ITINERARY | {b"subject", b"message-id", b"received", b"mime-version", b"content-type"}


def format_of(file: IO[bytes]) -> str | None:
    """None for text, and for what is not known. It closes the file."""
    with file:
        start = file.read(512)
    known = COMPRESSIONS | READ | ARCHIVES | OTHERS
    return next((name for name in known if re.match(known[name], start, re.DOTALL)), None)


def is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(MODEL.match(file.read(64)))


def first_lines(start: str) -> list[str]:
    """Without blank ones and comments."""
    filled = filter(None, map(str.strip, start.split("\n")))
    return list(islice((line for line in filled if not line.startswith(COMMENT_MARKS)), 20))


def text_format_of(start: str) -> str | None:
    first = "".join(first_lines(start)[:1])
    return next((name for name in TEXTS if re.match(TEXTS[name], first)), None)


def mail_likeness(start: bytes) -> int:
    """How many of mail's usual headers it starts with. Prose and news posts may have two."""
    head = HEADERS.match(start)
    names = set(re.findall(rb"(?m)^([\w-]+):", head[0].lower() if head else b""))
    if ENVELOPE.match(start) and re.search(rb"(?im)^(from|subject|received):", start):
        return len(USUAL)
    return 0 if names & USUAL <= ITINERARY or b"newsgroups" in names else len(names & USUAL)
