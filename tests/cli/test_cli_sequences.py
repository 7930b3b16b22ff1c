import bz2
import codecs
import gzip
import io
import lzma
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import fastnb
from fastnb import SequenceNB, read_table

RANDOM = np.random.default_rng(0)
GENES = RANDOM.choice(list("ACGT"), (3, 300)).repeat(4, axis=0)
GENES[RANDOM.random(GENES.shape) < 0.02] = "A"
GENES = ["".join(gene) for gene in GENES]
LINEAGES = np.repeat(["B;F;x", "B;F;y", "B;G;z"], 4).tolist()
FASTA = "".join(f">s{at} a note\n{gene}\n" for at, gene in enumerate(GENES))
FASTQ = "".join(f"@s{at} 1:N:0\n{gene}\n+\n{'@' * 300}\n" for at, gene in enumerate(GENES))
TAXONOMY = "".join(f"s{at}\t{lineage}\n" for at, lineage in enumerate(LINEAGES))
IDS = [f"s{at}" for at in range(12)]


def cells(result):
    return [line.split("\t") for line in result.out.splitlines()]


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    Path("ref").write_text(FASTA)
    Path("tax").write_text(TAXONOMY)


@pytest.fixture
def model(run):
    run("train ref --taxonomy tax -o m")
    return SequenceNB().fit(GENES, LINEAGES)


@pytest.mark.parametrize(
    "contents",
    [
        FASTA.encode(),
        FASTQ.encode(),
        FASTQ.encode() + b"\n\n",
        FASTQ.encode().rstrip(),
        gzip.compress(FASTQ.encode()),
        lzma.compress(FASTA.encode()),
        FASTA.encode("utf-16"),
        *(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode() for text in (FASTA, FASTQ)),
        "".join(
            f">{name}\n{textwrap.fill('...' + '-'.join(gene), 60)}\n\n"
            for name, gene in zip(IDS, GENES, strict=True)
        ).encode(),
    ],
    ids=range(10),
)
def test_every_form_gives_the_same_table(contents):
    table = read_table(io.BytesIO(contents), taxonomy="tax")
    assert table.to_pydict() == {"id": IDS, "sequence": GENES, "lineage": LINEAGES}


@pytest.mark.parametrize(
    ("header", "lineage"),
    [
        ("AB1.1.1500 Bacteria;Bacillota;Bacillus sp. 7", "Bacteria;Bacillota;Bacillus sp. 7"),
        ("Aa_b|KY1|SH1.09FU|reps|k__Fungi;g__Aa;s__Aa_×b", "k__Fungi;g__Aa;s__Aa_×b"),  # noqa: RUF001
        ("UDB1|k__Fungi;g__Aa|SH1.09FU", "k__Fungi;g__Aa"),
        ("Bacteria;Clostridium sensu stricto 1;", "Bacteria;Clostridium sensu stricto 1"),
        ("Bacteria;", "Bacteria"),
        ("X1;tax=d:Bacteria,g:Aa,b;size=2;", "d:Bacteria;g:Aa,b"),
        ("X1\t100\tBacteria;Aa;", "Bacteria;Aa"),
        ("RS_1 d__Bacteria;s__Aa b [location=1..9] [ssu_len=9]", "d__Bacteria;s__Aa b"),
        ("otu1;size=12;", None),
        ("read1 1:N:0", None),
    ],
)
def test_lineages_in_headers(header, lineage):
    table = read_table(io.BytesIO(f">{header}\nACGT\n".encode()))
    assert table["lineage"].to_pylist() == [lineage]


@pytest.mark.parametrize(
    "contents",
    [
        "Feature ID\tTaxon\tConfidence\n#q2:types\tcategorical\tnumeric\n"
        + TAXONOMY.replace("\n", "\t0.9\n"),
        TAXONOMY.replace("\n", ";\r\n"),
        TAXONOMY.replace("\n", ";\n").replace(";", "(100);"),
        TAXONOMY.replace("\t", " "),
    ],
    ids=range(4),
)
def test_taxonomy_files(contents):
    Path("tax").write_bytes(bz2.compress(contents.encode("utf-8-sig")))
    assert read_table("ref", taxonomy="tax")["lineage"].to_pylist() == LINEAGES


def test_a_table_that_starts_like_fasta_is_a_table():
    assert read_table(io.BytesIO(b">50K,age\nA,3\n")).column_names == [">50K", "age"]


def test_from_a_reference_to_qiimes_table(run, model, url, monkeypatch):
    reads = [GENES[0][50:200], GENES[0][:130] + GENES[4][130:260], "ACGT", ""]
    text = "".join(f"@r{at} x\n{read}\n+\n{'I' * len(read)}\n" for at, read in enumerate(reads))
    Path("reads").write_bytes(gzip.compress(text.encode()))
    result = run("predict m reads")
    header, *rows = cells(result)
    assert header == ["Feature ID", "Taxon", "Confidence"]
    ids, taxa, confidences = zip(*rows, strict=True)
    labels, masses = model.predict_lineage(reads)
    assert ids == ("r0", "r1", "r2", "r3")
    assert list(taxa) == labels.tolist()
    assert (taxa[0], taxa[2]) == ("B;F;x", "Unassigned")
    assert list(map(float, confidences)) == pytest.approx(masses, abs=1e-6)
    run(f"predict m {url}/reads -o out.tsv")
    assert Path("out.tsv").read_text() == result.out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert run("predict m -").out == result.out
    assert fastnb.load("m", mmap=True).predict(reads).tolist() == labels.tolist()


