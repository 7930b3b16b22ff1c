"""From a data file to Weka's summary and an explained prediction.

    python examples/iris.py [PATH or URL of iris.arff]

The summary is that of `fastnb evaluate iris.arff --folds 5 --fold 1 --no-shuffle`. Without an
argument, it reads scikit-learn's copy of Fisher's data, in which two rows differ from Weka's.
"""

import io
import sys

import fastnb


def bundled_iris():
    from sklearn.datasets import load_iris

    iris = load_iris(as_frame=True)
    table = iris.data.assign(species=iris.target_names[iris.target])
    return io.BytesIO(table.to_csv(index=False).encode())


table = fastnb.read_table(sys.argv[1] if len(sys.argv) > 1 else bundled_iris())
X, y = table.select(table.column_names[:-1]), table.columns[-1]

held_out = fastnb.stratified_folds(y, 5, seed=None) == 0
model = fastnb.MixedNB().fit(X.filter(~held_out), y.filter(~held_out))
print(fastnb.evaluate(model, X.filter(held_out), y.filter(held_out)))

print("\nRow 70, a versicolor:", model.explain(X.slice(70, 1))[0])
