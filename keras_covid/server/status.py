"""A refusal, under the status code that TF Serving would give it."""

from grpc import StatusCode

MAX_TEXT = 1024
HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}


class StatusError(Exception):
    def __init__(self, code: StatusCode, text: str) -> None:
        super().__init__(text[:MAX_TEXT])
        self.code = code


def invalid(text: str) -> StatusError:
    return StatusError(StatusCode.INVALID_ARGUMENT, text)
