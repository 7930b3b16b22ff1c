"""Chooses parameters on held-out folds."""
