"""Accuracy beside Weka 3.6.14's NaiveBayes: by default, with -K and with -D. `-s` prints it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import fastnb

SETS = ["iris", "labor", "vote", "soybean", "Adult"]
WEKA = {
    "gaussian": [96.00, 89.47, 90.11, 92.97, 83.13],
    "kernel": [96.67, 91.23, 90.11, 92.97, 85.14],
    "bins": [92.67, 85.96, 90.11, 92.97, 84.28],
}
SEEDS = range(5)


def model_of(numeric):
    return fastnb.MixedNB(numeric=numeric, alpha=1, class_alpha=1)


@cache
def cross_validated(numeric, path):
    model = model_of(numeric)
    table = fastnb.read_table(path)
    X, y = table.drop_columns(table.column_names[-1]), table.columns[-1].to_pylist()
    return np.mean([fastnb.cross_validate(model, X, y, 10, seed).accuracy for seed in SEEDS])


def adult(path):
    rows = pd.read_csv(path, header=None, skipinitialspace=True, na_values="?", comment="|")
    return rows.iloc[:, :-1], rows.iloc[:, -1].str.rstrip(".")


@pytest.mark.filterwarnings("ignore:.*fewer rows than")
@pytest.mark.parametrize("numeric", WEKA)
def test_mean_accuracy_matches_weka(data_dir, numeric):
    # The last two have no numbers, so one run serves every numeric kind.
    kinds = {"iris": numeric, "labor": numeric, "vote": "gaussian", "soybean": "gaussian"}
    found = [cross_validated(kinds[name], data_dir / f"arff/{name}.arff") for name in kinds]
    model = model_of(numeric).fit(*adult(data_dir / "adult/adult.data.gz"))
    percent = 100 * np.append(found, model.score(*adult(data_dir / "adult/adult.test.gz")))
    print(numeric, dict(zip(SETS, percent.round(2).tolist(), strict=True)), f"{percent.mean():.2f}")
    assert percent.mean() >= np.mean(WEKA[numeric]) - 0.5
