"""A whole study in one zip, in a format of its own that no database id enters."""
