"""A request's one file, on a disk but in no folder, so that even a kill leaves nothing."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from aiohttp import BodyPartReader, web
from grpc import StatusCode

from keras_covid.imaging.files import close_archives
from keras_covid.server.status import StatusError, invalid

MAX_BYTES = 2 * 2**30
LIMIT = f"{MAX_BYTES >> 30} GiB"
CHUNK_BYTES = 2**20
IDLE_SECONDS = 30
SUFFIXES = {b"PK": ".zip", b"\x1f\x8b": ".nii.gz", b"BM": ".bmp"}  # the reader goes by these


class Upload(NamedTuple):
    path: str
    name: str  # as the client knows it


@asynccontextmanager
async def received(request: web.Request) -> AsyncIterator[Upload]:
    """The body itself, or the file in a form."""
    if (request.content_length or 0) > MAX_BYTES:
        raise _too_large()
    with tempfile.TemporaryFile() as file, tempfile.TemporaryDirectory() as folder:
        try:
            name = await _copy(request, file)
        except TimeoutError:
            raise StatusError(StatusCode.DEADLINE_EXCEEDED, "the body did not arrive") from None
        except ConnectionError:
            raise StatusError(StatusCode.CANCELLED, "the client has gone") from None
        except (ValueError, AssertionError, KeyError):  # as aiohttp reports a malformed form
            raise invalid("the form is malformed") from None
        if not file.tell():
            raise invalid("no file came: send it as the body, or as the one file of a form")
        file.seek(0)
        link = Path(folder, "upload" + SUFFIXES.get(file.read(2), ""))
        link.symlink_to(f"/proc/self/fd/{file.fileno()}")
        try:
            yield Upload(str(link), name or link.name)
        finally:
            close_archives()


async def _copy(request: web.Request, file: IO[bytes]) -> str | None:
    if request.content_type != "multipart/form-data":
        await _drain(partial(request.content.read, CHUNK_BYTES), file)
        return None
    form, name = await request.multipart(), None
    while part := await asyncio.wait_for(form.next(), IDLE_SECONDS):
        if name is not None or not isinstance(part, BodyPartReader):
            raise invalid("send one file and no other field; several files go into a ZIP")
        name = part.filename or ""
        await _drain(partial(part.read_chunk, CHUNK_BYTES), file)
    return name


async def _drain(read: Callable[[], Awaitable[bytes]], file: IO[bytes]) -> None:
    while chunk := await asyncio.wait_for(read(), IDLE_SECONDS):
        if file.tell() + len(chunk) > MAX_BYTES:
            raise _too_large()
        await asyncio.to_thread(file.write, chunk)


def _too_large() -> StatusError:
    return StatusError(StatusCode.RESOURCE_EXHAUSTED, f"past the limit of {LIMIT} for an upload")
