import csv
import io
import random
import warnings

import pyarrow as pa
import pytest

from fastnb import read_table
from fastnb.io import reader
from fastnb.io.csv import blocks, dialect

N_ROWS, DEEP = 120, 100
NOTES = ["call me, maybe", 'he said "no"', "it's fine", "Zürich; Oslo"]
CLEAN = {
    "age": [20 + i % 47 for i in range(N_ROWS)],
    "income": [1000.25 + 37 * i for i in range(N_ROWS)],
    "note": [NOTES[i % 4] for i in range(N_ROWS)],
    "label": ["tf"[i % 3 == 0] for i in range(N_ROWS)],
}


@pytest.fixture(autouse=True)
def small_sample_and_batches(monkeypatch):
    """Row DEEP comes after the sample and several batches."""
    monkeypatch.setattr(dialect, "SAMPLE_ROWS", 30)
    monkeypatch.setattr(dialect, "SNIFFED_CHARACTERS", 600)
    monkeypatch.setattr(reader, "BATCH_CELLS", 128)
    monkeypatch.setattr(blocks, "BLOCK", 700)


def written(rows, sep=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=sep, **options).writerows(rows)
    return text.getvalue()


def lines(columns=CLEAN, sep=",", **options):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return [written([row], sep, **options).removesuffix("\r\n") + "\n" for row in rows]


def changed(name, row, value):
    return CLEAN | {name: [*CLEAN[name][:row], value, *CLEAN[name][row + 1 :]]}


def read(text, **options):
    data = text if isinstance(text, bytes) else "".join(text).encode()
    return read_table(io.BytesIO(data), **options)


def with_commas(mark=lambda income: f"{income}".replace(".", ",")):
    return lines(CLEAN | {"income": list(map(mark, CLEAN["income"]))}, ";")


WHOLE_FILES = {
    "clean": lines(),
    "byte-order mark": ["\ufeff", *lines()],
    "carriage returns": [line.replace("\n", "\r") for line in lines()],
    "no last line end": "".join(lines())[:-1],
    "tabs": lines(sep="\t"),
    "bars": lines(sep="|"),
    "all quoted": lines(quoting=csv.QUOTE_ALL),
    "decimal commas": with_commas(),
    "thousands points": with_commas(lambda x: f"{x:,}".translate(str.maketrans(",.", ".,"))),
    "thousands commas": lines(CLEAN | {"income": [f"{x:,}" for x in CLEAN["income"]]}),
    "trailing empty columns": [line.replace("\n", ",,\n") for line in lines()],
    "spaces after commas": [line.replace("\t", ", ") for line in lines(sep="\t", quoting=1)],
}
ODD_ROWS = {
    "crlf": lambda line: line.replace("\n", "\r\n"),
    "empty row": lambda line: "\n" + line,
    "row of spaces": lambda line: "  \n" + line,
    "row of separators": lambda line: ",,,\n" + line,
    "trailing separators": lambda line: line.replace("\n", ",,\n"),
    "one space": lambda line: line.replace(",", ", ", 2),
    "three spaces": lambda line: line.replace(",", ",   ", 2),
    "trailing space": lambda line: line.replace("\n", " \n"),
}


@pytest.mark.parametrize("form", WHOLE_FILES)
def test_a_saved_form_gives_the_clean_table(form):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert read(WHOLE_FILES[form]) == pa.table(CLEAN)
    assert not caught


@pytest.mark.parametrize("rows", [slice(None), slice(1, 2), slice(DEEP + 1, DEEP + 2)], ids=str)
@pytest.mark.parametrize("form", ODD_ROWS)
def test_an_odd_row_anywhere_gives_the_clean_table(form, rows):
    text = lines()
    text[rows] = map(ODD_ROWS[form], text[rows])
    assert read(text) == pa.table(CLEAN)


@pytest.mark.parametrize(
    "title", ["Survey\n\n", "Survey,,,\n,,,\n", "Survey, May, 2024\n", "# a\n"]
)
def test_a_title_is_skipped_aloud(title):
    with pytest.warns(UserWarning, match="line 1: .* is skipped as a title"):
        assert read([title, *lines()]) == pa.table(CLEAN)


