"""Bringing items in."""
