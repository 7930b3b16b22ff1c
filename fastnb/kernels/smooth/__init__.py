"""Turns counts into logarithms."""