@pytest.mark.parametrize("row", [0, DEEP])
@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [
        ("age", "?", None),
        ("income", "NA", None),
        ("label", " ?", None),
        ("note", "", None),
        ("note", "two\nlines", "two\nlines"),
        ("note", "two,\r\n\r\nlines", "two,\r\n\r\nlines"),
        ("income", "-Inf", -float("inf")),
        ("income", "\u22121.5", -1.5),
        ("age", "2.5", 2.5),
    ],
)
def test_an_odd_cell_anywhere(name, cell, value, row):
    assert read(lines(changed(name, row, cell))) == pa.table(changed(name, row, value))


@pytest.mark.parametrize("units", ["years,EUR,,\n", "(years),,,\n", "-,-,,\n", "[a],[€],[-],[-]\n"])
def test_a_row_of_units_is_skipped_aloud(units):
    header, *rows = lines()
    with pytest.warns(UserWarning, match="line 2: .* is skipped as the columns' units"):
        assert read([header, units, *rows]) == pa.table(CLEAN)


def test_labels_and_codes_come_back_as_written():
    columns = {"a": ["t", "f"], "b": ["007", "12"], "c": ["TRUE", "false"], "d": ["1" * 17, "2"]}
    columns["e"] = ["2024-01-31", "2024-02-01"]
    assert read(lines(columns)).to_pydict() == columns


def test_categorical_keeps_numbers_as_written_and_takes_any_letter_case():
    assert read("Size,y\n1.10,a\n1.1,b\n", categorical=["SIZE"])["Size"].to_pylist() == [
        "1.10",
        "1.1",
    ]


def test_missing_replaces_the_usual_words():
    table = read("land,n\nNA,-\nUS,2\n", missing=["-"])
    assert table.to_pydict() == {"land": ["NA", "US"], "n": [None, 2]}


def test_a_column_that_starts_empty_is_typed_by_its_first_values():
    columns = CLEAN | {"note": [None] * DEEP + CLEAN["note"][DEEP:]}
    assert read(lines(columns)) == pa.table(columns)


@pytest.mark.parametrize("form", ["{}%", "${}"])
def test_amounts_stay_as_written_for_the_model_to_read(form):
    cells = [form.format(i / 2) if i % 2 else str(i) for i in range(12)]
    assert read(lines({"x": cells, "y": "ab" * 6}))["x"].to_pylist() == cells


@pytest.mark.parametrize("form", ["({})", "{}-"])
def test_an_accountants_negative_is_a_number(form):
    assert read(lines({"x": [form.format(1.5), "2"], "y": "ab"}))["x"].to_pylist() == [-1.5, 2]


def test_a_late_code_keeps_its_column_as_written():
    cells = [*map(str, range(100, 5100)), "007", "7"]
    assert read(lines({"x": cells, "y": "a" * len(cells)}))["x"].to_pylist() == cells


def test_na_among_short_codes_is_a_value():
    table = read("region,town,n\nEU,Oslo,1\nNA,NA,NA\nAPAC,Lima,#DIV/0!\n")
    assert table.slice(1, 1).to_pylist() == [{"region": "NA", "town": None, "n": None}]
    assert table["n"].to_pylist() == [1, None, None]


def integers_then(cell):
    return lines({"x": [*range(DEEP), cell], "y": "a" * (DEEP + 1)}, ";")


@pytest.mark.parametrize("cell", ["1,5", "1.5"])
def test_the_first_decimal_mark_may_come_late(cell):
    assert read(integers_then(cell))["x"].to_pylist() == [*range(DEEP), 1.5]


@pytest.mark.parametrize(("cell", "mark", "other"), [("1,250", ",", "."), ("1.250", ".", ",")])
def test_an_ambiguous_number_needs_the_decimal_mark(cell, mark, other):
    for text, line in ((f"x;y\n{cell};a\n", 2), (integers_then(cell), DEEP + 2)):
        with pytest.raises(ValueError, match=f"line {line}: '{cell}' in column 'x'.*--decimal"):
            read(text)
        assert read(text, decimal=mark)["x"][-1].as_py() == 1.25
        assert read(text, decimal=other)["x"][-1].as_py() == 1250


