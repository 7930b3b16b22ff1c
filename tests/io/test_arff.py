import gzip
import io
import tracemalloc
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io.arff import loadarff

import fastnb

MOST_COLUMNS = 20_000
HEADER = (
    "@relation r\n@attribute n numeric\n@attribute c {red, green}\n@attribute s string\n@data\n"
)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("arff") / "table.arff"

    def save(text):
        path.write_bytes(text.encode())
        return path

    return save


@pytest.fixture(scope="module")
def read(save):
    return lambda text: fastnb.read_table(save(text))


def rows(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def test_types_and_declared_values(read):
    table = read(
        "% about\n@RELATION Bob's\n@Attribute a REAL\n@ATTRIBUTE 'b b' Integer [0, 9]\n"
        "@attribute c{z,'y y',x} % unused values stay\n@attribute d STRING\n@attribute e Date\n"
        "@DATA % rows\n-1.5e1,+2,x,007,2001-02-03T04:05:06\n?,?,?,?,?"
    )
    assert table.column_names == ["a", "b b", "c", "d", "e"]
    nominal = pa.dictionary(pa.int32(), pa.string())
    assert table.schema.types == [*[pa.float64()] * 2, nominal, pa.string(), pa.timestamp("ms")]
    assert table["c"].chunk(0).dictionary.to_pylist() == ["z", "y y", "x"]
    assert rows(table) == [(-15, 2, "x", "007", datetime(2001, 2, 3, 4, 5, 6)), (None,) * 5]


@pytest.mark.parametrize(
    "row",
    [
        "1,green,x",
        " 1 ,  green , x ,",
        "1\tgreen\tx",
        "1 green x",
        "'1',\"green\",'x'",
        "1,green,x% it's {2}",
        "% 2,red,y\n\n \t\n1,green,x",
        "{0 1,1 green,2 x}",
        "{ 2 'x', 0 1, 1 green } % {2}",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_ways_to_write_a_row(read, row, ending):
    assert rows(read(f"\ufeff{HEADER}{row}\n".replace("\n", ending))) == [(1, "green", "x")]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("'?'", "?"),
        ("??", "??"),
        ("''", ""),
        ("'{'", "{"),
        ("'a, {2}'", "a, {2}"),
        ("'5% \"off\"'", '5% "off"'),
        (r"'it\'s\t\n\r\%\\'", "it's\t\n\r%\\"),
        (r'"\101\0\u001E\ud83d\ude00\ud83d"', "A\0\x1e\U0001f600\ufffd"),
        (r"'\\u0041'", r"\u0041"),
        (r"C:\new", r"C:\new"),
        ("O'Brien", "O'Brien"),
        ("a\xa0b\u2028c", "a\xa0b\u2028c"),
    ],
)
def test_quotes_and_escapes(read, written, text):
    assert rows(read(f"{HEADER}1,red,{written}\n")) == [(1, "red", text)]


def test_sparse_rows_omit_zeros_not_missing_values(read):
    table = read(HEADER + "{}\n{0 ?, 1 ?, 2 ?}\n2,green,x\n{1 green}\n")
    assert rows(table) == [(0, "red", ""), (None,) * 3, (2, "green", "x"), (0, "green", "")]
    table = read("@attribute d date\n@attribute none {}\n@data\n{}")
    assert rows(table) == [(datetime(1970, 1, 1), None)]


def test_row_weights_are_a_first_column(read):
    table = read(HEADER + "1,red,x\n2,red,y, {2.5}\n{0 3},{0} % none\n{} {4}\n{0 5}\n")
    assert table.column_names == ["sample_weight", "n", "c", "s"]
    assert table["sample_weight"].to_pylist() == [1, 2.5, 0, 4, 1]
    assert table["n"].to_pylist() == [1, 2, 3, 0, 5]


def test_an_unknown_column_names_the_file(save):
    with pytest.raises(ValueError, match=r"table\.arff: there is no column 'x'"):
        fastnb.read_table(save(HEADER), categorical=["x"])


def test_no_rows(read):
    assert read(HEADER).shape == (0, 3)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("yyyy-MM-dd HH:mm:ss.SSS", "2001-2-3 4:05:06.007", "2001-02-03T04:05:06.007"),
        ("yyyyMMddHHmm", "16010203 405", None),
        ("yyyyMMddHHmm", "160102030405", "1601-02-03T04:05"),
        ("EEE, d MMM yyyy h:mm a", "Sat, 3 FEB 2001 12:05 am", "2001-02-03T00:05"),
        ("MMMM d, yyyy K a", "September 3, 2001 4 PM", "2001-09-03T16:00"),
        ("yyyy-MM-dd'T'HH:mmXXX", "2001-02-03T04:05+05:30", "2001-02-02T22:35"),
        ("HH Z", "04 -0800", "1970-01-01T12:00"),
        ("HH z", "04 EST", "1970-01-01T09:00"),
        ("yyyy.DDD kk 'o''clock' ''", "2000.366 24 o'clock '", "2000-12-31"),
        ("yy", "1850", "1850-01-01"),
        ("yyyy.DDD", "2001.366", None),
        ("yyyy-MM-dd", "2001-02-29", None),
        ("yyyy-MM-dd", "2001-02-03 04:05", None),
        ("HH:mm", "24:00", None),
        ("h a", "13 PM", None),
        ("yyyy.DDD", "2001.0", None),
        ("s.S", "1.7", "1970-01-01T00:00:01.007"),
        ("s.S", "1.1000", None),
    ],
)
def test_date_patterns(read, pattern, text, expected):
    file = f'@attribute d date "{pattern}"\n@data\n"{text}"\n'
    if expected:
        assert rows(read(file)) == [(datetime.fromisoformat(expected),)]
    else:
        with pytest.raises(ValueError, match=r"line 3: .* is not a date of the pattern"):
            read(file)


