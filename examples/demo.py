"""Default models beside their rivals on real data, then the command line.

Set FASTNB_DATA to a directory that holds `20news/` to add text.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

from sklearn import naive_bayes
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fastnb


def compare(title, models, X_train, X_test, y_train, y_test, rounds=2):
    print(f"\n{title}: {len(y_train):,} rows to learn from, {len(y_test):,} held out")
    print(f"  {'':32}{'accuracy':>8}{'fit + predict':>16}")
    for name, model in models.items():

        def job(model=model):
            model.fit(X_train, y_train).predict(X_test)

        seconds = min(timeit.repeat(job, number=1, repeat=rounds))
        print(f"  {name:32}{model.score(X_test, y_test):8.1%}{1e3 * seconds:13,.1f} ms", flush=True)


def halves(load):
    X, y = load(return_X_y=True)
    return train_test_split(X, y, test_size=0.5, random_state=0, stratify=y)


def tables():
    for title, load in (("Breast cancer", load_breast_cancer), ("Handwritten digits", load_digits)):
        models = {
            "fastnb MixedNB()": fastnb.MixedNB(),
            "scikit-learn boosting": HistGradientBoostingClassifier(random_state=0),
        }
        compare(title, models, *halves(load))


def read_posts(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    return [post["text"] for post in posts], [post["label"] for post in posts]


def text(folder):
    X_train, y_train = read_posts(folder / "train.jsonl.gz")
    X_test, y_test = read_posts(folder / "test.jsonl.gz")
    svm = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
    models = {"fastnb TextNB()": fastnb.TextNB(), "scikit-learn linear SVM, tf-idf": svm}
    compare("20 Newsgroups, from raw text", models, X_train, X_test, y_train, y_test, rounds=1)


def same_model():
    models = {
        "fastnb GaussianNB()": fastnb.GaussianNB(),
        "scikit-learn GaussianNB()": naive_bayes.GaussianNB(),
    }
    compare("The textbook's model, on the digits", models, *halves(load_digits), rounds=7)


def command_line():
    iris = load_iris(as_frame=True)
    flowers = iris.data.assign(species=iris.target_names[iris.target])
    with tempfile.TemporaryDirectory() as folder:
        flowers.to_csv(Path(folder, "iris.csv"), index=False)
        iris.data.loc[[0, 70]].to_csv(Path(folder, "new.csv"), index_label="flower")
        for line in (
            "train iris.csv -o iris.fastnb",
            "predict iris.fastnb new.csv --id flower --top 1",
        ):
            print(f"\n$ fastnb {line}", flush=True)
            subprocess.run([sys.executable, "-m", "fastnb", *line.split()], cwd=folder, check=True)


def main():
    print(f"fastnb {fastnb.__version__}, with no option set")
    tables()
    if data := os.environ.get("FASTNB_DATA"):
        text(Path(data, "20news"))
    else:
        print("\nSet FASTNB_DATA to a directory that holds 20news/ to add text, beside an SVM.")
    same_model()
    command_line()


if __name__ == "__main__":
    main()
