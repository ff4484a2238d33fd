"""A page in, ranked keywords out. Usable without Django."""
