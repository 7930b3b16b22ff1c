import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fastnb
from fastnb import SequenceNB

RANDOM = np.random.default_rng(0)
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def mutated(bases, rate):
    return np.where(RANDOM.random(len(bases)) < rate, RANDOM.integers(0, 4, len(bases)), bases)


def spelt(bases):
    return "".join(np.array(list("ACGT"))[bases])


def reference(n_families=6, n_genera=60, n_each=3, length=600):
    """Sequences, their lineages, and one more sequence of each genus."""
    root, sequences, lineages, others = RANDOM.integers(0, 4, length), [], [], []
    for family in range(n_families):
        of_family = mutated(root, 0.15)
        for genus in range(n_genera):
            of_genus = mutated(of_family, 0.05)
            sequences += [spelt(mutated(of_genus, 0.01)) for _ in range(n_each)]
            lineages += [f"Life;F{family};G{family}.{genus}"] * n_each
            others.append(spelt(mutated(of_genus, 0.01)))
    return sequences, lineages, others


SEQUENCES, LINEAGES, OTHERS = reference()
READS, TRUTH = [other[100:400] for other in OTHERS], LINEAGES[::3]


@pytest.fixture(scope="module")
def model():
    return SequenceNB().fit(SEQUENCES, LINEAGES)


def test_reads_get_their_genus(model):
    labels, confidences = model.predict_lineage(READS)
    assert np.mean(labels == TRUTH) > 0.98
    assert (labels == model.predict(READS)).all()
    assert ((confidences >= 0.8) & (confidences <= 1)).all()


def test_the_kernel_gives_the_plain_formula(cpu_level):
    """It has words in rows and in lists, and reads of over 256 words."""
    model = SequenceNB(strand="forward").partial_fit(SEQUENCES, LINEAGES)
    counts = [dict[str, int]() for _ in model.classes_]
    for sequence, place in zip(SEQUENCES, model.classes_.searchsorted(LINEAGES), strict=True):
        for word in {sequence[at : at + 8] for at in range(len(sequence) - 7)}:
            counts[place][word] = counts[place].get(word, 0) + 1
    step = np.log1p(3 / 0.001) / 255
    gain = np.rint(np.log1p(np.arange(4) / 0.001) / step) * step
    totals = np.array([0.001 * np.expm1(gain[list(each.values())]).sum() for each in counts])
    for read in (READS[0][:90], READS[70], OTHERS[200]):
        words = {read[at : at + 8] for at in range(len(read) - 7)}
        gains = np.array([gain[[each.get(word, 0) for word in words]].sum() for each in counts])
        expected = 7 * (gains / len(words) - np.log(totals + 65.536)) - np.log(len(counts))
        assert_allclose(model.predict_joint_log_proba([read])[0], expected, 1e-9)


@pytest.mark.parametrize(
    "rewrite",
    [
        str.lower,
        lambda read: read.replace("T", "U"),
        lambda read: "..." + "--".join(read) + "\n",
        lambda read: f"\ufeff{read[:99]}\xa0{read[99:]}",
        lambda read: f"{read}\N{DNA DOUBLE HELIX}",
        lambda read: read[::-1].translate(COMPLEMENT),
    ],
)
def test_how_a_read_is_written_changes_nothing(model, rewrite):
    assert_allclose(model.predict_proba(list(map(rewrite, READS))), model.predict_proba(READS))


def test_an_ambiguous_base_spoils_only_its_own_words(model):
    (why,) = model.explain([READS[0][:150] + "N" + READS[0][151:]], top=999)
    assert why.label == TRUTH[0]
    assert all(word in READS[0][:150] or word in READS[0][151:] for word, _ in why.contributions)


def test_a_strand_can_be_named():
    turned = [read[::-1].translate(COMPLEMENT) for read in READS[:20]]
    model = SequenceNB(strand="forward").partial_fit(SEQUENCES, LINEAGES)
    assert set(model.predict(turned)) == {"Unassigned"}
    assert model.set_params(strand="reverse").predict(turned).tolist() == TRUTH[:20]


def test_what_is_short_or_like_nothing_is_unassigned(model):
    strangers = [spelt(RANDOM.integers(0, 4, n)) for n in (60, 250, 1500) for _ in range(30)]
    odd = ["", None, "ACGT", READS[0][:25], "A" * 300, "N" * 300, "Ünïcödé 猫" * 30]
    labels, confidences = model.predict_lineage(strangers + odd)
    assert set(labels) == {"Unassigned"}
    assert not confidences.any()


def test_a_new_genus_mostly_stops_at_its_family():
    """Some genera have one sequence, which shows the calibration that new ones come."""
    rows = [row for row in range(len(SEQUENCES)) if row % 30 >= 5]
    model = SequenceNB().fit([SEQUENCES[row] for row in rows], [LINEAGES[row] for row in rows])
    families = [lineage.rpartition(";")[0] for lineage in TRUTH[::10]]
    assert np.mean(model.predict(READS[::10]) == families) > 0.8


def test_a_least_probability_of_one_still_names_the_root():
    model = SequenceNB(min_probability=1).fit(SEQUENCES, LINEAGES)
    short = [read[:60] for read in READS]
    guesses = clone(model).set_params(min_probability=0.01).fit(SEQUENCES, LINEAGES).predict(short)
    assert (guesses != "Unassigned").mean() > 0.9
    assert ((model.predict(short) == "Unassigned") == (guesses == "Unassigned")).all()


