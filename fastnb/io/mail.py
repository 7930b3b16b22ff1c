"""A row a message, from .eml files, mbox and Maildir."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path

from fastnb.io.documents import FolderReader, Row
from fastnb.io.folders import files_in
from fastnb.io.message import read_message
from fastnb.io.reader import FileError
from fastnb.io.signatures import ENVELOPE, mail_likeness
from fastnb.io.source import UTF_8, Source

MOST_BYTES = 1 << 26  # of one message: what follows is attachments
NAMED = re.compile(r"(?i)\.(eml|mbox)(\.(gz|bz2|xz|zst|zip))?$")
HOUSEKEEPING = re.compile(
    r"(^|/)(dovecot[-.][^/]*|courier(imap|pop).*|maildir(folder|size)|subscriptions|cmds"
    r"|table_of_contents|filterlog\.html|[^/]*\.(msf|dat|plist|lock|cmeta|index(\.data)?))$"
)


def mail_reader(source: Source, files: list[Path], column: str | None) -> "MailReader | None":
    """For a folder and its `files`, or for one file, if it is mail."""
    if not source.path.is_dir():
        is_mail = NAMED.search(source.name) or _likeness(source.path) > 1
        return MailReader(source, [source.path], column) if is_mail else None
    hidden = [folder.parent for folder in sorted(source.path.glob(".*/cur"))]  # Maildir++
    files = [*files, *chain(*map(files_in, hidden))]
    files = [file for file in files if not _is_housekeeping(file)]
    sample = files[:: len(files) // 20 + 1]
    is_mail = (
        any(NAMED.search(file.name) for file in files)
        or any(_likeness(file) > 1 for file in files if _is_in_maildir(file))
        or 2 * sum(_likeness(file) > 2 for file in sample) > len(sample)
    )
    return MailReader(source, files, column) if is_mail else None


def _likeness(file: Path) -> int:
    start = b""
    with suppress(FileError), Source(file, UTF_8, file.parent).bytes() as stream:
        start = stream.read(1 << 16).removeprefix(BOM_UTF8)
    return mail_likeness(start)


def _is_in_maildir(file: Path, names: tuple[str, ...] = ("cur", "new")) -> bool:
    return file.parts[-2] in names and (file.parents[1] / "cur").is_dir()


def _is_housekeeping(file: Path) -> bool:
    is_named = HOUSEKEEPING.search("/".join(file.parts[-2:]))
    return _is_in_maildir(file, ("tmp",)) or bool(is_named and _likeness(file) < 2)


class MailReader(FolderReader):
    """One column of text, so that a model of mail scores any other document too."""

    index = ("file", "number", "subject", "sender", "message_id")
    others = ("label", *index)

    def __init__(self, source: Source, files: list[Path], column: str | None) -> None:
        super().__init__(source, files, column)
        self.expected_rows = None

    def _documents(self, file: Path, below: Path, label: str | None) -> Iterator[Row]:
        is_alone, name = file == self.source.path, below.as_posix()
        if is_alone:
            below = Path(name := self.source.name)
        in_maildir = not is_alone and _is_in_maildir(file)
        if not (in_maildir or NAMED.search(name) or _likeness(file) > 2):
            yield self._text(file), label, name, "1", None, None, None
            return
        if in_maildir and label:
            label = label.lstrip(".") if below.parts[2:] else self.source.path.resolve().name
        is_single = in_maildir or ".eml" in below.name.lower()
        for number, (raw, is_boxed) in enumerate(_messages(file, is_single), 1):
            if is_boxed and not label and name not in ("standard input", "the stream"):
                label = below.name.partition(".")[0]
            subject, sender, id_, body = read_message(raw)
            yield f"{subject}\n{sender}\n{body}", label, name, str(number), subject, sender, id_


def _messages(file: Path, is_single: bool) -> Iterator[tuple[bytes, bool]]:
    """Each, and whether it is in an mbox. `mailbox` would split at any line that starts "From "."""
    raw, is_boxed = bytearray(), False
    with Source(file, UTF_8, file.parent).bytes() as stream:
        lines = iter(lambda: stream.readline(MOST_BYTES), b"")
        for line, following in pairwise(chain(lines, [b""])):
            may_start = not raw or (is_boxed and not is_single)
            if may_start and line.startswith(b"From ") and ENVELOPE.match(line[:999] + following):
                yield from [(bytes(raw), True)] if raw else []
                raw, is_boxed = bytearray(), True
            elif not raw:
                raw += line.removeprefix(BOM_UTF8).lstrip()
            elif len(raw) < MOST_BYTES:
                raw += line[is_boxed and line.startswith(b">From ") :]
    yield from [(bytes(raw), is_boxed and not is_single)] if raw or is_single else []
