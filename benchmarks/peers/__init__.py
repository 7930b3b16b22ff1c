"""One adapter for each peer. Importing an optional peer's adapter skips the test without it."""

from sklearn import naive_bayes

import fastnb
from fastnb import reference

FASTNB = "fastnb"
SKLEARN = "scikit-learn"
REFERENCE = "NumPy reference"

# These three share class and method names, so they need no adapter.
LIBRARIES = {FASTNB: fastnb, SKLEARN: naive_bayes, REFERENCE: reference}