def test_the_kernel_decides_as_plain_sums_do(model):
    short = [read[:60] for read in READS]
    labels, confidences = model.predict_lineage(short)
    assert len({label.count(";") for label in labels[confidences > 0]}) > 1
    for label, mass, shares in zip(labels, confidences, model.predict_proba(short), strict=True):
        ranks = model.classes_[shares.argmax()].split(";")
        for name in [";".join(ranks[:depth]) for depth in (3, 2, 1) if mass]:
            under = shares[np.char.startswith(np.char.add(model.classes_, ";"), f"{name};")].sum()
            if under >= 0.8:
                assert (label, mass) == (name, pytest.approx(under))
                break


def test_an_explanation_adds_up_on_either_strand(model):
    for read in (READS[5], READS[5][::-1].translate(COMPLEMENT)):
        (why,) = model.explain([read], top=999)
        assert (why.label, why.rest) == (TRUTH[5], pytest.approx(0, abs=1e-9))
        assert why.contributions[0][0] in READS[5]
    word, _ = model.top_features(1)[LINEAGES[0]][0]
    assert word in SEQUENCES[0]


def test_batches_merges_and_forgetting_give_the_same_counts():
    def learnt(rows):
        return SequenceNB().partial_fit(SEQUENCES[rows], LINEAGES[rows])

    expected = learnt(np.s_[:500]).predict_proba(READS[:200])
    for model in (
        learnt(np.s_[250:500]).partial_fit(SEQUENCES[:250], LINEAGES[:250]),
        learnt(np.s_[:500:2]).merge(learnt(np.s_[1:500:2])),
        learnt(np.s_[:700]).forget(SEQUENCES[500:700], LINEAGES[500:700]),
    ):
        assert_allclose(model.predict_proba(READS[:200]), expected, atol=1e-12)


def test_it_saves_maps_and_pickles(model, tmp_path):
    model.save(path := tmp_path / "genes.fastnb", mmap=True)
    model.save(file := io.BytesIO())
    copies = [fastnb.load(path, mmap=True), fastnb.load(path), pickle.loads(pickle.dumps(model))]
    for copy in [*copies, fastnb.load(io.BytesIO(file.getvalue()))]:
        assert_allclose(copy.predict_lineage(READS)[1], model.predict_lineage(READS)[1], 1e-12)
    assert copies[0].partial_fit(OTHERS[:1], ["Life;New"]).class_count_.sum() == len(SEQUENCES) + 1


def test_a_damaged_mapped_file_is_refused(model, tmp_path):
    model.save(path := tmp_path / "genes.fastnb", mmap=True)
    contents = bytearray(path.read_bytes())
    contents[contents.index(b"weights/matches/listed.npy") + 1000] ^= 0x80
    path.write_bytes(contents)
    with pytest.raises(ValueError, match="damaged"):
        fastnb.load(path, mmap=True)


def test_calibrating_on_other_reads_lowers_their_loss():
    model, short = SequenceNB().partial_fit(SEQUENCES, LINEAGES), [read[:100] for read in READS]
    before = fastnb.evaluate(model, short, TRUTH).log_loss
    assert fastnb.evaluate(model.calibrate(short, TRUTH), short, TRUTH).log_loss < before


@pytest.mark.parametrize("options", [{}, {"lineage": None, "min_probability": 0}])
def test_cross_validation_gives_what_refitting_does(options):
    X, y, folds = np.array(SEQUENCES[150:210]), np.array(LINEAGES[150:210]), np.arange(60) % 3
    report = fastnb.cross_validate(SequenceNB(**options), X, y, folds)
    model = SequenceNB(**options).fit(X[folds > 0], y[folds > 0])
    assert_allclose(report.probabilities[::3], model.predict_proba(X[::3]), atol=1e-9)
    assert report.accuracy > 0.9


def test_exact_reads_are_named_where_each_class_has_one_short_sequence():
    amplicons = [read[:150] for read in READS]
    assert np.mean(SequenceNB().fit(amplicons, TRUTH).predict(amplicons) == TRUTH) > 0.95


def test_it_is_tuned_and_cloned():
    tuned = fastnb.tune(SequenceNB(), SEQUENCES[:30], LINEAGES[:30], folds=3)
    piped = make_pipeline(clone(tuned)).fit(SEQUENCES[:30], LINEAGES[:30])
    assert piped.score(READS[:10], TRUTH[:10]) == tuned.score(READS[:10], TRUTH[:10]) == 1
    with pytest.raises(TypeError, match="SequenceNB"):
        fastnb.self_train(tuned, SEQUENCES, LINEAGES, READS)


@pytest.mark.parametrize("k", [4, 11])
def test_other_lengths_of_word(k):
    genes = [spelt(RANDOM.integers(0, 4, 120)) for _ in range(3)]
    assert SequenceNB(k).fit(genes, [7, 8, 9]).predict(genes).tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SequenceNB(13).fit(READS, TRUTH), "from 4 to 12"),
        (lambda: SequenceNB(4).fit([spelt(RANDOM.integers(0, 4, 5000))] * 2, [0, 1]), "larger k"),
        (lambda: SequenceNB(strand="up").fit(READS, TRUTH), "strand"),
        (lambda: SequenceNB().fit(["hello there", "MKVLW"], ["a", "b"]), "8 bases in a row"),
        (lambda: SequenceNB().fit([list("ACGT")], ["a"]), "string of bases"),
        (lambda: SequenceNB().fit(READS, TRUTH).merge(SequenceNB(7).fit(READS, TRUTH)), "k="),
        (lambda: SequenceNB().fit(READS, TRUTH).set_params(k=9).predict(READS), "k=8"),
    ],
)
def test_a_fault_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
