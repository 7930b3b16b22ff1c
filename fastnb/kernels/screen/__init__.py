"""Finds labels in narrow arithmetic, and leaves the rows that it can't settle to float64."""
