"""Tables whose columns are of different kinds: a block of statistics for each column."""
