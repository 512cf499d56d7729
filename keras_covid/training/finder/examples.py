"""The slices that the lung finder learns from, with whatever is known of their masks."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import healthy_class
from keras_covid.data.layouts import open_dataset
from keras_covid.errors import UserError
from keras_covid.imaging.files import natural_order
from keras_covid.imaging.reader import find_scans
from keras_covid.imaging.scan import NotAScanError, Scan, ScanSource
from keras_covid.layers.window import windowed
from keras_covid.lungs.finder import LungFinder, NoLungError
from keras_covid.lungs.masks import Lungs

UNKNOWN = -1
STORED_SIDE = 256
MAX_SLICES = 50_000  # they are held in memory, at 256 kB each


@dataclass
class Example:
    """Masks are int8: 1, 0 or UNKNOWN."""

    image: np.ndarray  # 8-bit, windowed
    lung: np.ndarray
    lesion: np.ndarray
    ill: bool = False  # it has a lesion somewhere

    def __post_init__(self) -> None:
        self.given_lung = bool((self.lung != UNKNOWN).all())
        self.lung[self.lesion == 1] = 1

    @property
    def midline(self) -> float:
        """The column at the body's centre."""
        body = (self.image > 150).sum(axis=0) + 1e-6
        return float(np.average(np.arange(len(body)), weights=body))


