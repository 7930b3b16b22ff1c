"""Stage 2: weights, as plain arrays."""
