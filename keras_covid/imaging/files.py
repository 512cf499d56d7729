"""Files on disk and in ZIP archives, and their formats."""

import os
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Literal, NamedTuple

from keras_covid.errors import UserError

MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_BYTES = 8 * 2**30
MAX_MEMBER_BYTES = 2**30

Format = Literal["dicom", "nifti", "itk", "picture", "zip", "other"]
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
NIFTI_SUFFIXES = (".nii", ".nii.gz")
ITK_SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd")
NRRD_MAGIC = b"NRRD"


class File(NamedTuple):
    path: str
    member: str = ""  # within the ZIP archive at `path`

    @property
    def name(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path

    def open(self) -> IO[bytes]:
        if self.member:
            return _archive(self.path, os.stat(self.path).st_mtime_ns).open(self.member)
        return open(self.path, "rb")

    def format(self) -> Format:
        """The content decides. The suffix only tells a damaged scan from an unrelated file."""
        with self.open() as stream:
            head = stream.read(348)
        name = self.name.lower()
        if head[128:132] == b"DICM":
            return "dicom"
        if head.startswith((b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")):
            return "picture"
        if head[344:347] == b"n+1" or name.endswith(NIFTI_SUFFIXES):
            return "nifti"
        if head.startswith((NRRD_MAGIC, b"ObjectType")) or name.endswith(ITK_SUFFIXES):
            return "itk"
        if name.endswith((".raw", ".zraw")):  # their pixels, which could pass for the next
            return "other"
        # Without its preamble, a DICOM file starts with a tag of group 2 or 8.
        if head[:2] in (b"\x02\0", b"\x08\0") or name.endswith(".dcm"):
            return "dicom"
        if name.endswith(PICTURE_SUFFIXES):
            return "picture"
        return "zip" if name.endswith(".zip") else "other"


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts `slice9` before `slice10`."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def is_hidden(name: str) -> bool:
    """What file managers leave beside the user's own files."""
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def walk(path: str) -> Iterator[File]:
    """The files at or under `path`. Links are followed, but no folder is entered twice."""
    if not os.path.isdir(path):
        yield File(path)
        return
    seen = set()
    pending = [path]
    while pending:
        folder = pending.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: (natural_order(entry.name), entry.name))
        except OSError:
            yield File(folder)  # opening it fails too, and is reported like any unreadable file
            continue
        entries = [entry for entry in entries if not is_hidden(entry.name)]
        pending += [entry.path for entry in reversed(entries) if os.path.isdir(entry)]
        # A broken link is reported as missing. A pipe or a device would block its reader.
        yield from (File(e.path) for e in entries if os.path.isfile(e) or not os.path.exists(e))


def members(file: File) -> list[File]:
    """The files in a ZIP archive. They are read in place, never extracted."""
    if file.member:
        raise UserError("an archive inside an archive: unpack the outer one")
    entries = _archive(file.path, os.stat(file.path).st_mtime_ns).infolist()
    sizes = [entry.file_size for entry in entries]
    if len(entries) > MAX_ARCHIVE_FILES:
        raise UserError(f"the archive is past the limit of {MAX_ARCHIVE_FILES:,} files")
    if sum(sizes) > MAX_ARCHIVE_BYTES or max(sizes, default=0) > MAX_MEMBER_BYTES:
        raise UserError(
            f"unpacked, the archive is past the limit of {MAX_ARCHIVE_BYTES >> 30} GiB in all "
            f"or {MAX_MEMBER_BYTES >> 30} GiB a file"
        )
    if any(entry.flag_bits & 1 for entry in entries):
        raise UserError("the archive is encrypted: unpack it first")
    names = sorted((entry.filename for entry in entries if not entry.is_dir()), key=natural_order)
    return [
        File(file.path, name)
        for name in names
        if not any(is_hidden(part) for part in name.split("/") if part != ".")
    ]


def close_archives() -> None:
    """An open one keeps its content on the disk, even once it is deleted."""
    _archive.cache_clear()


@lru_cache(maxsize=16)
def _archive(path: str, modified: int) -> zipfile.ZipFile:
    """Kept open, since listing the archive again for each member would take quadratic time."""
    return zipfile.ZipFile(path)
