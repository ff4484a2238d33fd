"""Golds from a study's answers and texts, with their rules and edits."""
