"""The likelihood of each kind of column."""
