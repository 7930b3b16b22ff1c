"""Statistics that add up, the weights derived from them, and the threads that run both."""
