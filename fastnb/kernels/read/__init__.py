"""Reads any matrix a tile at a time, and numbers labels."""
