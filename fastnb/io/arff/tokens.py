"""A line of ARFF as words, quoted texts and braces."""

import re

from fastnb.io.reader import FileError

BRACES = ("{", "}")
QUOTES = ("'", '"')

# Nothing is matched twice: repeats are possessive, and an unclosed quote takes the whole rest.
# The last class leaves out the ASCII characters that str.split takes for white space.
_TOKEN = re.compile(
    r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|['"%].*|[{}]|[^\t-\r\x1c-\x20,{}%]+""", re.DOTALL
)
_ESCAPE = re.compile(r"((?:\\u[0-9a-fA-F]{4})++)|\\([0-3][0-7]{2}|[0-7]{1,2})|\\(.)", re.DOTALL)
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def split(line: str) -> list[str]:
    """Quotes stay on, so that `'?'` and `'{'` can be told from `?` and `{`.

    As in Weka, any run of commas and white space is one separator.
    """
    if line.isascii() and "'" not in line and '"' not in line and "%" not in line:
        return line.replace(",", " ").replace("{", " { ").replace("}", " } ").split()
    tokens = _TOKEN.findall(line + "\n")
    # Only a comment or an unclosed quote reaches the added line break.
    if tokens and tokens[-1].endswith("\n") and not tokens.pop().startswith("%"):
        raise FileError(r"a quote is not closed. Inside quotes, write a line break as \n.")
    return tokens


def unquoted(token: str) -> str:
    return _ESCAPE.sub(_unescaped, token[1:-1]) if token.startswith(QUOTES) else token


def _unescaped(match: re.Match[str]) -> str:
    utf_16, octal, character = match.groups()
    if utf_16:
        return bytes.fromhex(utf_16.replace("\\u", "")).decode("utf-16-be", "replace")
    return chr(int(octal, 8)) if octal else _CONTROLS.get(character, character)
