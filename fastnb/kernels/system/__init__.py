"""Instruction sets, vectors and working memory."""
