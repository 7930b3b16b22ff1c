"""Weka's format."""
