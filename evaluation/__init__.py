"""Sets of keywords in, numbers out: gold rules, agreement, scores and significance.

Every function is pure and takes keywords that are already normalised. A value that the data
leaves undefined is None with a reason beside it, never NaN.
"""
