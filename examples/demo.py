"""Trains and scores on real data, beside scikit-learn and NumPy, then shows the command line.

Set FASTNB_DATA to a directory that holds `20news/` to add 20 Newsgroups, the README's headline.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from sklearn import naive_bayes
from sklearn.datasets import load_digits, load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import fastnb
from fastnb import reference
from fastnb.engine.runtime.machine import usable_cores
from fastnb.kernels.read import cpu_level

LIBRARIES = {"scikit-learn": naive_bayes, "NumPy reference": reference, "fastnb": fastnb}
ROUNDS = 7  # the libraries take turns, and the best time of each is shown


def milliseconds(model, X_train, X_test, y_train):
    calls = [
        lambda: model.fit(X_train, y_train),
        # Timed as one too, since fastnb derives its weights at the first prediction after a fit.
        lambda: model.fit(X_train, y_train).predict(X_test),
        lambda: model.predict(X_test),
    ]
    return [1e3 * timeit.timeit(call, number=1) for call in calls]


def compare(title, model_name, X_train, X_test, y_train, y_test):
    models = {name: getattr(library, model_name)() for name, library in LIBRARIES.items()}
    rounds = [
        [milliseconds(model, X_train, X_test, y_train) for model in models.values()]
        for _ in range(ROUNDS)
    ]
    best = dict(zip(models, np.min(rounds, axis=0), strict=True))

    print(f"\n{title}, {model_name}: {len(y_train):,} rows x {X_train.shape[1]:,} features")
    print(f"  {'':16}{'accuracy':>9}{'fit ms':>10}{'predict ms':>12}{'fit + predict ms':>18}")
    for name, (fit, both, predict) in best.items():
        accuracy = np.mean(models[name].predict(X_test) == y_test)
        print(f"  {name:16}{accuracy:9.4f}{fit:10.2f}{predict:12.2f}{both:18.2f}")
    fit, both, predict = best["scikit-learn"] / best["fastnb"]
    print(f"  {'scikit-learn / fastnb':25}{fit:9.1f}x{predict:11.1f}x{both:17.1f}x")


def read_posts(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    return [post["text"] for post in posts], [post["label"] for post in posts]


def from_raw_text(train_texts, y_train, test_texts, y_test):
    pipeline = make_pipeline(CountVectorizer(token_pattern=r"[^\W_]+"), naive_bayes.MultinomialNB())
    print(f"\n20 Newsgroups from raw text, fit and then predict: {len(y_train):,} posts")
    seconds = []
    same = fastnb.TextNB(unseen="ignore", textbook=True)
    for name, model in (("scikit-learn", pipeline), ("fastnb, textbook", same)):

        def job(model=model):
            return model.fit(train_texts, y_train).score(test_texts, y_test)

        seconds.append(min(timeit.repeat(job, number=1, repeat=2)))
        print(f"  {name:18}accuracy {model.score(test_texts, y_test):.4f}{seconds[-1]:8.2f} s")
    print(f"  scikit-learn / fastnb {seconds[0] / seconds[1]:.0f}x")


def newsgroups(directory):
    train_texts, y_train = read_posts(directory / "train.jsonl.gz")
    test_texts, y_test = read_posts(directory / "test.jsonl.gz")
    from_raw_text(train_texts, y_train, test_texts, y_test)
    vectorizer = CountVectorizer()
    X_train, X_test = vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)
    return X_train, X_test, np.array(y_train), np.array(y_test)


def command_line():
    iris = load_iris(as_frame=True)
    flowers = iris.data.assign(species=iris.target_names[iris.target])
    with tempfile.TemporaryDirectory() as folder:
        flowers.to_csv(Path(folder, "iris.csv"), index=False)
        iris.data.loc[[0, 70]].to_csv(Path(folder, "new.csv"), index_label="flower")
        for line in (
            "evaluate iris.csv --folds 5 --fold 1 --no-shuffle",
            "train iris.csv -o iris.fastnb",
            "predict iris.fastnb new.csv --id flower --top 1",
            "explain iris.fastnb new.csv --id flower",
        ):
            print(f"\n$ fastnb {line}", flush=True)
            subprocess.run([sys.executable, "-m", "fastnb", *line.split()], cwd=folder, check=True)


def main():
    print(f"fastnb {fastnb.__version__}, CPU level {cpu_level()}, up to {usable_cores()} threads")
    digits = train_test_split(*load_digits(return_X_y=True), random_state=0)
    compare("Handwritten digits", "MultinomialNB", *digits)
    compare("Handwritten digits", "GaussianNB", *digits)
    if data := os.environ.get("FASTNB_DATA"):
        compare("20 Newsgroups word counts", "MultinomialNB", *newsgroups(Path(data, "20news")))
    else:
        print("\nSet FASTNB_DATA to a directory that holds 20news/ to add 20 Newsgroups.")
    command_line()


if __name__ == "__main__":
    main()
