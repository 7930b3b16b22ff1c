"""Adds rows into statistics."""
