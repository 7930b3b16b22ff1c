"""From a command's words to its flags, by argparse, which starts in a few milliseconds."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Iterator
from functools import partial
from types import UnionType
from typing import Any, Literal, NoReturn, get_args, get_origin

from fastnb.cli.flags import Flag, Flags, flag_of
from fastnb.display import shown

VALUE = "\0"  # marks a word as a value, since argparse takes -A1 for a flag and drops --


class Parser(ArgumentParser):
    def __init__(self, prog: str, usage: str, description: str | None, **more: Any) -> None:
        super().__init__(prog, f"{prog} {usage}", description, allow_abbrev=False, **more)
        self.n_values: dict[str, int] = {}  # of each flag

    def error(self, message: str) -> NoReturn:
        problem = shown(message.replace(VALUE, ""), 2000)
        self.exit(2, f"{self.format_usage()}Try '{self.prog} --help'.\n\nError: {problem}\n")

    def add_flags(self, group: type[Flags]) -> None:
        section = self.add_argument_group(group.title) if group.title else self
        for name, kind in group.members().items():
            if flag := getattr(group, name, None):
                self._add(section, name, flag, kind)
            else:
                self.add_flags(kind)

    def _add(self, section: Any, name: str, flag: Flag, kind: Any) -> None:
        kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
        origin, names = get_origin(kind), flag.names or (flag_of(name),)
        is_told = kind is bool or flag.default in (None, ...)
        text = flag.text if is_told else f"{flag.text} Default: {flag.default}."
        how: dict[str, Any] = {"help": text.replace("%", "%%"), "dest": name}
        if kind is bool:
            action = "store_true" if flag.names else BooleanOptionalAction
            section.add_argument(*names, action=action, default=flag.default, **how)
            return
        each = get_args(kind)[0] if origin in (list, tuple) else kind
        how |= {"metavar": flag.metavar, "type": partial(_value, each, flag.least)}
        if flag.is_positional:
            section.add_argument(nargs="+" if origin is list else None, **how)
            return
        self.n_values |= dict.fromkeys(names, len(get_args(kind)) if origin is tuple else 1)
        if origin is tuple:
            how |= {"nargs": len(get_args(kind)), "metavar": tuple(flag.metavar.split())}
        action = "append" if origin is list else "store"
        how["required"] = flag.default is ...
        section.add_argument(*names, action=action, default=flag.default, **how)

    def values(self, words: list[str]) -> dict[str, Any]:
        return vars(self.parse_intermixed_args(list(self._marked(words))))

    def _marked(self, words: list[str]) -> Iterator[str]:
        n_owed = 0
        for word in words:
            name, is_joined, value = word.partition("=")
            if n_owed:
                n_owed -= 1
                yield VALUE + word
            elif word == "--":
                n_owed = len(words)
            elif name in self.n_values:
                n_owed = self.n_values[name] - len(is_joined)
                yield from [name, VALUE + value] if is_joined else [name]
            elif word.startswith("--") and " " in word:  # argparse would take it for a file
                self.error(f"unrecognized arguments: {word}")
            else:
                yield word


def _value(kind: Any, least: int | None, word: str) -> Any:
    word = word.removeprefix(VALUE)
    if get_origin(kind) is Literal:
        if word not in get_args(kind):
            raise ArgumentTypeError(f"'{word}' is not one of {', '.join(get_args(kind))}.")
        return word
    try:
        value = kind(word)
    except ValueError:
        raise ArgumentTypeError(f"'{word}' is not a {'whole ' * (kind is int)}number.") from None
    if least is not None and value < least:
        raise ArgumentTypeError(f"it must be at least {least}, not {value}.")
    return value
