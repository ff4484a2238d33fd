"""Ballots, seats and answers: the rules of collection, with no pages."""
