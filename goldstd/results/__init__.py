"""From the database to a stored report; the dashboard, each image's page, and search."""