def test_two_digit_years_are_within_80_years_back(read):
    years = [date.today().year + step for step in (-79, 0, 19)]
    table = read("@attribute d date yy\n@data\n" + "\n".join(str(year)[2:] for year in years))
    assert [day.year for day in table["d"].to_pylist()] == years


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,red", r"each attribute \(3\), but found 2"),
        ("1,,x", r"found 2. Write \? for"),
        ("1,red,New York", "found 4. Quote"),
        ("1,red,{2}", "found 2"),
        ("one,red,x", "'one' in the column 'n' is not a number"),
        ("'?',red,x", r"'\?' in the column 'n' is not a number"),
        ("{0 1_0}", "'1_0' in the column 'n' is not a number"),
        ("1,GREN,x", "'GREN' in the column 'c' is not a declared value. Did you mean 'green'"),
        ("1,\x1b[2J,x", r"'\\x1b\[2J' .* declares \{red, green\}"),
        ("1,red,'x", "quote is not closed"),
        ("1,red,'x\\'", "quote is not closed"),
        ('{2 "x}, {2}', "quote is not closed"),
        ("{3 x}", "'3' is not a sparse index. They run from 0 to 2"),
        ("{-1 x}", "'-1' is not a sparse index"),
        ("{0 1, 0 2}", "index 0 is repeated"),
        ("{0 1, 2}", "pairs of an index and a value"),
        ("{0 1", "brace"),
        ("1,red,}", "brace"),
        ("1,red,x,{{}", "brace"),
        ("1,red,x,{2},{2}", "brace"),
        ("1,red,x,{heavy}", "'heavy' in the column 'sample_weight' is not a number"),
        *[(f"1,red,x,{{{bad}}}", "not a finite weight") for bad in ("-1", "?", "nan", "inf")],
    ],
)
def test_bad_rows(read, row, message):
    with pytest.raises(ValueError, match=rf"table\.arff, line 9: .*{message}"):
        read(f"{HEADER}?,?,?\n% note\n{{}}\n{row}\n1,red,x\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("@attribute 'a' string", "attribute 'a' is declared twice"),
        ("@attribute b {x, y, 'x'}", "value 'x' is declared twice"),
        ("@attribute b {x, y", "one pair of braces"),
        ("@attribute b {x} y}", "one pair of braces"),
        ("@attribute b", "needs a name and then a type"),
        ("@attribute {x}", "needs a name and then a type"),
        ("@attribute b float", "'float' is not a type"),
        ("@attribute my real estate", "'real estate' is not a type"),
        ("@attribute 'b real", "quote is not closed"),
        ("@attribute b relational", "relational attributes are not supported"),
        ("@attribute b date 'yyyy ww'", "letter w of a date pattern"),
        ('@attribute b date "yyyy\'T"', "not closed in the date pattern"),
        ("@attribute b date ''", "1 to 200 characters"),
        ("1", "expected @attribute or @data, but found '1'"),
        ("@data 1", "line of its own"),
    ],
)
def test_bad_declarations(read, line, message):
    with pytest.raises(ValueError, match=f"line 3: .*{message}"):
        read(f"@relation r\n@attribute a real\n{line}\n@data\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@relation r\n", "no @attribute lines"),
        ("@relation r\n@data\n", "line 2: there are no @attribute lines"),
        ("@relation r\n@attribute a real\n", "no @data line"),
        ("@attribute sample_weight real\n@data\n1\n1,{2}", "line 4: row weights need the name"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_column_limit(read):
    header = "".join(f"@attribute a{i} real\n" for i in range(MOST_COLUMNS))
    assert read(header + "@data\n{}\n").shape == (1, MOST_COLUMNS)
    with pytest.raises(ValueError, match=f"line {MOST_COLUMNS + 1}: .* limit"):
        read(header + "@attribute more real\n@data\n")


@pytest.mark.parametrize("piece", ["'\\", "\\'", "'a' \"", "{", "a"])
def test_long_bad_lines_are_refused_briefly(read, piece):
    """Quadratic work on these would take hours."""
    with pytest.raises(ValueError, match="line 6") as error:
        read(f"{HEADER}1,{piece * 300_000},x")
    assert len(error.value.problem) < 200


def test_rows_past_the_first_batch(read):
    header = "".join(f"@attribute a{i} real\n" for i in range(1000)) + "@data\n"
    text = header + "".join(f"{{7 {i}}}\n" for i in range(2500))
    table = read(text + "{},{2}")
    assert table["a7"].num_chunks > 1
    assert table["a7"].to_pylist() == [*range(2500), 0]
    assert table["sample_weight"].to_pylist() == [1] * 2500 + [2]
    with pytest.raises(ValueError, match="line 3502: 'ten'"):
        read(text + "{0 ten}\n{}")


def test_omitted_cells_share_one_python_object(save):
    header = "".join(f"@attribute a{i} real\n" for i in range(1000))
    path = save(header + "@data\n" + "{7 1}\n" * 1000)
    tracemalloc.start()
    try:
        table = fastnb.read_table(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * table.num_rows * table.num_columns  # a pointer has 8 bytes, a float 24


def written(value, quote):
    if value is None:
        return "?"
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, float):
        return repr(value)
    if value.isalnum():
        return value
    escapes = {"\\": "\\\\", quote: "\\" + quote, "\n": "\\n", "\r": "\\r", "\0": "\\000"}
    return quote + value.translate(str.maketrans(escapes)) + quote


TEXTS = st.text("'\"\\?%{}, \t\n\rau0é", max_size=5) | st.text(max_size=5)
# A declaration, its values and the one that a sparse row omits.
TYPES = st.sampled_from(
    [
        ("numeric", st.floats(allow_nan=False), 0.0),
        ("string", TEXTS, ""),
        ("date", st.datetimes().map(lambda t: t.replace(microsecond=0)), datetime(1970, 1, 1)),
    ]
) | st.lists(TEXTS, min_size=1, max_size=4, unique=True).map(
    lambda values: (
        "{" + ",".join(written(value, "'") for value in values) + "}",
        st.sampled_from(values),
        values[0],
    )
)


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(st.dictionaries(TEXTS, TYPES, min_size=1, max_size=5), st.data())
def test_round_trip(read, attributes, data):
    quote = data.draw(st.sampled_from("'\""))
    separator = data.draw(st.sampled_from([",", ", ", "\t", " "]))
    lines = [f"@attribute {written(name, quote)} {kind[0]}" for name, kind in attributes.items()]
    lines = ["@relation r", *lines, "@data"]
    row_values = st.tuples(
        *(kind[1] | st.none() | st.just(kind[2]) for kind in attributes.values())
    )
    expected = data.draw(st.lists(row_values, max_size=6))
    weights = [data.draw(st.none() | st.floats(0, 9)) for _ in expected]
    for row, weight in zip(expected, weights, strict=True):
        cells = [written(value, quote) for value in row]
        line = separator.join(cells)
        if data.draw(st.booleans()):
            kept = [i for i, kind in enumerate(attributes.values()) if row[i] != kind[2]]
            line = "{" + separator.join(f"{i} {cells[i]}" for i in kept) + "}"
        line += "" if weight is None else f"{separator}{{{weight}}}"
        lines.append(line + data.draw(st.sampled_from(["", " % it's {1}"])))
    names = list(attributes)
    if any(weight is not None for weight in weights):
        names.insert(0, "sample_weight")
        expected = [(1 if w is None else w, *row) for w, row in zip(weights, expected, strict=True)]
    table = read("\n".join(lines))
    assert table.column_names == names
    assert rows(table) == expected


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("iris", 150),
        ("weather.nominal", 14),
        ("weather.numeric", 14),
        ("vote", 435),
        ("labor", 57),
        ("soybean", 683),
    ],
)
def test_real_tables_agree_with_scipy(data_dir, name, count):
    path = data_dir / "arff" / f"{name}.arff"
    table = fastnb.read_table(path)
    # SciPy keeps the spaces after some of soybean's commas.
    expected, about = loadarff(io.StringIO(path.read_text().replace(", ", ",")))
    assert len(table) == count
    assert table.column_names == about.names()
    for column, attribute in zip(table.columns, about.names(), strict=True):
        kind, declared = about[attribute]
        if kind == "numeric":
            np.testing.assert_array_equal(column.to_numpy(), expected[attribute])
        else:
            # SciPy also keeps the quotes of some values.
            assert column.chunk(0).dictionary.to_pylist() == [v.strip("'") for v in declared]
            values = [value.decode().strip("'") for value in expected[attribute]]
            assert column.to_pylist() == [None if value == "?" else value for value in values]


@pytest.mark.parametrize(("name", "count"), [("train", 1554), ("test", 604)])
def test_real_strings(data_dir, name, count):
    path = data_dir / "arff" / f"ReutersCorn-{name}.arff.gz"
    lines = gzip.decompress(path.read_bytes()).decode().split("@data")[1].strip().split("\n")
    # This file's escapes are Python's too.
    expected = [(line[1:-3].encode().decode("unicode_escape"), line[-1]) for line in lines]
    assert len(expected) == count
    assert rows(fastnb.read_table(path)) == expected


def test_real_sparse_rows(data_dir):
    path = data_dir / "arff" / "bibtex-test.arff.gz"
    lines = gzip.decompress(path.read_bytes()).decode().split("@data")[1].strip().splitlines()
    expected = np.zeros((2515, 1836 + 159), bool)
    for row, line in zip(expected, lines, strict=True):
        row[[int(entry.removesuffix(" 1")) for entry in line.strip("{}").split(",")]] = True
    columns = [column.cast(pa.string()).to_numpy() for column in fastnb.read_table(path).columns]
    np.testing.assert_array_equal(np.transpose(columns) == "1", expected)
