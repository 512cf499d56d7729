"""A heat map over the slice that it explains, in that slice's own geometry."""

import numpy as np
from matplotlib import colormaps
from PIL import Image

COLOURS = colormaps["plasma"]
OPACITY = 0.6


def box_in_pixels(box: np.ndarray, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """(left, top, right, bottom), from (top, left, bottom, right) as shares of the slice."""
    top, left, bottom, right = np.round(box * np.tile(shape, 2)).astype(int).tolist()
    return left, top, max(right, left + 1), max(bottom, top + 1)


def placed(heat: np.ndarray, box: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A map over the body's crop, put back where the crop was taken."""
    left, top, right, bottom = box_in_pixels(box, shape)
    whole = Image.new("F", (shape[1], shape[0]))
    part = Image.fromarray(heat.astype(np.float32))
    whole.paste(part.resize((right - left, bottom - top), Image.Resampling.BILINEAR), (left, top))
    return np.asarray(whole)


def heat_layer(heat: np.ndarray) -> Image.Image:
    """In RGBA, from heat in 0..1. Weak heat is transparent, to leave the anatomy visible."""
    colours = COLOURS(heat)
    colours[..., 3] = OPACITY * np.clip(2.5 * (heat - 0.15), 0, 1)
    return Image.fromarray(np.round(colours * 255).astype(np.uint8))


def overlay(image: np.ndarray, heat: np.ndarray, box: np.ndarray) -> Image.Image:
    """`image` is in 0..1."""
    grey = Image.fromarray(np.round(image * 255).astype(np.uint8)).convert("RGBA")
    return Image.alpha_composite(grey, heat_layer(placed(heat, box, image.shape))).convert("RGB")
