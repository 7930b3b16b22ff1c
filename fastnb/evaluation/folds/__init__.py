"""Each fold's answers, from a model of the other folds."""
