"""Bytes in, rows out: text, tables, run files, zips and fetching. No models."""
