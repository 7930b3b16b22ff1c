"""What the reader of a mail message sees. No other header is kept: it may name the folder."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from html.parser import HTMLParser
from typing import Any

# Mail programs write these names, and mean wider character sets.
WIDER = {"us-ascii": "", "iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}
INLINE = re.compile(r"[abisu]|abbr|big|code|em|font|mark|small|span|strong|su[bp]|wbr")
VERDICT = re.compile(r"(?i)^[\[*{]+ ?spam\??[\]*} ]+")  # an earlier filter's, in the subject


def read_message(raw: bytes) -> tuple[str, str, str, str]:
    """Its subject, sender, id and body."""
    # A stray line would end the headers, and make a body of the others.
    if head := re.match(rb"[\w-]+: .*\n(?:[^\r\n].*\n)*[\w-]+: ", raw[: 1 << 16]):
        raw = re.sub(rb"\n(?![!-9;-~]+:|\s)", b"\n ", head[0]) + raw[head.end() :]
    try:
        body = _body(message := BytesParser().parsebytes(raw))
    except (RecursionError, TypeError, ValueError):  # nested too deep, or a broken parameter
        message = BytesParser().parsebytes(raw, headersonly=True)
        body = _decoded(re.split(rb"\n\r?\n", raw, maxsplit=1)[-1], "")
    headers = {name.lower(): value for name, value in message.raw_items()}
    subject, sender, id_ = (_header(headers.get(n, "")) for n in ("subject", "from", "message-id"))
    return VERDICT.sub("", subject), sender, id_, body


def _header(value: str) -> str:
    value = " ".join(value[:10_000].split())
    pieces: list[Any] = [(raw := value.encode("ascii", "surrogateescape"), "")]
    if "=?" in value:
        with suppress(HeaderParseError):
            pieces = decode_header(raw.decode("latin-1"))
    return "".join(_decoded(*piece) if type(piece[0]) is bytes else piece[0] for piece in pieces)


def _body(part: Message) -> str:
    if part.get_content_disposition() == "attachment":
        return ""
    payload: Any = part.get_payload() if part.is_multipart() else None
    if payload is not None:
        texts = list(filter(None, map(_body, payload)))
        return "\n".join(texts[-1:] if part.get_content_subtype() == "alternative" else texts)
    # A multipart comes here if its boundary is lost.
    if not re.match("text/(?!calendar)|multipart/", part.get_content_type()):
        return ""
    if transfer := part["content-transfer-encoding"]:
        part.replace_header("content-transfer-encoding", str(transfer).strip())
    payload = part.get_payload(decode=True)
    text = _decoded(payload, part.get_content_charset())
    return _Page(text).text if part.get_content_subtype() == "html" else text.strip()


def _decoded(raw: bytes, charset: str | None) -> str:
    """The named character set may be wrong, unknown or absent."""
    named = WIDER.get(charset or "", charset or "")
    for name, errors in (named, "strict"), ("utf-8", "strict"), (named, "replace"):
        with suppress(LookupError, ValueError):
            return raw.decode(name, errors).encode().decode()  # UTF-7 can give lone surrogates
    return raw.decode("cp1252", "replace")


class _Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.pieces, self.is_code = list[str](), False
        # The parser refuses an unknown <![, and holds back the text after the last tag.
        self.feed(html.replace("<![", "<!") + "<p>")
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self.handle_endtag(tag)
        self.is_code = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self.is_code = False
        self.pieces.append("" if INLINE.fullmatch(tag) else " ")

    def handle_data(self, data: str) -> None:
        self.pieces.append("" if self.is_code else data)
