"""Naming 16S reads, beside QIIME 2's recipe, vsearch and mothur.

Every tenth sequence of RDP's training set is held out, and its read is the V4 region. A program's
start-up is timed on one read, and taken off its time for the others.
"""

import gzip
import lzma
import re
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.timing import first_call
from benchmarks.workloads import SCALE
from fastnb import SequenceNB
from fastnb.engine.weights.lineage import Tree

V4 = re.compile("GTG[CT]CAGC[AC]GCCGCGGTAA(.{230,270}?)ATTAGA[AT]ACCC[CGT].GTAGTCC")
FAMILY = 5
needs_peers = pytest.mark.skipif(
    not (shutil.which("vsearch") and shutil.which("mothur")), reason="needs vsearch and mothur"
)


@cache
def split(folder):
    """The training sequences and their lineages, and then the held-out ones."""
    with lzma.open(folder / "16s/rdp19.fasta.xz", "rt") as fasta:
        sequences = fasta.read().split("\n")[1::2]
    with lzma.open(folder / "16s/rdp19.tax.xz", "rt") as taxonomy:
        lineages = [re.sub(r"[^\w;]", "_", line.strip().split("\t")[1]) for line in taxonomy]
    rows = list(zip(sequences, lineages, strict=True))
    training = (row for at, row in enumerate(rows) if at % 10)
    return [list(map(list, zip(*part, strict=True))) for part in (training, rows[::10])]


def fasta(path, sequences, names=None):
    names = names or [f"s{at}" for at in range(len(sequences))]
    path.write_text(
        "".join(f">{name}\n{each}\n" for name, each in zip(names, sequences, strict=True))
    )
    return path


def run(*command, folder=None):
    return first_call(lambda: subprocess.run(command, check=True, capture_output=True, cwd=folder))[
        1
    ]


def by_fastnb(sequences, lineages, reads, _):
    model = SequenceNB()
    _, training = first_call(lambda: model.fit(sequences, lineages).predict(reads[:1]))
    found, seconds = first_call(lambda: model.predict(reads * 10))
    return [name * (name != "Unassigned") for name in found[: len(reads)]], training, seconds / 10


def qiime(sequences, lineages, reads, _):
    words = HashingVectorizer(
        analyzer="char_wb", ngram_range=(7, 7), n_features=8192, alternate_sign=False
    )
    model = make_pipeline(words, MultinomialNB(alpha=0.001, fit_prior=False))
    _, training = first_call(lambda: model.fit(sequences, lineages))
    tree = Tree.of(model.classes_, ";")
    probabilities, seconds = first_call(lambda: model.predict_proba(reads))
    nodes = np.full(len(reads), -1)
    for of_class in tree.paths.T:  # a rank at a time, from the root
        best = of_class[probabilities.argmax(axis=1)]
        is_sure = probabilities.sum(axis=1, where=of_class == best[:, None]) >= 0.7
        nodes = np.where(is_sure & (best >= 0), best, nodes)
    return [[*tree.nodes, ""][node] for node in nodes], training, seconds


def vsearch(sequences, lineages, reads, folder):
    ranks = (zip("dpcofg", lineage.split(";"), strict=True) for lineage in lineages)
    names = [f"s{at};tax={','.join(map(':'.join, each))};" for at, each in enumerate(ranks)]
    command = [
        "vsearch",
        "--db",
        fasta(folder / "sintax.fasta", sequences, names),
        "--sintax_cutoff",
        "0.8",
    ]
    command += ["--tabbedout", folder / "out", "--threads", "2", "--strand", "plus", "--sintax"]
    start, whole = (
        run(*command, fasta(folder / "reads.fasta", some)) for some in (reads[:1], reads)
    )
    rows = (line.split("\t") for line in (folder / "out").read_text().splitlines())
    found = {row[0]: re.sub(r"\b\w:", "", "".join(row[3:])).replace(",", ";") for row in rows}
    return [found[f"s{at}"] for at in range(len(reads))], start, whole - start


def mothur(sequences, lineages, reads, folder):
    fasta(folder / "ref.fasta", sequences)
    (folder / "ref.tax").write_text(
        "".join(f"s{at}\t{each};\n" for at, each in enumerate(lineages))
    )
    files = "fasta=reads.fasta, reference=ref.fasta, taxonomy=ref.tax"
    command = f"#classify.seqs({files}, cutoff=80, processors=2)"
    seconds = []
    for some in (reads[:2], reads[:2], reads):  # the first call trains, and saves that
        fasta(folder / "reads.fasta", some)
        seconds.append(run("mothur", command, folder=folder))
    rows = (
        line.split("\t") for line in (folder / "reads.ref.wang.taxonomy").read_text().splitlines()
    )
    names = {
        key: re.sub(r"\(\d+\)|[^;]*unclassified[^;]*;|unknown;", "", name) for key, name in rows
    }
    return (
        [names[f"s{at}"].rstrip(";") for at in range(len(reads))],
        seconds[0],
        seconds[2] - seconds[1],
    )


def right_and_wrong(found, truth):
    """In percent. To stop early is neither."""
    pairs = list(zip(found, truth, strict=True))
    are_wrong = [bool(name) and not f"{true};".startswith(f"{name};") for name, true in pairs]
    return 100 * np.mean([name == true for name, true in pairs]), 100 * np.mean(are_wrong)