@pytest.mark.parametrize("first", ["1.5,7,a", "?,7,a"])
def test_a_first_row_of_data_needs_a_flag(first):
    text = f"{first}\n2.5,3,b\n0.5,4,b\n"
    with pytest.raises(ValueError, match=r"line 1: .*--no-header"):
        read(text)
    assert read(text, header=False)["column2"].to_pylist() == [7, 3, 4]
    assert read(text, header=True).column_names == first.split(",")


@pytest.mark.parametrize(("sep", "quote"), [("\t", '"'), (",", "'")])
def test_stray_quotes_join_no_rows(sep, quote):
    notes = [f"{quote}tis", f"the boys{quote}", "fine"]
    text = [f"note{sep}y\n", *(f"{note}{sep}a\n" for note in notes)]
    assert read(text)["note"].to_pylist() == notes


def test_deep_stray_quotes_that_would_join_rows_need_a_flag():
    text = ["note\ty\n", *["fine\ta\n"] * DEEP, '"tis\ta\n', 'the boys"\tb\n']
    with pytest.raises(ValueError, match=f"line {DEEP + 2}: a quote joins 2 lines.*--quote none"):
        read(text)
    assert read(text, quote="none").num_rows == DEEP + 2
    assert read(text, quote='"').num_rows == DEEP + 1


