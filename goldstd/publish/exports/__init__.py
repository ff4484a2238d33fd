"""Exports. Each reads one moment of a study, and the same data gives the same bytes."""
