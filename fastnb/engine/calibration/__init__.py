"""Fits the factors and offsets that make a sum of terms an honest log probability."""
