"""Reads the caller's table, a column at a time."""
