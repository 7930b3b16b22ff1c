"""Narrow copies of a term, each with the proof of how far its scores can be from the exact ones."""
