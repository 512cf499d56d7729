"""A scan's lung and lesion masks, and what is measured from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage

from keras_covid.imaging.geometry import Geometry

LUNG, LESION, LEFT = 1, 2, 4  # bits; the last two are set only within the lungs
INVOLVED = 0.005  # the least involvement that is reported as such
MARGIN = 0.02  # as a share of a slice's side


@dataclass(frozen=True)
class Lungs:
    """Each mask is a boolean array in the shape of the scan's pixels."""

    flags: np.ndarray
    geometry: Geometry | None

    @property
    def lung(self) -> np.ndarray:
        """Both lungs, with their lesions."""
        return self.flags > 0

    @property
    def lesion(self) -> np.ndarray:
        """Ground-glass opacity and consolidation."""
        return self.flags & LESION > 0

    @property
    def left(self) -> np.ndarray:
        """The patient's left lung, which is on the right of a picture."""
        return self.flags & LEFT > 0

    @property
    def right(self) -> np.ndarray:
        return self.flags & (LUNG | LEFT) == LUNG

    @property
    def areas(self) -> np.ndarray:
        """The pixels of lung in each slice."""
        return self._counts.sum(axis=(1, 2))

    @property
    def lesion_areas(self) -> np.ndarray:
        return self._counts[..., 1].sum(axis=1)

    @property
    def slices(self) -> np.ndarray:
        """The indices of the slices that show lung."""
        return np.flatnonzero(self.areas)

    def summary(self) -> dict[str, Any]:
        """A record's `lungs`."""
        millilitres = self.geometry.voxel_ml() if self.geometry else None
        weights = np.ones(len(self.flags)) if millilitres is None else millilitres
        right, left = np.tensordot(weights, self._counts, 1)

        def measured(clear: float, opaque: float) -> dict[str, Any]:
            return {
                "involvement": float(opaque / (clear + opaque)) if opaque else 0.0,
                "volume_ml": None if millilitres is None else round(float(clear + opaque), 1),
            }

        both = measured(*(left + right))
        involved = {"involved": both["involvement"] >= INVOLVED}
        return both | involved | {"left": measured(*left), "right": measured(*right)}

    @cached_property
    def _counts(self) -> np.ndarray:
        """Pixels by slice, side (right, left) and kind (clear, lesion)."""
        kinds = [LUNG | side | kind for side in (0, LEFT) for kind in (0, LESION)]
        counts = [[np.count_nonzero(plane == kind) for kind in kinds] for plane in self.flags]
        return np.reshape(counts, (-1, 2, 2))


def lungs_alone(image: np.ndarray, lung: np.ndarray) -> np.ndarray:
    """A slice that is black but for its lungs and a margin, since a name may be burnt into it."""
    return image * ndimage.maximum_filter(lung, 2 * round(MARGIN * max(image.shape)) + 1)
