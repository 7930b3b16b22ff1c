"""Typed Cython loops. They allocate no results, start no threads and word no errors."""
