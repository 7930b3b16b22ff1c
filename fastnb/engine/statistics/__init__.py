"""Stage 1: statistics that add up."""
