import gzip
import json

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import OrdinalEncoder

from fastnb import CategoricalNB, MultinomialNB


def posts(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def test_20_newsgroups(data_dir):
    train, y = posts(data_dir / "20news/train.jsonl.gz")
    test, truth = posts(data_dir / "20news/test.jsonl.gz")
    words = CountVectorizer()
    X, queries = words.fit_transform(train), words.transform(test)
    model = MultinomialNB().fit(X, y)
    assert round(model.score(queries, truth), 4) == 0.7400
    assert_array_equal(
        model.predict(queries), naive_bayes.MultinomialNB().fit(X, y).predict(queries)
    )


def test_play_tennis(data_dir):
    lines = (data_dir / "arff/weather.nominal.arff").read_text().partition("@data")[2].split()
    table = np.array([line.split(",") for line in lines])
    codes = OrdinalEncoder().fit(table[:, :-1])
    model = CategoricalNB(alpha=0).fit(codes.transform(table[:, :-1]), table[:, -1])
    day = codes.transform([["sunny", "cool", "normal", "FALSE"]])
    assert_allclose(np.exp(model.predict_joint_log_proba(day)), [[0.003428571, 0.021164021]], 1e-6)
    assert model.predict(day).tolist() == ["yes"]
