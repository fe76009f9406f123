"""The errors that end a run, or one case."""


class UsageError(Exception):
    """Shown to the user as one message, with exit status 2 and no traceback."""


class OutOfTime(BaseException):
    """Ends a case between two of its runs. Like an interrupt, it must pass every `except Exception`."""
