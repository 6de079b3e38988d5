"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something that the user can mend. The message names the cause."""


class NoHistoriesError(InputError):
    """What was asked needs rows that the model does not hold."""
