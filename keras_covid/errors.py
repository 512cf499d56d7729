"""The error that commands print as one line."""


class UserError(Exception):
    """A mistake that the user can mend. The message names the file or option, and the cause."""


class TrainingError(Exception):
    """Training cannot go on, though its input was sound."""


class ExportError(Exception):
    """An export does not behave like the model that it was made from."""


class RefusedError(Exception):
    """A pipeline's candidate may not be served."""
