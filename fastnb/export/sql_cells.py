"""A column's cells in SQL, read as its form reads them. No type is known, so any may be text."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache

from fastnb.export.dialects import LARGEST, Dialect, Step, case, number
from fastnb.export.formula import placeholders
from fastnb.mixed.columns.parts import CALENDAR
from fastnb.mixed.frames.values import CASE, NUMBERS, STRINGS, key_of
from fastnb.mixed.reading import numerals, times
from fastnb.mixed.reading.form import DATES, DURATIONS, Form

NAME = re.compile(r"\b_v\d+\b")
WIDE_SPACES = "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"
EPOCH = "DATE '1970-01-01'"
MONTHS = [name[:3].lower() for name in CALENDAR["month"]]
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DIRECTIVES = {
    "%Y": r"(?P<year>\d{4})",
    "%y": r"(?P<short>\d\d)",
    "%m": "(?P<month>0?[1-9]|1[0-2])",
    "%d": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "%H": r"(?P<h>\d\d?)",
    "%M": r"(?P<m>\d\d?)",
    "%S": r"(?P<s>\d\d?)",
    **dict.fromkeys(["%b", "%B"], rf"(?P<name>{'|'.join(MONTHS)})[a-z]*\.?"),
    **dict.fromkeys(["%a", "%A"], "[a-z]+"),
}


def obstacle(dialect: Dialect, kind: str, form: Form) -> str:
    """What such a column holds, if this engine can't read it."""
    if form.sort in (DATES, DURATIONS) and not dialect.as_time_text:
        return form.sort
    directives = set(re.findall("%.?", form.day))
    if not (directives <= DIRECTIVES.keys() and directives & {"%Y", "%y"}):
        return f"dates {form.described()}"
    if not dialect.match and (form.currency or form.units or form.point == ","):
        return f"numbers {form.described()}"
    return "codes" * (kind == "code" and not dialect.match)


@cache
def _variants(folding: int) -> dict[str, str]:
    """What each character is read as, if that is something else. Plain ASCII is left to LOWER."""
    others = map(chr, [*range(0xA0, 0xD800), *range(0xF900, 0x10000)])
    return {c: read for c in others if (read := key_of(f"|{c}|", folding)[2:-1]) != c}


def _converted(x: str, unit: str, scale: float, own: str) -> str:
    """By the very arithmetic of `numerals.converted`, since a value may lie on a cut."""
    if unit in numerals.SHARES:
        return f"{x} / {round(1 / numerals.SHARES[unit])}"
    old, new = (numerals.FREEZING.get(one, 0) * (unit != own) for one in (unit, own))
    return f"({x} - {old}) * {number(scale)} + {new}"


