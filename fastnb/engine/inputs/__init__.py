"""Takes and checks the caller's matrices and labels."""
