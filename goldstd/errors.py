"""The exceptions that are meant for the user's eyes."""


class Refusal(Exception):
    """What was asked cannot be done. The message says why, where, and what to do instead.

    Pages, the API, commands and jobs all show it as it is, never with a traceback.
    """


class Conflict(Refusal):
    """It clashes with something that is already stored, and that stays as it is."""