def test_another_cutoff_needs_only_the_mapped_weights(run, model, monkeypatch):
    reads = [GENES[0][:130] + GENES[4][130:260], GENES[0][:130] + GENES[8][130:260]]
    Path("reads").write_text("".join(f">r\n{read}\n" for read in reads))
    expected = model.set_params(min_probability=0, class_prior="uniform").predict_lineage(reads)
    monkeypatch.setattr("fastnb.models.archive.check_whole", None)  # which comes before the counts
    rows = cells(run("predict m reads --min-probability 0 --prior uniform"))[1:]
    assert [row[1] for row in rows] == expected[0].tolist()
    assert [float(row[2]) for row in rows] == pytest.approx(expected[1], abs=1e-6)


@pytest.mark.usefixtures("model")
def test_the_other_commands(run):
    assert "100" in run("evaluate ref --taxonomy tax --folds 2").out
    assert "100" in run("evaluate ref --taxonomy tax --model m").out
    assert run("explain m ref").out.startswith("id s0: ")
    assert "B;G;z" in run("show m").out
    assert cells(run("predict m ref --top 2"))[0][:3] == ["Feature ID", "Taxon", "Confidence"]
    run("merge m m -o twice")
    run("train ref --taxonomy tax --resume m -o m")
    for path in ("m", "twice"):
        assert fastnb.load(path, mmap=True).class_count_.tolist() == [8, 8, 8]
        assert [row[1] for row in cells(run(f"predict {path} ref"))[1:]] == LINEAGES
    run("train ref --taxonomy tax --k 6 --strand forward -o m")
    assert (fastnb.load("m").k, fastnb.load("m").strand) == (6, "forward")


@pytest.mark.parametrize(
    ("line", "contents", "problem"),
    [
        ("ref --taxonomy bad", TAXONOMY.replace("s3\t", "t3\t"), "not in bad: 's3'"),
        ("ref --taxonomy bad", TAXONOMY + "s3\tB;G\n", "bad, line 13: the id 's3' has a second"),
        ("ref --taxonomy bad", "s0,B;F\n", "bad, line 1: it is not an id, a tab"),
        ("ref", "", "--taxonomy"),
        ("bad --taxonomy tax", FASTQ[:-20], "it is not FASTQ of four lines"),
        ("bad --taxonomy tax", "a,b\n1,x\n", "--taxonomy doesn't apply"),
        ("bad --k 6", "a,b\n1,x\n", "--k is only for FASTA"),
        ("ref --taxonomy tax --alpha 2", "", "--alpha doesn't apply to sequences"),
    ],
    ids=range(8),
)
def test_bad_input_is_named(run, line, contents, problem):
    Path("bad").write_text(contents)
    assert problem in run(f"train {line} -o m", code=1).err
    assert not Path("m").exists()


def test_a_taxonomy_may_have_more_ids_and_is_never_written_over(run):
    Path("tax").write_text(TAXONOMY + "spare\tB;H\n")
    assert "no sequence: 'spare'" in run("train ref --taxonomy tax -o m").err
    assert "one of the inputs" in run("train ref --taxonomy tax -o tax", code=1).err


def test_any_model_answers_with_ancestors(run):
    rows = ["a,1.10", "a,1.20", "b,2.10", "c,1.10", "c,2.10"] * 20
    Path("codes.csv").write_text("\n".join(["sign,code", *rows]))
    Path("new.csv").write_text("sign\na\nb\nc\n")
    run("train codes.csv --lineage . --min-probability 0.8 -o m")
    assert run("predict m new.csv").column("prediction") == ["1", "2.10", ""]


@pytest.mark.parametrize(
    "text",
    ["\n" + FASTA, "; old style\n" + FASTA, "# a\n\n#b\n" + FASTA, FASTA.replace("AC", "A C")],
    ids=["blank", "semicolon", "hash", "spaces"],
)
def test_fasta_with_no_telling_name_or_start_is_not_read_as_lines(run, model, monkeypatch, text):
    class ByLine(io.BytesIO):
        def read1(self, _):
            return self.readline()

    Path("reads").write_text(text)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(ByLine(text.encode())))
    for path in ("reads", "-"):
        assert [row[0] for row in cells(run(f"predict m {path}"))[1:]] == IDS


def test_the_first_of_bare_reads_is_no_header(run, model):
    Path("reads").write_text("\n".join(GENES))
    assert [row[1] for row in cells(run("predict m reads"))[1:]] == LINEAGES


def test_files_joined_without_a_line_feed_are_refused(run, model):
    Path("reads").write_text(FASTA.rstrip() + FASTA)
    assert "line 24: a header starts in the middle" in run("predict m reads", code=1).err


def test_a_taxonomy_may_be_quoted():
    Path("ref").write_text(">a\nACGT\n>b\nACGT\n>c\nACGT\n")
    Path("tax").write_text('"id"\t"Taxon"\n"a"\t"B;x"\nb\t"B;""F"""\nc\t"B";"F"\n')
    assert read_table("ref", taxonomy="tax")["lineage"].to_pylist() == ["B;x", 'B;"F"', '"B";"F"']
