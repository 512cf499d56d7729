"""NRRD and MetaImage volumes, through SimpleITK."""

import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nibabel
import numpy as np

from keras_covid.errors import UserError
from keras_covid.imaging.files import NRRD_MAGIC, File
from keras_covid.imaging.nifti import TO_DICOM, check_volume, volume_scan
from keras_covid.imaging.scan import NotAScanError, Scan, ScanSource

MAX_HEADER_BYTES = 2**20
# Stricter than ITK, which would open whatever path a header names.
NRRD_HEADER = re.compile(rb"(?:[^\r\n]+\r?\n)+?(?:\r?\n|\Z)")
NRRD_DATA = re.compile(rb"^[ \t]*data ?file:[ \t]*(.*?)\s*$", re.IGNORECASE | re.MULTILINE)
META_HEADER = re.compile(
    rb"(?:(?![ \t]*ElementDataFile)[ \t]*\w[^=\r\n]*=[ \t]*[^\s=:][^\r\n]*(?:\r?\n)+)*+"
    rb"[ \t]*ElementDataFile[ \t]*=[ \t]*([^\s=:][^\r\n]*)"
)


def itk_source(file: File) -> ScanSource:
    """With the file that holds its pixels, if that is another."""
    with file.open() as stream:
        header = stream.read(MAX_HEADER_BYTES)
    if (named := _data_file(header)).upper() == b"LOCAL":
        return ScanSource(file.name, (file,), decode_itk)
    name = named.decode(errors="surrogateescape").removeprefix("./")
    if re.search(r"[/\\%]|^LIST\b|^\.*$", name):
        raise UserError("its pixels must be in the file itself, or in one file beside it")
    if file.member:
        data = file._replace(member=posixpath.join(posixpath.dirname(file.member), name))
    else:
        data = File(str(Path(file.path).with_name(name)))
    return ScanSource(file.name, (file, data), decode_itk)


def _data_file(start: bytes) -> bytes:
    if not start.startswith(NRRD_MAGIC):
        if (found := META_HEADER.match(start)) and found[0].count(b"ElementDataFile") == 1:
            return found[1].strip()
    elif (found := NRRD_HEADER.match(start)) and found.end() < MAX_HEADER_BYTES:
        names = NRRD_DATA.findall(found[0]) or [b"LOCAL"]
        return b"/".join(names)  # several are refused, as a path is
    raise UserError("damaged or truncated: its header is not that of NRRD or MetaImage")


def decode_itk(source: ScanSource, hu_offset: float | None) -> Scan:
    import SimpleITK  # slow to import

    SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)
    with _on_disk(source.files) as path:
        reader = SimpleITK.ImageFileReader()
        reader.SetFileName(str(path))
        try:
            reader.ReadImageInformation()
            if reader.GetNumberOfComponents() > 1:
                raise NotAScanError("has several values in each voxel: not one CT scan")
            shape = check_volume(reader.GetSize())
            image = reader.Execute()
        except RuntimeError:  # its message is ITK's source code and our temporary path
            raise UserError("damaged or truncated: not a readable NRRD or MetaImage") from None
    stated = image.GetDimension()
    axes, to_patient = min(stated, 3), np.eye(4)
    steps = np.reshape(image.GetDirection(), (stated, stated)) * image.GetSpacing()
    to_patient[:axes, :axes], to_patient[:axes, 3] = steps[:axes, :axes], image.GetOrigin()[:axes]
    values = SimpleITK.GetArrayFromImage(image).T.reshape(shape)
    volume = nibabel.Nifti1Image(values, TO_DICOM @ to_patient, dtype=values.dtype)
    return volume_scan(source, values, volume, hu_offset)


@contextmanager
def _on_disk(files: tuple[File, ...]) -> Iterator[Path]:
    """ITK reads from no archive, goes by suffixes, and cannot take every name."""
    with tempfile.TemporaryDirectory() as folder:
        with files[0].open() as stream:
            header = Path(folder, "volume.nrrd" if stream.read(4) == NRRD_MAGIC else "volume.mha")
        paths = (header, *(Path(folder, Path(file.name).name) for file in files[1:]))
        for file, path in zip(files, paths, strict=True):
            with file.open() as stream:
                if file.member:
                    with path.open("xb") as copy:
                        shutil.copyfileobj(stream, copy)
                else:
                    path.symlink_to(Path(file.path).absolute())
        yield header
