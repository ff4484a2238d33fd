"""The researcher's pages and API for collecting answers."""
