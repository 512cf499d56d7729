"""Synthetic chest CT. Scores on it show that the plumbing works, and nothing else."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock
from PIL import Image
from scipy import ndimage

from keras_covid import storage
from keras_covid.data.dataset import COVIDX_CLASSES
from keras_covid.layers.window import lung_window

PATIENTS_PER_CLASS = 20
SLICES_PER_PATIENT = 6


class Phantom(NamedTuple):
    pixels: np.ndarray  # in Hounsfield units
    lesion: np.ndarray
    lung: np.ndarray


def phantom_scan(
    label: str, seed: int, slices: int = SLICES_PER_PATIENT, size: int = 128
) -> Phantom:
    """Slices from the middle of one made-up patient's chest.

    `covid` has hazy patches at the rim of both lungs, and `pneumonia` one dense patch.
    """
    rng = np.random.default_rng([seed, COVIDX_CLASSES.index(label)])
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    table = np.abs(y - 0.88 + 0.12 * x**2) < 0.012
    width, depth = rng.uniform(0.75, 0.92), rng.uniform(0.55, 0.68)
    x, y = (x - rng.uniform(-0.05, 0.05)) / width, (y - rng.uniform(-0.08, 0.02)) / depth

    def ellipse(cx: float, cy: float, rx: float, ry: float) -> np.ndarray:
        return ((x - cx) / rx) ** 2 + ((y - cy) / ry) ** 2 < 1

    def texture(grain: float) -> np.ndarray:
        field = ndimage.gaussian_filter(rng.normal(size=x.shape), grain * size)
        return field / field.std()

    radii = rng.uniform((0.28, 0.58, 0.28, 0.58), (0.37, 0.75, 0.37, 0.75)).reshape(2, 2)
    heart = ellipse(rng.uniform(0.02, 0.2), rng.uniform(-0.35, -0.15), *rng.uniform(0.2, 0.32, 2))
    pixels, masks = [], []
    for level in np.linspace(-1, 1, slices + 2)[1:-1]:
        sides = [(-0.45, radii[0] * (1 - 0.3 * level**2)), (0.45, radii[1] * (1 - 0.3 * level**2))]
        lungs = np.any([ellipse(cx, 0, *r) for cx, r in sides], axis=0) & ~heart
        lesions = np.zeros_like(lungs)
        if label == "covid":
            for cx, (rx, ry) in sides * 2:
                angle = rng.uniform(-0.6, 1.4)
                lesions |= ellipse(
                    cx + np.sign(cx) * rx * np.cos(angle), ry * np.sin(angle), 0.2, 0.26
                )
        elif label == "pneumonia":
            cx, (_, ry) = sides[seed % 2]
            lesions = ellipse(cx, rng.uniform(0, 0.4) * ry, *rng.uniform(0.16, 0.24, 2))
        lesions &= lungs
        image = np.where(ellipse(0, 0, 1, 1) | table, -90.0, -1000.0)
        image[ellipse(0, 0, 0.9, 0.88)] = 40
        image[ellipse(0, 0.62, 0.1, 0.14)] = 500
        image[lungs] = (-850 + 600 * (texture(0.008) > 2))[lungs]  # with vessels
        image[lesions] = ((-450 if label == "covid" else -80) + 70 * texture(0.01))[lesions]
        pixels.append(ndimage.gaussian_filter(image, size / 250) + rng.normal(0, 15, x.shape))
        masks.append((lesions, lungs))
    return Phantom(np.stack(pixels).clip(-1024, None).astype(np.int16), *np.stack(masks, axis=1))


def phantom_slices() -> np.ndarray:
    """One of each class."""
    return np.concatenate([phantom_scan(label, 0, 1, size=192)[0] for label in COVIDX_CLASSES])


def write_phantoms(folder: Path, patients: int, slices: int, size: int = 128) -> None:
    """Class folders of 8-bit slices, with a folder for each of `patients` in a class."""
    for label in COVIDX_CLASSES:
        for number in range(patients):
            patient = folder / label / f"synthetic-{label}-{number}"
            patient.mkdir(parents=True)
            for index, pixels in enumerate(phantom_scan(label, number, slices, size)[0]):
                grey = np.round(lung_window(pixels) * 255).astype(np.uint8)
                Image.fromarray(grey).save(patient / f"{index}.png")


def phantom_folder() -> Path:
    """The data set that `--data phantom` means, written on first use."""
    folder = storage.cache_root() / "synthetic-phantoms-1"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with storage.atomic(folder) as partial:
                write_phantoms(partial, PATIENTS_PER_CLASS, SLICES_PER_PATIENT)
    return folder
