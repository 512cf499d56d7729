"""A refusal, under the status code that TF Serving would give it."""

from grpc import StatusCode

MAX_TEXT = 1024


class StatusError(Exception):
    def __init__(self, code: StatusCode, text: str) -> None:
        super().__init__(text[:MAX_TEXT])
        self.code = code


def invalid(text: str) -> StatusError:
    return StatusError(StatusCode.INVALID_ARGUMENT, text)
