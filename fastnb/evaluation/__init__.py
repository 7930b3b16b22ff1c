"""Folds, cross-validation, tuning and reports."""
