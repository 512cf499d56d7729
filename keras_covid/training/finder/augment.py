"""Random changes of body build, field of view, disease, noise and window, with the masks."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from keras_covid.lungs.finder import SIZE, crop_around
from keras_covid.training.finder.examples import UNKNOWN, Example
from keras_covid.training.finder.synthetic import X, Y, smooth_noise


def augmented(
    rng: Generator, example: Example, lungs: np.ndarray | None, real: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The image in 0..1, and its three masks in 0..1 or UNKNOWN.

    `lungs` is the mask to crop around, if there is one.
    """
    image, masks = _framed(rng, example, lungs)
    lung = masks[..., 0]
    if real and (lung >= 0).all() and lung.mean() > 0.08:
        if rng.random() < 0.15:
            image = _thinner(rng, image, lung > 0.5)
        if rng.random() < 0.12:
            image = _with_opacity(rng, image, masks)
    if rng.random() < 0.08:  # a round field of view
        beyond = np.hypot(X, Y) > rng.uniform(0.9, 1.15)
        image[beyond], masks[beyond] = rng.choice((0, 0.22)), (0, 0, UNKNOWN)
    return _displayed(rng, image), masks


def with_raised_diaphragm(rng: Generator, chest: Example, abdomen: Example) -> Example:
    """Lets the same patient's abdomen, gas and all, bulge into one lung. It is no consolidation."""
    rows, columns = np.indices(chest.image.shape)
    side = 1 if rng.random() < 0.75 else -1  # the left, where the stomach and the colon rise
    own = np.argwhere((chest.lung == 1) & (side * (columns - chest.midline) > 0))
    if len(own) < 100:
        return chest
    low, high = own.min(axis=0), own.max(axis=0)
    centre = low + (high - low) * (rng.uniform(0.3, 0.52), 0.5 - side * rng.uniform(-0.1, 0.15))
    radii = (high - low + 1) * rng.uniform((0.2, 0.25), (0.45, 0.55))
    distance = np.hypot((rows - centre[0]) / radii[0], (columns - centre[1]) / radii[1])
    inside = np.clip((1 - distance) * rng.uniform(5, 25) + 0.5, 0, 1)
    # Moved backwards, since gas lies at the front of the abdomen.
    shift = int(rng.uniform(0, 0.25) * (high - low)[0])
    organs, their_lung = (np.roll(each, shift, axis=0) for each in (abdomen.image, abdomen.lung))
    inside *= ndimage.minimum_filter(ndimage.binary_fill_holes(organs > 150), 5) & (their_lung < 1)
    image = np.round(chest.image + inside * (organs.astype(float) - chest.image)).astype(np.uint8)
    lung, lesion = (np.where(inside > 0.5, 0, each) for each in (chest.lung, chest.lesion))
    return Example(image, lung, lesion)


def _left(example: Example) -> np.ndarray:
    """Which lung is the left, by the body's midline. Unknown where the two touch."""
    columns = np.arange(example.image.shape[1])
    offset = np.broadcast_to(columns - example.midline, example.image.shape)
    components, count = ndimage.label(example.lung == 1)
    shares = np.r_[0.5, ndimage.mean(offset > 0, components, np.arange(1, count + 1))][components]
    by_place = np.where(np.abs(offset) < 0.06 * len(columns), UNKNOWN, offset > 0)
    return np.select([components == 0, shares > 0.85, shares < 0.15], [UNKNOWN, 1, 0], by_place)


