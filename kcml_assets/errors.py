"""The errors that users are meant to see."""


class InputError(ValueError):
    """A fault in a user's files or settings. Its message names the file, the cause and the cure."""


class AbsentColumnError(InputError):
    """A table lacks a column that is asked for."""
