"""A report as tables, charts and prose."""
