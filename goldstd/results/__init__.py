"""From the database to evidence and a stored report; the dashboard, each image's page, and search."""
