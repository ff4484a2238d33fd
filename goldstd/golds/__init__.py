"""Golds from answers and texts; merges; frozen versions."""
