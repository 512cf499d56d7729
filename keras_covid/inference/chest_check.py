"""Refuses what is not axial chest CT, since a classifier would answer for anything.

The limits are rules of thumb, set outside the range of real slices with and without contrast.
"""

import numpy as np

from keras_covid.imaging.scan import NotAScanError, Scan
from keras_covid.inference.model import Model
from keras_covid.layers.window import windowed

MIN_SIDE = 32
MIN_CONTRAST = 0.25  # between air and tissue, of the whole grey range
PLAINLY_CHEST = 0.12  # no head has sinuses that fill this much of it
HEAD_PARTS = ("HEAD", "BRAIN", "SKULL", "SINUS", "ORBIT", "FACE")


def require_chest_ct(scan: Scan, lung_shares: np.ndarray, model: Model) -> None:
    """A scan is judged by its slice with the most lung."""
    pixels = scan.pixels[lung_shares.argmax()]
    image = windowed(pixels, scan.hounsfield)
    if scan.colour:
        raise NotAScanError("a colour picture, not CT")
    if min(image.shape) < MIN_SIDE:
        raise NotAScanError(f"smaller than {MIN_SIDE} pixels a side")
    if np.ptp(np.percentile(image, (0.5, 99.5))) < MIN_CONTRAST:
        raise NotAScanError("blank, or with too little contrast for a lung window")
    box, densities, body, core = model.anatomy(image)
    if not _looks_like_a_body(densities, body, core > 0):
        raise NotAScanError("does not look like axial CT in a lung window")
    depth, width = (box[2:] - box[:2]) * image.shape
    if lung_shares.max() < PLAINLY_CHEST and _looks_like_a_head(scan, pixels, depth / width):
        raise NotAScanError("shows a head, not a chest")
    if lung_shares.max() < model.card.scan_rule.min_lung:
        raise NotAScanError("shows no lung")


def _looks_like_a_body(densities: np.ndarray, body: np.ndarray, core: np.ndarray) -> bool:
    """Soft tissue is one grey, little lies between it and air, and it has a spine and two walls."""
    if body.mean() < 0.3 or not core.any():
        return False
    tissue = densities[core]
    return bool(
        np.mean(np.abs(tissue - np.median(tissue)) < 0.2) > 0.78
        and tissue.std() < 0.17
        and np.mean((densities > 0.3) & (densities < 0.8)) < 0.4
        and body[36:58, 28:36].mean() > 0.45  # the spine
        and body[-14:, 16:48].max(axis=0).mean() > 0.6  # the back
        and body[:20, 16:48].max(axis=0).mean() > 0.35  # the front
    )


def _looks_like_a_head(scan: Scan, pixels: np.ndarray, depth_to_width: float) -> bool:
    """A head is deeper than it is wide, and much of it is bone, denser than contrast agent."""
    bony = scan.hounsfield and np.sum(pixels > 700) > 0.06 * np.sum(pixels > -300)
    return bool(bony or depth_to_width > 1.15 or scan.body_part.startswith(HEAD_PARTS))
