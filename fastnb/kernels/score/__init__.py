"""Scores rows with weights."""
