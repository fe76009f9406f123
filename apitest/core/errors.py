"""The error for a run that cannot be made."""


class UsageError(Exception):
    """Shown to the user as one message, with exit status 2 and no traceback."""