@needs_peers
def test_beside_the_peers(figure, data_directory, tmp_path):
    training, held_out = split(data_directory)
    found = ((V4.search(sequence), lineage) for sequence, lineage in zip(*held_out, strict=True))
    reads, truth = map(list, zip(*((read[1], name) for read, name in found if read), strict=True))
    results = {}
    for classify in (by_fastnb, qiime, vsearch, mothur):
        names, seconds, scoring = classify(*training, reads, tmp_path)
        results[classify] = *right_and_wrong(names, truth), seconds, len(reads) / scoring
        for value, unit in zip(
            results[classify], ("% right", "% wrong", "s to train", "reads a second"), strict=True
        ):
            figure(classify.__name__.removeprefix("by_"), value, unit)
    right, wrong, _, rate = results[by_fastnb]
    assert right >= 73.5
    assert wrong <= 4.2
    figure("Its time over that of QIIME 2's recipe", results[qiime][3] / rate, "times", 1 / 10)
    figure("Its time over vsearch's", results[vsearch][3] / rate, "times", 1 / 40)


@needs_peers
def test_real_reads(figure, data_directory, tmp_path):
    with gzip.open(data_directory / "16s/miseq_sop.fasta.gz", "rt") as file:
        reads = file.read().split("\n")[1::2]
    each = (
        classify(*split(data_directory)[0], reads, tmp_path)[0] for classify in (by_fastnb, mothur)
    )
    families = [[name.split(";")[:FAMILY] for name in names] for names in each]
    same = [a == b for a, b in zip(*families, strict=True) if len(a) == len(b) == FAMILY]
    figure(f"MiSeq reads: the same family as mothur's, of {len(same):,}", 100 * np.mean(same), "%")
    assert np.mean(same) >= 0.95


def test_other_lengths(figure, data_directory):
    training, (sequences, truth) = split(data_directory)
    model, random = SequenceNB().fit(*training), np.random.default_rng(0)
    for length in (100, 250, 450, 1500):
        starts = random.integers(np.maximum(0, np.char.str_len(sequences) - length) + 1)
        found = model.predict(
            [each[at : at + length] for each, at in zip(sequences, starts, strict=True)]
        )
        right, wrong = right_and_wrong([name * (name != "Unassigned") for name in found], truth)
        figure(f"{length} bases from anywhere", right, "% right")
        figure(f"{length} bases from anywhere", wrong, "% wrong", 4.2)


def peak_of(*arguments):
    """The seconds and the peak megabytes of a command of fastnb's."""
    script = "import sys, resource, subprocess; subprocess.run(sys.argv[1:], check=True); "
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-c", script, sys.executable, "-m", "fastnb", *arguments]
    done, seconds = first_call(lambda: subprocess.run(command, check=True, capture_output=True))
    return seconds, int(done.stdout) / 1e3


def memory_of_two(model, reads):
    """The megabytes that one of two live processes shares, and those that are its own."""
    script = "import sys, fastnb; model = fastnb.load(sys.argv[1], mmap=True); "
    script += "model.predict(open(sys.argv[2]).read().split()[1:2000:2]); "
    script += "print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", script, model, reads]
    start = partial(subprocess.Popen, command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with start() as first, start() as second:
        assert first.stdout.readline()
        assert second.stdout.readline()
        sizes = Path(f"/proc/{second.pid}/smaps_rollup").read_text()
    return [
        sum(map(int, re.findall(rf"{kind}_(?:Clean|Dirty): +(\d+)", sizes))) / 1e3
        for kind in ("Shared", "Private")
    ]


@pytest.mark.parametrize("size", [0, 50_000, 500_000], ids=["real", "tenth", "full"])
def test_a_large_reference(figure, data_directory, tmp_path, size):
    """Made-up genera are 3% from a real sequence, and each has ten that are 1% from it."""
    (sequences, lineages), random = split(data_directory)[0], np.random.default_rng(0)

    def mutated(bases, rate):
        copy, places = bases.copy(), random.integers(len(bases), size=int(rate * len(bases)))
        copy[places] = random.choice(np.frombuffer(b"ACGT", np.uint8), len(places))
        return copy

    def made_up():
        for genus in range(int(size * SCALE) // 10):
            at = random.integers(len(sequences))
            bases = mutated(np.frombuffer(sequences[at].encode(), np.uint8), 0.03)
            yield from (
                (mutated(bases, 0.01).tobytes().decode(), f"{lineages[at]}_{genus}")
                for _ in range(10)
            )

    with (
        open(tmp_path / "ref.fasta", "w") as reference,
        open(tmp_path / "reads.fasta", "w") as reads,
    ):
        for at, (sequence, lineage) in enumerate(
            made_up() if size else zip(sequences, lineages, strict=True)
        ):
            reference.write(f">s{at} {lineage}\n{sequence}\n")
            reads.write(f">r{at}\n{sequence[500:750]}\n" * (at < 20_000))
    model, name = tmp_path / "model", f"{at + 1:,} references"
    for job, arguments in {
        "train": ["train", tmp_path / "ref.fasta", "-o", model],
        "name 20,000 reads": [
            "predict",
            model,
            tmp_path / "reads.fasta",
            "-o",
            tmp_path / "out.tsv",
        ],
    }.items():
        seconds, peak = peak_of(*arguments)
        figure(f"{name}: {job}", seconds, "s")
        figure(f"{name}: {job}", peak, "MB", 8000)
    figure(f"{name}: the file", model.stat().st_size / 1e6, "MB")
    if sys.platform == "linux":
        shared, own = memory_of_two(model, tmp_path / "reads.fasta")
        figure(f"{name}: each of two processes", shared, "MB shared")
        figure(f"{name}: each of two processes", own, "MB of its own")
