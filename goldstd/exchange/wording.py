def counted(number: int, noun: str) -> str:
    """Such as "1 answer" or "1,200 answers"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
