"""Stored evaluations, dashboards and the per-image comparison."""
