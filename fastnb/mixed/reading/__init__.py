"""Reads a column as people write it, by one set of rules for files, frames and dicts."""
