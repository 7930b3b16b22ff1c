"""Threads, locks, memory and warnings."""
