"""Where a scan's pixels lie in the patient."""

from dataclasses import dataclass

import numpy as np

# Slices are missing where two lie this much further apart than usual, and over MIN_GAP mm.
GAP_RATIO, MIN_GAP = 1.5, 5
SAME_PLACE = 0.15  # mm


@dataclass(frozen=True)
class Geometry:
    """In mm along DICOM's patient axes: to the left, to the back and to the head."""

    origins: np.ndarray  # (slices, 3): the centre of each slice's first pixel
    down: np.ndarray  # from one row to the next
    across: np.ndarray  # from one column to the next
    to_scale: bool = True  # if not, the size of a pixel is unknown, and 1 mm stands in for it

    @property
    def footward(self) -> np.ndarray:
        """The slices' unit normal."""
        normal = np.cross(self.down, self.across)
        return normal / np.linalg.norm(normal)

    @property
    def distances(self) -> np.ndarray:
        """From each slice to the next."""
        return np.abs(np.diff(self.origins @ self.footward))

    @property
    def slice_distance(self) -> float | None:
        """The usual one. None if all slices are in one place, as a lone one is."""
        apart = self.distances[self.distances > SAME_PLACE]
        return float(np.quantile(apart, 0.5, method="lower")) if len(apart) else None

    @property
    def gaps(self) -> np.ndarray:
        """Whether slices are missing after each but the last."""
        return self.distances > max(GAP_RATIO * (self.slice_distance or 0), MIN_GAP) + 0.01

    def voxel_ml(self) -> np.ndarray | None:
        """The volume that a pixel of each slice stands for. What lies in a gap is not counted."""
        if (usual := self.slice_distance) is None or not self.to_scale:
            return None
        steps = np.where(self.gaps, usual, self.distances)
        depths = np.convolve([usual, *steps, usual], (0.5, 0.5), "valid")
        return depths * np.linalg.norm(np.cross(self.down, self.across)) / 1000
