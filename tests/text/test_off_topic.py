import numpy as np
import pandas as pd

from fastnb import TextNB


def test_words_never_met_lower_a_messages_confidence():
    model = TextNB().fit(
        ["lost my card", "card is lost", "send money", "money to send"], list("aabb")
    )
    sure, unsure = model.predict_proba(["lost card", "lost card quokka zebra tapir okapi"])[:, 0]
    assert sure > unsure > 0.5


def test_a_cutoff_that_keeps_most_banking_messages_declines_quiz_questions(data_dir):
    names = "banking77-train", "banking77-test", "trec-test"
    train, test, quiz = (pd.read_csv(data_dir / f"texts/{name}.csv.gz") for name in names)
    model = TextNB().fit(train.text, train.label)
    cutoff = np.quantile(model.predict_proba(test.text).max(axis=1), 0.1)
    model.set_params(min_probability=cutoff, fallback="?")
    assert (model.predict(quiz.text) == "?").mean() >= 0.9
