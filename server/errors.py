"""The error that the command line prints with no traceback."""


class UserError(Exception):
    """A user's mistake. Its message names the file, the cause and the remedy."""