@pytest.mark.parametrize("line", [15, DEEP])
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (b"1,2.5,a\n", r"expected one cell for each column \(4\), but found 3"),
        (b"1,2.5,a,t,x\n", r"expected one cell for each column \(4\), but found 5"),
        (b"1,lots,a,t\n", "column 'income' holds numbers, and this row has 'lots'"),
        (b"1,\x1b[2J,a,t\n", r"column 'income' holds numbers, and this row has '\\x1b\[2J'"),
        (b"1,2.5,caf\xe9,t\n", "it is not utf-8 text.*--encoding"),
        (b'1,2.5,"open,t\n', "a quote opens here.*--quote none"),
        (b"age,income,note,label\n", "it repeats the header"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(tmp_path, row, problem, line):
    text = [one.encode() for one in lines()]
    text.insert(line - 1, row)
    (tmp_path / "a.csv").write_bytes(b"".join(text))
    with pytest.raises(ValueError, match=rf"a\.csv, line {line}: {problem}"):
        read_table(tmp_path / "a.csv")


def test_a_line_number_counts_empty_rows_and_quoted_breaks():
    text = lines(changed("note", 3, "a\nb\nc"))
    with pytest.raises(ValueError, match=f"line {N_ROWS + 5}: "):
        read([*text, "\n", "1,lots,a,t\n"])


def test_a_deep_second_header_is_refused_in_a_table_of_text():
    with pytest.raises(ValueError, match=f"line {N_ROWS + 2}: it repeats the header"):
        read(lines({"note": CLEAN["note"], "label": CLEAN["label"]}) * 2)


@pytest.mark.parametrize(
    ("text", "options", "problem"),
    [
        ("", {}, "it is empty"),
        ("\n,,\n", {}, "it is empty"),
        ("a,b\n", {}, "a header and no rows"),
        ("a,a\n1,x\n", {}, "line 1: two columns are named 'a'"),
        ("colour,y\n1,x\n", {"categorical": ["color"]}, "Did you mean 'colour'"),
        (b"PK\x03\x04", {}, "its zip data is damaged"),
        ("<!DOCTYPE html>\n", {}, "a web page"),
        ("a\n1\n", {"encoding": "utf-9"}, "no text encoding named 'utf-9'"),
        ("a\n1\n", {"sep": "::"}, "must be one character"),
        ("a\n1\n", {"decimal": ";"}, "The decimal mark must be"),
    ],
)
def test_bad_input(text, options, problem):
    with pytest.raises(ValueError, match=problem):
        read(text, **options)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_a_named_encoding(encoding):
    assert read("".join(lines()).encode(encoding), encoding=encoding) == pa.table(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
@pytest.mark.parametrize("named", ["utf-8", "cp1252"])
def test_a_byte_order_mark_names_the_encoding(encoding, named):
    assert read("".join(lines()).encode(encoding), encoding=named) == pa.table(CLEAN)


@pytest.mark.parametrize("end", ["\n", ",\n"])
def test_bad_rows_are_left_out_and_counted(end):
    text = [line.replace("\n", end) for line in lines()]
    for at, row in (
        (DEEP, "1,2.5,a,t,x\n"),
        (DEEP, "1,2\n"),
        (DEEP, "  \n"),
        (9, "1,2.5,a,t,x,y\n"),
    ):
        text.insert(at, row)
    with pytest.warns(UserWarning, match="left out: 3, the first on line 10"):
        assert read(text, skip_bad_rows=True) == pa.table(CLEAN)


def test_one_column_with_quoted_commas():
    notes = ["fine", "well, then", "a, b, c", "no", "yes, no"]
    assert read(lines({"note": notes})).to_pydict() == {"note": notes}


def test_limits_are_enforced_before_the_rest_is_read():
    undecodable = b"\n1,x" * 50_000 + b"\xff"
    with pytest.raises(ValueError, match="line 2: it is longer than the limit of 16 MB"):
        read(b"a,b\n" + b"x" * (2**24 + 1) + undecodable)
    with pytest.raises(ValueError, match="line 1: it has 20,001 columns, and the limit is 20,000"):
        read(b"a," * 20_000 + b"a" + undecodable)


def test_a_line_longer_than_a_block_is_read():
    columns = changed("note", DEEP, "x" * 3_000_000)
    assert read(lines(columns)) == pa.table(columns)


def test_batches_are_full_and_contiguous(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_CELLS", 2 * 50_000)
    (tmp_path / "a.csv").write_text("x,y\n" + "1.5,a\n" * 120_000 + ",\n2.5,b\n")
    batches = read_table(tmp_path / "a.csv").to_batches()
    assert sum(batch.num_rows for batch in batches) == 120_001
    assert all(25_000 < batch.num_rows <= 50_000 for batch in batches[:-1])


TEXTS = ["a", "é b", " c ", "NA", " ?", "", "t", "007", "x,y", "x;y", 'q"q', '"', "l\nm", "\\", "#"]
TEXTS += ["'", "\u00a0z", "z\x1f", "l\r\nm"]
NUMBERS = [
    "1.5",
    "-2",
    "+3.",
    ".5",
    "1e3",
    "1E-2",
    " 4 ",
    "?",
    "",
    "inf",
    "-0.0",
    "0.1234567890123",
]


@pytest.mark.parametrize("seed", range(24))
def test_any_cut_into_blocks_gives_the_cells_that_were_written(seed, monkeypatch):
    rng = random.Random(seed)
    sep, point = rng.choice([",.", ";,", "\t.", "|."])
    rows = [["x", "s", "t"], *([f"{i}{point}5", "a", 'b"'] for i in range(30))]
    for _ in range(40):
        rows.append([rng.choice(NUMBERS).replace(".", point), *rng.choices(TEXTS, k=2)])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = written(rows, sep, quoting=quoting)
    monkeypatch.setattr(blocks, "BLOCK", rng.choice([1, 40, 10_000]))
    cells = [
        [None if cell.strip() in ("", "?", "NA") else cell.strip() for cell in row] for row in rows
    ]
    expected = [
        {"x": x and float(x.replace(",", ".")), "s": s, "t": t}
        for (x, s, t), row in zip(cells[1:], rows[1:], strict=True)
        if any(map(str.strip, row))
    ]
    assert read(text, quote='"').to_pylist() == expected


def test_the_sms_corpus_keeps_every_row(data_dir, monkeypatch):
    monkeypatch.undo()
    path = data_dir / "sms" / "SMSSpamCollection"
    rows = [line.split("\t", 1) for line in path.read_text("utf-8").rstrip("\n").split("\n")]
    table = read_table(path, header=False)
    assert table.num_rows == 5574
    assert table["column2"].to_pylist() == [text.strip() for _, text in rows]
    with pytest.raises(ValueError, match=r"spam\.csv, line \d+: .*--encoding"):
        read_table(data_dir / "sms" / "spam.csv")
