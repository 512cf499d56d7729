"""Made-up pictures for the lung finder: phantoms that are chests, and much that is not."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage

from keras_covid.data.dataset import COVIDX_CLASSES
from keras_covid.data.phantom import phantom_scan
from keras_covid.layers.window import lung_window
from keras_covid.lungs.finder import SIZE
from keras_covid.training.finder.examples import Example, Series

Y, X = np.mgrid[-1 : 1 : SIZE * 1j, -1 : 1 : SIZE * 1j]


def smooth_noise(rng: Generator, cells: int | np.integer) -> np.ndarray:
    """A SIZE x SIZE random field with about `cells` bumps a side, and a spread of about 1."""
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((SIZE, SIZE), Image.Resampling.BICUBIC))


def phantom(rng: Generator) -> Example:
    """One of ours, or a plainer one of ellipses, as people make to check volumes."""
    if rng.random() < 0.55:
        label, seed = str(rng.choice(COVIDX_CLASSES)), int(rng.integers(10**6, 10**9))
        made = phantom_scan(label, seed, 3, int(rng.choice((64, 96, 128, 192))))
        index = rng.integers(3)
        image, lesion, lung = (each[index] for each in made)
    else:
        width, depth = rng.uniform(0.7, 0.95), rng.uniform(0.5, 0.8)
        image = np.where(_ellipse(0, 0, width, depth), rng.uniform(-20, 60), -1000)
        if rng.random() < 0.6:
            image[_ellipse(0, 0.65 * depth, 0.08, 0.09)] = rng.uniform(300, 900)
        scale, offset = min(1, rng.uniform(0.1, 1.6)), rng.uniform(0.4, 0.5) * width
        radii = scale * rng.uniform((0.26, 0.5), (0.37, 0.75)) * (width, depth)
        lung = np.any([_ellipse(s * offset, 0, *radii * rng.uniform(0.9, 1.1)) for s in (-1, 1)], 0)
        image[lung] = rng.uniform(-900, -750)
        lesion = lung & (smooth_noise(rng, 7) > rng.uniform(0.8, 2.5))
        image[lesion] = rng.uniform(-500, -50)
    if rng.random() < 0.15:  # beyond the lungs
        image, lung, lesion = np.where(lung, 30, image), lung & False, lesion & False
    grey = np.round(255 * lung_window(image)).astype(np.uint8)
    return Example(grey, lung.astype(np.int8), lesion.astype(np.int8))


def not_a_chest(
    rng: Generator, real: Example, scans: Sequence[Series], pictures: Sequence[np.ndarray]
) -> np.ndarray:
    """An 8-bit picture that `predict` must refuse. Some kinds are made from a `real` slice."""
    grey = real.image / 255
    lung = (real.lung == 1) | (real.lung < 0) & (grey < 0.6)
    tissue = np.percentile(grey, 80)
    kinds = [
        (5 * bool(pictures), lambda: _photograph(rng, pictures)),
        (2, lambda: _shapes(rng)),
        (1.5, lambda: _clouds(rng)),
        (3, lambda: _head(rng)),
        (1.5, lambda: _quality_phantom(rng)),
        (3 * bool(scans), lambda: _reformat(rng, scans[int(rng.integers(len(scans)))])),
        (1.5, lambda: 1 - grey),
        (1.2, lambda: lung * rng.choice((1 / 255, 0.5, 1, 1))),  # a mask
        (0.5, lambda: lung * grey),
        (0.8, lambda: (grey - tissue) / 0.27 + 0.5),  # a soft-tissue window
    ]
    weights = np.array([weight for weight, _ in kinds], float)
    image = kinds[rng.choice(len(kinds), p=weights / weights.sum())][1]()
    return np.round(255 * np.clip(image, 0, 1)).astype(np.uint8)


def _ellipse(x: float, y: float, width: float, depth: float) -> np.ndarray:
    return ((X - x) / width) ** 2 + ((Y - y) / depth) ** 2 < 1


def _photograph(rng: Generator, pictures: Sequence[np.ndarray]) -> np.ndarray:
    picture = np.rot90(pictures[int(rng.integers(len(pictures)))], int(rng.integers(4)))
    rows, columns = np.ceil(np.multiply(picture.shape, rng.uniform(0.25, 1))).astype(int)
    top, left = rng.integers(np.subtract(picture.shape, (rows, columns)) + 1)
    part = picture[top : top + rows, left : left + columns] / 255
    part = (1 - part if rng.random() < 0.3 else part) * rng.uniform(0.8, 1.8)
    if rng.random() < 0.3:  # a bright thing on a dark ground
        part = np.asarray(Image.fromarray(part.astype(np.float32)).resize((SIZE, SIZE)))
        outline = np.hypot(X, Y) + 0.1 * smooth_noise(rng, 9) < rng.uniform(0.6, 0.95)
        part = np.where(outline, part + 0.2, part * 0.3)
    return part


def _shapes(rng: Generator) -> np.ndarray:
    picture = Image.new("L", (SIZE, SIZE), int(rng.integers(256)))
    draw = ImageDraw.Draw(picture)
    for _ in range(int(rng.choice((0, 3, 10, 40, 200)))):
        corner, grey = rng.uniform(-20, SIZE, 2), int(rng.integers(256))
        box = [*corner, *(corner + rng.exponential(30, 2) + 2)]
        (draw.ellipse, draw.ellipse, draw.rectangle, draw.line)[rng.integers(4)](box, grey)
    return np.asarray(picture) / 255


def _clouds(rng: Generator) -> np.ndarray:
    slope = rng.uniform(-0.5, 1.5)
    field = sum(smooth_noise(rng, cells) / cells**slope for cells in (4, 8, 16, 40, SIZE))
    return rng.uniform(0.3, 0.8) + rng.uniform(0.05, 0.6) * field / np.std(field)


def _head(rng: Generator) -> np.ndarray:
    width, depth = rng.uniform(0.5, 0.75), rng.uniform(0.75, 0.95)
    radius = np.hypot(X / width, Y / depth) + 0.025 * smooth_noise(rng, 6)
    image = np.select([radius < rng.uniform(0.8, 0.9), radius < 0.95, radius < 1], [30, 900, -30])
    image[(radius < 0.9) & (smooth_noise(rng, 14) > rng.uniform(0.5, 4))] = 700
    apart, ahead = rng.uniform(0.1, 0.45) * width, rng.uniform(0.4, 0.75) * depth
    sinuses = ((np.abs(X) - apart) ** 2 + (Y + ahead) ** 2) ** 0.5 < rng.uniform(-0.05, 0.22)
    nose = _ellipse(0, -ahead, 0.13, rng.uniform(0.01, 0.4)) & (smooth_noise(rng, 40) > 0)
    mastoids = np.hypot(np.abs(X) - 0.7 * width, Y - 0.15) < rng.uniform(-0.1, 0.18)
    image[(sinuses | nose | mastoids & (smooth_noise(rng, 60) > 0)) & (radius < 0.93)] = -1000
    image[radius >= 1] = -1000
    image[(np.abs(radius - 1.15) < 0.02) & (rng.uniform(-0.1, 1) < Y)] = 100  # the head rest
    return lung_window(ndimage.gaussian_filter(image.astype(float), 0.6))


def _quality_phantom(rng: Generator) -> np.ndarray:
    radius = rng.uniform(0.45, 0.95)
    image = np.where(_ellipse(0, 0, radius, radius), rng.uniform(-50, 150), -1000)
    count, ring, size = rng.integers(3, 10), rng.uniform(0.3, 0.7), rng.uniform(0.04, 0.16)
    for angle in rng.uniform(0, 7) + np.arange(count) * 2 * np.pi / count:
        centre = radius * ring * np.cos(angle), radius * ring * np.sin(angle)
        image[_ellipse(*centre, size * radius, size * radius)] = rng.choice((-1000, -200, 0, 900))
    return lung_window(ndimage.gaussian_filter(image, 0.6))


def _reformat(rng: Generator, scan: Series) -> np.ndarray:
    """A coronal or sagittal slice, or a radiograph."""
    volume = np.stack([each.image for each in scan.examples])[:: rng.choice((-1, 1))]
    axis = int(rng.choice((1, 1, 2)))
    if rng.random() < 0.35:
        depth = volume.mean(axis=axis)
        return ((depth - depth.min()) / (np.ptp(depth) + 1)) ** rng.uniform(1, 3)
    return volume.take(int(rng.uniform(0.3, 0.7) * volume.shape[axis]), axis) / 255
