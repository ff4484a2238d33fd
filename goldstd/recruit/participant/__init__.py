"""What participants see: their pages and their API. None of it needs a cookie."""
