"""PNG, JPEG, TIFF and BMP. They state no orientation, so they are taken as they are shown."""

import warnings

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from keras_covid.errors import UserError
from keras_covid.imaging.files import File
from keras_covid.imaging.scan import Scan, ScanSource, check_size
from keras_covid.imaging.units import with_units

FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our limit is lower


def decode_pictures(source: ScanSource, hu_offset: float | None) -> Scan:
    """One picture, a multi-page TIFF, or several files as the slices of one scan."""
    slices, names, colour = [], [], False
    for file in source.files:
        for page, coloured in _pages(file, len(source.files)):
            slices.append(page)
            names.append(file.name)
            colour |= coloured
    if len({(page.shape, page.dtype) for page in slices}) > 1:
        raise UserError("its slices differ in size or bit depth, so they are not one scan")
    pixels, hounsfield = with_units(np.stack(slices), hu_offset)
    return Scan(source.name, pixels, hounsfield, tuple(names), colour)


def _pages(file: File, num_files: int) -> list[tuple[np.ndarray, bool]]:
    with file.open() as stream:
        try:
            image = Image.open(stream, formats=FORMATS)
        except UnidentifiedImageError:
            raise UserError(f"not a readable {', '.join(FORMATS)} image") from None
        except Image.DecompressionBombError:
            raise UserError("far past the limit of 4096x4096 pixels") from None
        if image.mode in ("RGB", "RGBA", "LA") and ";16" in str(image.tile):
            raise UserError(
                "has 16 bits in several channels: save it as 16-bit grey"
            )  # Pillow keeps 8
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        pages = []
        for _, page in zip(range(count), ImageSequence.Iterator(image), strict=False):
            check_size(count * num_files, page.height, page.width)
            pages.append(_grey(ImageOps.exif_transpose(page)))
        return pages


def _grey(image: Image.Image) -> tuple[np.ndarray, bool]:
    """The grey values, and whether the picture has more colour than a few annotations explain."""
    if image.mode in ("L", "F") or image.mode.startswith("I"):
        return np.asarray(image), False
    rgba = image.convert("RGBA")
    sample = np.asarray(rgba)[::4, ::4, :3]
    return np.asarray(rgba.convert("L")), bool(np.mean(np.ptp(sample, axis=-1) > 24) > 0.1)
