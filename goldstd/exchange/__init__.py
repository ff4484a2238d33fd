"""Exports; imports of answers, runs and bundles."""
