"""From statistics to weights, a file for each distribution."""
