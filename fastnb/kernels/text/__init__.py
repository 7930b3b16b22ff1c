"""Cuts documents into terms, and counts them."""
