import io
import pickle

import numpy as np
import pandas as pd
import pytest

import fastnb
from fastnb import MixedNB, TextNB


def messages(n, seed=0):
    """A few words tell each class, among thousands that tell nothing."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 4, n)
    noise = [" ".join(f"noise{i}" for i in rng.integers(0, 3000, 6)) for _ in y]
    return [f"sign{c}x{rng.integers(5)} {words}" for c, words in zip(y, noise, strict=True)], y


X, Y = messages(1500)
NEW, NEW_Y = messages(300, seed=1)
SETTINGS = [
    {},
    {"textbook": True},
    {"textbook": True, "kind": "complement"},
    {"kind": "bernoulli"},
    {"min_df": 3},
    {"select": 200, "unseen": "smooth"},
]


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_a_shrunk_model_fits_and_keeps_the_telling_words(settings):
    model = TextNB(**settings).fit(X, Y)
    before = saved(model)
    small = model.shrink(7000)
    assert 6500 < len(saved(small)) <= 7000 < len(before)
    assert {f"sign{c}x{i}" for c in range(4) for i in range(5)} <= set(small.vocabulary_)
    assert small.score(NEW, NEW_Y) >= max(0.9, model.score(NEW, NEW_Y) - 0.01)
    assert saved(model) == before
    for stored in (fastnb.load(io.BytesIO(saved(small))), pickle.loads(pickle.dumps(small))):
        np.testing.assert_allclose(stored.predict_proba(NEW), small.predict_proba(NEW), 1e-12)


@pytest.mark.parametrize("textbook", [False, True])
def test_a_kept_word_says_what_it_did(textbook):
    model = TextNB(textbook=textbook).fit(X, Y)
    words = [f"sign{c}x0" for c in range(4)]
    small = model.shrink(7000)
    np.testing.assert_allclose(
        small.predict_log_proba(words), model.predict_log_proba(words), 0.06, 0.01
    )
    assert "sign0x0" in str(small.explain(words[:1])[0])


def test_with_room_to_spare_every_term_stays():
    model = TextNB().fit(X, Y)
    assert model.shrink(1e9).vocabulary_ == model.vocabulary_


def test_a_shrunk_model_only_scores():
    model = TextNB().fit(X, Y)
    small = model.shrink(8000)
    before = saved(small), saved(model)
    for change in (
        lambda: small.partial_fit(X, Y),
        lambda: small.forget(X[:1], Y[:1]),
        lambda: small.merge(model),
        lambda: model.merge(small),
        lambda: small.prune(max_terms=3),
    ):
        with pytest.raises(ValueError, match="shrunk model only scores"):
            change()
    assert (saved(small), saved(model)) == before
    assert small.shrink(6000).score(NEW, NEW_Y) > 0.97
    assert small.fit(X, Y).vocabulary_ == model.vocabulary_


def test_a_table_shrinks_its_text():
    table = pd.DataFrame({"note": X, "size": np.arange(len(X)) % 7})
    model = MixedNB().fit(table, Y)
    small = model.shrink(12_000)
    assert len(saved(small)) <= 12_000 < len(saved(model))
    assert small.score(table, Y) > 0.97
    with pytest.raises(ValueError, match="shrunk model only scores"):
        small.partial_fit(table, Y)
    with pytest.raises(ValueError, match="no column of text"):
        MixedNB().fit(table[["size"]], Y).shrink(12_000)


@pytest.mark.parametrize(
    ("size", "cause"), [(100, "with one term"), (0, "above 0"), ("1MB", "number")]
)
def test_an_impossible_size_is_refused(size, cause):
    with pytest.raises(ValueError, match=cause):
        TextNB().fit(X, Y).shrink(size)


def test_banking77_in_a_fifth_of_a_megabyte(data_dir):
    train, test = (pd.read_csv(data_dir / f"texts/banking77-{n}.csv.gz") for n in ("train", "test"))
    model = TextNB().fit(train.text, train.label)
    small = model.shrink(200_000)
    assert small.score(test.text, test.label) >= model.score(test.text, test.label) - 0.005
    answers = small.set_params(min_probability=0.5, fallback="?").predict(test.text)
    assert 0.02 < (answers == "?").mean() < 0.2
