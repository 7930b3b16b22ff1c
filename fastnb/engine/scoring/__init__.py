"""Stage 3: the back ends, which read weights and nothing else."""
