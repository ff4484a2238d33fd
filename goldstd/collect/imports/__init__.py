"""Importing answers that were given elsewhere, and undoing that."""
