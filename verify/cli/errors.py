"""Exit statuses, and the error for a call that cannot be carried out."""

AS_EXPECTED, NOT_AS_EXPECTED, UNREADABLE, INTERRUPTED = 0, 1, 2, 130


class CallError(Exception):
    """The message is one line for the user."""
