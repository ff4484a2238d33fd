"""Links, consent, checks and payment lists; every participant page and API."""
