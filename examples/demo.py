"""Trains and scores on real data, beside scikit-learn and the NumPy reference.

Set FASTNB_DATA to a directory that holds `20news/` to add 20 Newsgroups.
"""

import gzip
import json
import os
import timeit
from pathlib import Path

import numpy as np
from sklearn import naive_bayes
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split

import fastnb
from fastnb import reference
from fastnb.engine.machine import usable_cores
from fastnb.kernels import cpu

LIBRARIES = {"scikit-learn": naive_bayes, "NumPy reference": reference, "fastnb": fastnb}


def best_milliseconds(call, *arguments):
    return 1e3 * min(timeit.repeat(lambda: call(*arguments), number=1, repeat=7))


def compare(title, model_name, X_train, X_test, y_train, y_test):
    print(f"\n{title}, {model_name}: {len(y_train):,} rows x {X_train.shape[1]:,} features")
    print(f"  {'':16}{'accuracy':>9}{'fit ms':>10}{'predict ms':>12}{'fit + predict ms':>18}")
    totals = {}
    for name, library in LIBRARIES.items():
        model = getattr(library, model_name)()

        def fit_and_predict(model=model):
            return model.fit(X_train, y_train).predict(X_test)

        fit = best_milliseconds(model.fit, X_train, y_train)
        predict = best_milliseconds(model.predict, X_test)
        # Timed as one, since fastnb derives its weights at the first prediction after a fit.
        totals[name] = best_milliseconds(fit_and_predict)
        accuracy = (fit_and_predict() == y_test).mean()
        print(f"  {name:16}{accuracy:9.4f}{fit:10.2f}{predict:12.2f}{totals[name]:18.2f}")
    ratio = totals["scikit-learn"] / totals["fastnb"]
    print(f"  fit + predict: {ratio:.1f} times scikit-learn's speed")


def read_posts(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    return [post["text"] for post in posts], [post["label"] for post in posts]


def newsgroups(directory):
    train_texts, y_train = read_posts(directory / "train.jsonl.gz")
    test_texts, y_test = read_posts(directory / "test.jsonl.gz")
    vectorizer = CountVectorizer()
    X_train, X_test = vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)
    return X_train, X_test, np.array(y_train), np.array(y_test)


def main():
    print(f"fastnb {fastnb.__version__}, CPU level {cpu.level()}, up to {usable_cores()} threads")
    digits = train_test_split(*load_digits(return_X_y=True), random_state=0)
    compare("Handwritten digits", "MultinomialNB", *digits)
    compare("Handwritten digits", "GaussianNB", *digits)
    if data := os.environ.get("FASTNB_DATA"):
        compare("20 Newsgroups word counts", "MultinomialNB", *newsgroups(Path(data, "20news")))
    else:
        print("\nSet FASTNB_DATA to a directory that holds 20news/ to add 20 Newsgroups.")


if __name__ == "__main__":
    main()
