"""Frozen versions: golds and scores that can be cited, because nothing changes them."""
