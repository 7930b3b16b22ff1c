"""Terms for two columns that depend on each other within a class."""