@dataclass
class Series:
    name: str
    examples: list[Example]
    is_scan: bool  # or else a folder of unrelated slices

    def __post_init__(self) -> None:
        self.is_scan &= len({each.image.shape for each in self.examples}) == 1

    def from_the_abdomen(self) -> list[Example]:
        """The slices from the feet up, whichever way they run: the lungs' base is at the back."""
        rows = [np.nonzero(each.lung == 1)[0] for each in self.examples]
        depths = [each.mean() for each in rows if len(each)]
        ends = max(1, len(depths) // 6)
        return self.examples[:: -1 if sum(depths[-ends:]) > sum(depths[:ends]) else 1]

    def parts(self) -> list[tuple[Scan, list[Example]]]:
        """As the finder takes them: a scan whole, and unrelated slices one by one."""
        groups = [self.examples] if self.is_scan else [[each] for each in self.examples]
        stacks = [np.stack([each.image for each in group]) for group in groups]
        scans = [Scan(self.name, each, False, ("",) * len(each)) for each in stacks]
        return list(zip(scans, groups, strict=True))


def read_masks(root: Path, unrelated: Collection[str] = ()) -> list[Series]:
    """`images/`, `lung/` and `lesion/` hold files of one name. A missing mask is not known."""
    grouped, count = defaultdict(list), 0
    for source in sorted(_sources(root / "images"), key=lambda each: natural_order(each.name)):
        name, scan = os.path.relpath(source.name, root / "images"), _read(source)
        lungs, lesions = (_mask(root / kind / name, scan) for kind in ("lung", "lesion"))
        for plane, lung, lesion in zip(scan.pixels, lungs, lesions, strict=True):
            example = Example(_grey(plane, scan.hounsfield), lung, lesion)
            grouped[name if len(scan.pixels) > 1 else os.path.dirname(name)].append(example)
        if (count := count + len(scan.pixels)) > MAX_SLICES:
            raise UserError(f"{root}: past the limit of {MAX_SLICES:,} slices")
    return [Series(name, each, not is_within(name, unrelated)) for name, each in grouped.items()]


def read_labelled(path: str) -> list[Series]:
    """A data set's training slices, by patient. Healthy ones have no lesion; the others have."""
    dataset, grouped = open_dataset(DataConfig(path=path)), defaultdict(list)
    healthy = healthy_class(dataset.classes, None)
    items = [item for item in dataset.items if item.split in (None, "train")]
    if len(items) > MAX_SLICES:
        raise UserError(f"{path}: past the limit of {MAX_SLICES:,} slices")
    for item in sorted(items, key=lambda item: natural_order(item.source.name)):
        scan = _read(item.source, dataset.hu_offset)
        if len(scan.pixels) > 1 or healthy is None:
            raise UserError(f"{path}: --slices needs labelled single slices and a healthy class")
        image, ill = _grey(item.inside_box(scan).pixels[0], scan.hounsfield), item.label != healthy
        lung, lesion = (np.full(image.shape, v, np.int8) for v in (UNKNOWN, UNKNOWN if ill else 0))
        grouped[item.patient].append(Example(image, lung, lesion, ill))
    return [Series("", examples, bool(patient)) for patient, examples in grouped.items()]


def read_pictures(folder: Path) -> list[np.ndarray]:
    scans = map(_read, _sources(folder))
    return [_grey(scan.pixels[0], scan.hounsfield, 2 * STORED_SIDE) for scan in scans]


def label_missing_lungs(series: Sequence[Series], finder: LungFinder) -> None:
    """Self-training: the finder's masks, cleaned in 3-D, stand in for those that were not given."""
    for scan, examples in (part for each in series for part in each.parts()):
        if all(each.given_lung for each in examples):
            continue
        try:
            lungs = finder.find(scan)
        except NoLungError:
            lungs = Lungs(np.zeros(scan.pixels.shape, np.uint8), None)
        except NotAScanError:
            continue
        # Or what it misses would be taught as no lung, such as thin recesses.
        found, side = lungs.lung, max(scan.pixels.shape[1:])
        beside = ndimage.maximum_filter(found, (7, side // 12, side // 12)) & ~found
        for example, mask, lesion, near in zip(examples, found, lungs.lesion, beside, strict=True):
            if example.given_lung or (example.ill and not mask.any()):
                continue
            dark = example.image < 0.75 * np.percentile(example.image, 85)
            if example.ill:
                example.lung = _air_and_lesions(mask, lesion, dark)
            else:
                example.lung = mask.astype(np.int8)
                example.lung[near & ndimage.binary_dilation(dark)] = UNKNOWN
            example.lung[_airways(example, dark)] = 0
            example.lung[example.lesion == 1] = 1


def is_within(name: str, folders: Collection[str]) -> bool:
    return any(Path(name).is_relative_to(folder) for folder in folders)


def _air_and_lesions(lung: np.ndarray, lesion: np.ndarray, dark: np.ndarray) -> np.ndarray:
    """An ill slice's lung label. Bare tissue is no lung, or each round would widen the mask."""
    cell = max(1, round(max(lung.shape) / 64))
    patches, count = ndimage.label(dark)
    within = np.r_[False, ndimage.mean(lung, patches, np.arange(1, count + 1)) > 0.5][patches]
    air = ndimage.binary_fill_holes(ndimage.binary_closing(lung & within, iterations=cell))
    sure = air | lesion & ndimage.binary_dilation(air, iterations=2 * cell)
    return np.select([sure, ndimage.binary_dilation(lesion)], [1, UNKNOWN], 0).astype(np.int8)


def _airways(example: Example, dark: np.ndarray) -> np.ndarray:
    """Small, compact patches of air on the midline, which the finder tends to take for lung."""
    components, _ = ndimage.label(dark)
    airways, midline = np.zeros_like(dark), example.midline
    for number, (rows, columns) in enumerate(ndimage.find_objects(components), start=1):
        own = components[rows, columns] == number
        central = abs((columns.start + columns.stop) / 2 - midline) < 0.06 * dark.shape[1]
        if central and own.size < 0.012 * dark.size and own.mean() > 0.55:
            airways[rows, columns] |= own
    return ndimage.binary_dilation(airways)


def _sources(path: Path) -> list[ScanSource]:
    found = find_scans(str(path))
    if found.left_out:
        raise UserError(str(found.left_out[0]))
    return found.sources


def _read(source: ScanSource, hu_offset: float | None = None) -> Scan:
    try:
        return source.read(hu_offset)
    except UserError as error:
        raise UserError(f"{source.name}: {error}") from None


def _mask(path: Path, scan: Scan) -> list[np.ndarray]:
    if not path.exists():
        return [np.full_like(_shrunk(plane), UNKNOWN, np.int8) for plane in scan.pixels]
    mask = _read(_sources(path)[0], hu_offset=0).pixels > 0
    if mask.shape != scan.pixels.shape:
        raise UserError(f"{path}: has the shape {mask.shape}, and its image {scan.pixels.shape}")
    return [(_shrunk(plane) > 0.5).astype(np.int8) for plane in mask]


def _grey(plane: np.ndarray, hounsfield: bool, side: int = STORED_SIDE) -> np.ndarray:
    return np.round(255 * _shrunk(windowed(plane, hounsfield), side)).astype(np.uint8)


def _shrunk(plane: np.ndarray, side: int = STORED_SIDE) -> np.ndarray:
    image = Image.fromarray(plane.astype(np.float32))
    image.thumbnail((side, side), Image.Resampling.BILINEAR, reducing_gap=None)
    return np.asarray(image)