def _framed(
    rng: Generator, example: Example, lungs: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Like either of the finder's passes, with the body tilted, stretched and warped."""
    if lungs is not None and lungs.any() and rng.random() < 0.7:
        edges = crop_around(lungs, rng.triangular(-0.04, 0.1, 0.3) + rng.normal(0, 0.03, 2))
        if rng.random() < 0.08:  # a field of view for the heart, which cuts the lungs off
            edges += np.tile(edges[2:] - edges[:2], 2) * rng.uniform(
                (0.1, -0.1, -0.25, -0.35), (0.3, 0.1, -0.05, 0)
            )
    else:
        cut = rng.triangular(-0.2, 0, 0.08) + rng.normal(0, 0.035, 2)
        edges = np.r_[cut, 1 - cut]
    shape = np.array(example.image.shape[::-1])
    centre = ((edges[:2] + edges[2:]) / 2 + rng.normal(0, 0.02, 2)) * shape - 0.5
    reach = (edges[2:] - edges[:2]) / 2 * shape
    mirror, angle, warp = rng.choice((-1, 1)), rng.normal(0, 0.11), rng.uniform(0, 0.05)
    x = mirror * reach[0] * (X + warp * smooth_noise(rng, 4))
    y = reach[1] * (Y + warp * smooth_noise(rng, 4))
    cos, sin = np.cos(angle), np.sin(angle)
    places = np.stack([centre[1] + sin * x + cos * y, centre[0] + cos * x - sin * y])

    def sampled(plane: np.ndarray, order: int, outside: float) -> np.ndarray:
        return ndimage.map_coordinates(plane, places, np.float32, order, "grid-constant", outside)

    image = example.image / np.float32(255)
    image = ndimage.gaussian_filter(image, np.maximum(0.4 * (2 * reach[::-1] / SIZE - 1), 0))
    outside = rng.choice((0, float(np.percentile(image[:, [0, -1]], 30))))
    left = _left(example)
    if mirror < 0:
        left = np.where(left == UNKNOWN, UNKNOWN, 1 - left)
    masks = [
        sampled(mask, 0, UNKNOWN) if (mask == UNKNOWN).any() else sampled(mask, 1, 0)
        for mask in (example.lung, example.lesion, left)
    ]
    return sampled(image, 1, outside), np.stack(masks, axis=-1)


def _thinner(rng: Generator, image: np.ndarray, lung: np.ndarray) -> np.ndarray:
    """Cuts the chest wall down to a few pixels."""
    chest = lung
    for axis in (1, 0):
        before = np.cumsum(chest, axis)
        chest = chest | (before > 0) & (before < before.max(axis, keepdims=True))
    distance = ndimage.distance_transform_edt(ndimage.gaussian_filter(chest * 1.0, 4) < 0.35)
    beyond = np.clip(distance - rng.uniform(2, 9) - smooth_noise(rng, 6).clip(-0.5, 2), 0, 1)
    return image + beyond * (np.percentile(image[lung], 3) * rng.uniform(0.7, 1) - image)


def _with_opacity(rng: Generator, image: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Paints ground glass or consolidation, which few labelled scans have much of."""
    field = smooth_noise(rng, rng.integers(3, 9)) + 0.25 * smooth_noise(rng, 24) + 0.6 * Y
    region = np.clip((field - rng.uniform(0, 1.4)) * rng.uniform(2, 6) + 0.5, 0, 1)
    texture = 0.07 * smooth_noise(rng, 20) + 0.06 * smooth_noise(rng, 70)
    bronchi = np.clip(smooth_noise(rng, 45) - 1.3, 0, 0.7)
    density = np.clip(rng.uniform(0.35, 0.9) + texture - bronchi, 0, 1)
    lung, lesion = masks[..., 0], masks[..., 1]
    masks[..., 1] = np.where(lung * region > 0.5, 1, lesion)
    tissue = np.percentile(image[lung < 0.5], 70)
    reach = ndimage.maximum_filter(lung, 3)  # or a dark line would mark the pleura
    return image + reach * region * density * np.maximum(tissue - image, 0)


def _displayed(rng: Generator, image: np.ndarray) -> np.ndarray:
    image = image.astype(np.float32)
    if rng.random() < 0.25:  # a small picture
        small = Image.fromarray(image).resize(tuple(rng.integers(64, 140, 2)))
        image = np.asarray(small.resize((SIZE, SIZE), Image.Resampling.BILINEAR))
    image = image + rng.uniform(-0.8, 1.5) * (image - ndimage.gaussian_filter(image, 1))
    if rng.random() < 0.6:
        image = image + rng.exponential(0.015) * smooth_noise(rng, rng.integers(80, SIZE + 1))
    strength = rng.choice((0.25, 1))  # Hounsfield units always come in one window
    black = strength * rng.uniform(-0.2, 0.25)
    white = 1 + strength * rng.uniform(-0.35, 0.3)
    gamma = np.exp(strength * rng.uniform(-0.4, 0.45))
    return np.clip((image.clip(0, 1) - black) / (white - black), 0, 1) ** gamma
