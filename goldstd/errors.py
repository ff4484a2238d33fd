"""The one exception that is meant for the user's eyes."""


class Refusal(Exception):
    """What was asked cannot be done. The message says why, where, and what to do instead.

    Pages, the API, commands and jobs all show it as it is, never with a traceback.
    """
