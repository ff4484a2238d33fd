"""Answers and runs from files. A file is checked whole before any of it is stored."""