class Cells:
    """Expressions with names, each worked out once, in the first step that has what it reads."""

    def __init__(self, dialect: Dialect, lenient: set[str]) -> None:
        self.dialect = dialect
        self.lenient = lenient  # the columns of numbers in which a word is a gap
        self.names: dict[str, str] = {}  # of each expression
        self.levels: dict[str, int] = {}  # each name's step
        self.last_levels: dict[str, int] = {}  # and the last step that must have it
        self.faults: list[str] = []  # tests for a row that the model refuses

    def source(self, expression: str) -> str:
        """Of the caller's columns, whatever their names."""
        return self._named(expression, [])

    def column(self, name: str, template: str) -> str:
        return self.source(template.format(self.dialect.source(name)))

    def let(self, expression: str) -> str:
        return self._named(expression, self._read_by(expression))

    def _read_by(self, expression: str) -> list[str]:
        return [name for name in NAME.findall(expression) if name in self.levels]

    def _named(self, expression: str, read: list[str]) -> str:
        if expression not in self.names:
            self.names[expression] = name = f"_v{len(self.names)}"
            level = 1 + max(map(self.levels.__getitem__, read), default=-1)
            self.levels[name] = self.last_levels[name] = level
            self.last_levels |= {one: max(self.last_levels[one], level - 1) for one in read}
        return self.names[expression]

    def steps(self, later: str) -> list[Step]:
        """The last has what the text `later` reads."""
        steps: list[Step] = [{} for _ in range(1 + max(self.levels.values(), default=0))]
        lasts = self.last_levels | dict.fromkeys(self._read_by(later), len(steps) - 1)
        for expression, name in self.names.items():
            for level in range(self.levels[name], lasts[name] + 1):
                steps[level][name] = expression if level == self.levels[name] else name
        return [step or {"_v": "0"} for step in steps]

    def text(self, column: str, form: Form, words: Collection[str], template: str = "") -> str:
        """NULL if it is missing, and else folded, as far as it may then be one of these words."""
        dialect, literal = self.dialect, self.dialect.literal
        spaces = [literal(" " + WIDE_SPACES), *(f"{dialect.character}({n})" for n in (9, 10, 13))]
        trimmed = f"{dialect.trim}({template or dialect.as_text}, {' || '.join(spaces)})"
        text = self.column(column, trimmed)
        missing = sorted(form.words_for_missing() - ({"-"} if form.currency else set()))
        is_missing = f"{dialect.bytewise.format(text)} IN ({', '.join(map(literal, missing))})"
        folding = form.folding if form.sort == STRINGS else CASE
        folded = plain = f"LOWER({text})" if folding == CASE else text
        if dialect.match:  # DuckDB would make a join of each IN
            either = "|".join(map(re.escape, missing))
            is_missing = dialect.matches.format(text, literal(f"^(?:{either})$"))
            joined = "\n".join(words)
            letters = set(f" {joined}{unicodedata.normalize('NFD', joined)}")
            dashes = {} if form.sort == STRINGS else dict.fromkeys("\u2212\u2013", "-")
            variants = _variants(folding) | dashes
            single = {c: read for c, read in variants.items() if read in letters}
            for c, read in variants.items():
                if len(read) > 1 and letters.issuperset(read) and read in joined:
                    folded = f"REPLACE({folded}, {literal(c)}, {literal(read)})"
            old, new = literal("".join(single)), literal("".join(single.values()))
            folded = dialect.composed.format(f"TRANSLATE({folded}, {old}, {new})")
            folded = case([(dialect.matches.format(text, literal("[^ -~]")), folded)], plain)
        return self.let(case([(is_missing, "NULL")], dialect.squeezed.format(folded)))

    def number(self, column: str, form: Form | None, template: str = "") -> str:
        dialect, template = self.dialect, template or self.dialect.as_number
        if form is None or not dialect.is_text:
            x = self.column(column, template)
        else:
            if form.sort in (DATES, DURATIONS):
                text = self.text(column, form, "0123456789:/.-", dialect.as_time_text)
                read = self._moment if form.sort == DATES else self._duration
                x = self.let(read(text, form, self.column(column, dialect.is_text)))
            else:
                text, x = self._quantity(column, form, template)
            is_odd = "LIKE '%,%'" if column in self.lenient else "NOT IN ('nan', '-')"
            self.faults.append(f"{x} IS NULL AND {text} {is_odd}")
        self.faults.append(f"ABS({x}) > {number(LARGEST)}")
        return x

    def _quantity(self, column: str, form: Form, template: str) -> tuple[str, str]:
        """Its text, if the column has any, and its number."""
        dialect = self.dialect
        words = [*"0123456789.,+-()'", form.currency.lower(), *dict(form.units)]
        text = self.text(
            column,
            form._replace(sort=NUMBERS),
            words,
            case([(dialect.is_text, dialect.as_text)], "NULL"),
        )
        gaps = [(f"{template} = {number(x)}", "NULL") for x in placeholders(form)]
        typed = self.column(column, case([(dialect.is_text, "NULL"), *gaps], template))
        written = case([("'true'", 1), ("'false'", 0)], self.amount(text, form), text)
        return text, self.let(f"COALESCE({typed}, {written})")

    def _groups(self, text: str, pattern: str) -> dict[str, str]:
        """By name, or else by number. Each is NULL unless the whole text matches."""
        compiled = re.compile(f"^(?P<all>{pattern})$")
        plain = self.dialect.literal(re.sub(r"\?P<\w+>", "", compiled.pattern).lower())
        numbers = range(1, compiled.groups + 1)
        found = self.let(self.dialect.match.format(text, plain, [f"g{at}" for at in numbers]))
        names = {at: name for name, at in compiled.groupindex.items()}
        group = f"NULLIF({self.dialect.group}, '')".format
        return {names.get(at, str(at)): group(found, plain, at) for at in numbers}

    def amount(self, text: str, form: Form, is_bare: bool = False) -> str:
        """NULL if the text is no number, or if it should be bare and has brackets or the like."""
        dialect, literal, point = self.dialect, self.dialect.literal, form.point or "."
        if not dialect.match:
            is_plain = f"{text} GLOB '*[0-9]*' AND {text} NOT GLOB '*[^0-9.e+-]*'"
            return case([(is_plain, dialect.double.format(text))], "NULL")
        digits = numerals.PATTERNS[point].pattern.replace("|inf|infinity|nan", "")
        currency = rf"(?:{re.escape(form.currency)}\.?)?" if form.currency else ""
        scales = {
            one[0] + end: one for end in ("s", "") for one in form.units if one[0][1:] or not end
        }
        units = rf"(?:(?P<unit>{'|'.join(map(re.escape, scales))})\.?)?" if scales else ""
        pattern = f"(?P<digits>{digits}{'|-' * bool(currency)})"
        whole = rf"[-+]?\(?{currency} ?\(?{pattern} ?{currency}{units}\)?-?"
        parts = self._groups(text, pattern if is_bare else whole)
        marks = literal(point + ",."[point == ","] + " '\u2019")
        plain = f"TRANSLATE({parts['digits']}, {marks}, '.')"
        size = f"ABS({dialect.double.format(case([(literal('-'), literal('0'))], plain, plain))})"
        signs: list[tuple[str, object]] = [
            (dialect.matches.format(text, literal("^[^0-9]*[-(]|-$")), -1)
        ]
        if not form.point:  # one comma may mark a fraction or thousands
            signs.insert(0, (dialect.matches.format(text, literal("^[^,.]*,[^,.]*$")), "NULL"))
        x = f"{size} * {case(signs, 1)}"
        if not scales:
            return x
        x, own = self.let(x), form.units[0][0]
        ways = (
            (literal(spelt), _converted(x, unit, scale, own))
            for spelt, (unit, scale) in scales.items()
        )
        return case(ways, x, parts["unit"])

    def _field(self, parts: dict[str, str], name: str, otherwise: int = 0) -> str:
        return f"COALESCE({self.dialect.double.format(parts.get(name, 'NULL'))}, {otherwise})"

    def _clock(self, parts: dict[str, str]) -> str:
        h, m, s = (self._field(parts, name) for name in "hms")
        halves = [
            (f"'{half}'", f"CAST({h} AS INT) % 12 + {n}") for half, n in [("am", 0), ("pm", 12)]
        ]
        return (
            f"(3600 * {case(halves, h, parts['half']) if 'half' in parts else h} + 60 * {m} + {s})"
        )

    def _duration(self, text: str, form: Form, is_text: str) -> str:
        """An interval's text is one of these too. A plain number is seconds."""
        clock = times.CLOCK.replace("{1,4}", "+")
        parts = self._groups(text, rf"(?:(?P<days>-?\d+) days?,? )?(?P<sign>[-+])?{clock}")
        sign = case([("'-'", -1)], 1, parts["sign"])
        elapsed = f"86400 * {self._field(parts, 'days')} + {sign} * {self._clock(parts)}"
        spelt = self._groups(text, f"(?P<sign>-)?{times.SPELT_OUT.pattern}")
        sizes = enumerate(times.UNITS.values(), 3)
        summed = " + ".join(f"{self._field(spelt, str(at))} * {size}" for at, size in sizes)
        summed = f"({summed}) * {case([(repr('-'), -1)], 1, spelt['sign'])}"
        ways = [(f"{parts['all']} IS NOT NULL", elapsed), (f"{spelt['all']} IS NOT NULL", summed)]
        x = self.let(case(ways, self.amount(text, Form(NUMBERS), is_bare=True)))
        return case([(is_text, x)], f"ROUND({x} * 1000000) / 1000000")

    def _moment(self, text: str, form: Form, is_text: str) -> str:
        """A typed date's text is ISO's, but a whole number such as 20240131 has the form's."""
        own, iso = (self._written(text, day) for day in (form.day, times.ISO))
        return f"FLOOR(COALESCE(CASE WHEN {is_text} THEN {own} END, {iso}, {own}))"

    def _written(self, text: str, day: str) -> str:
        pattern = "".join(DIRECTIVES.get(one, re.escape(one)) for one in re.findall("%?.", day))
        clock = f"(?:,?[ T]+{times.CLOCK}{times.ZONE})?" * (not re.search("%[HMS]", day))
        parts = self._groups(text, rf"{WEEKDAY}{pattern}(?:\.0)?{clock}")
        year = f"CAST({parts.get('year') or parts['short']} AS INT)"
        year = f"NULLIF({year}, 0)" if "year" in parts else f"({year} + 31) % 100 + 1969"
        month = f"CAST({self._field(parts, 'month', 1)} AS INT)"
        if "name" in parts:
            month = case(((repr(m), n) for n, m in enumerate(MONTHS, 1)), 1, parts["name"])
        number_ = f"CAST({self._field(parts, 'day', 1)} AS INT)"
        date = f"MAKE_DATE({year}, {month}, 1) + ({number_} - 1)"
        offset = f"(3600 * {self._field(parts, 'zh')} + 60 * {self._field(parts, 'zm')})"
        offset += f" * {case([(repr('-'), -1)], 1, parts['east'])}" if clock else ""
        seconds = f"86400e0 * ({date} - {EPOCH}) + {self._clock(parts)} - {offset}"
        return self.let(case([(f"EXTRACT(DAY FROM {date}) = {number_}", seconds)], "NULL"))

    def calendar(self, seconds: str, part: str) -> str:
        """The month, weekday or hour, from 0."""
        days = f"FLOOR({seconds} / 86400)"
        date = f"{EPOCH} + CAST({days} AS INT)"
        if part == "hour":
            return self.let(f"FLOOR({seconds} / 3600) - 24 * {days}")
        return self.let(f"EXTRACT({'MONTH' if part == 'month' else 'ISODOW'} FROM {date}) - 1")
