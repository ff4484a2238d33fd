"""The Django app: everything that has state."""
