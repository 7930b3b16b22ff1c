"""mlpack's Gaussian Naive Bayes. It divides variances by n - 1, so a few near-ties differ."""

import pytest

mlpack = pytest.importorskip("mlpack")

NAME = "mlpack"


class GaussianNB:
    def fit(self, X, y):
        self.model = mlpack.nbc(training=X, labels=y)["output_model"]
        return self

    def predict(self, X):
        return mlpack.nbc(input_model=self.model, test=X)["predictions"]
