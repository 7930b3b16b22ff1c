"""Strings to token counts."""

from fastnb.text.vectorizer import Vectorizer

__all__ = ["Vectorizer"]
