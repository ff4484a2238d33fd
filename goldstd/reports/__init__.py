"""Evidence in; a report, its tables, charts and files out. Nothing here knows Django."""
