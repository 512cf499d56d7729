"""What a run or an export says about its model. It names no patient and no path."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from keras_covid import storage
from keras_covid.errors import UserError
from keras_covid.models.config import NetworkConfig, network_config
from keras_covid.settings import Settings

FORMAT_VERSION = 2
CARD = "card.json"  # written last, so a run is finished once it has one
EXPORT_EXTRAS = "assets.extra"
# A card of format 1 must keep its digest, which a student's run holds.
SinceFormat2 = Field(exclude_if=lambda value: value is None)


class ScanRule(Settings):
    """How slices' probabilities become a scan's; see `inference/pooling.py`."""

    top_share: float = 0.1
    min_lung: float = 0.004  # not read; a student's run holds a digest of its teacher's whole card


class Thresholds(Settings):
    """Set on validation patients; see `thresholds.py`."""

    min_confidence: float  # a top probability below this is `uncertain`
    sensitivity: float
    by_class: dict[str, float]  # the probability that flags each disease with that sensitivity


class Opacities(Settings):
    """How far the lung finder's lesions count; see `inference/calibration.py`."""

    classes: tuple[str, ...]  # those that show as opacities
    involved: float  # the involvement at which a scan is as likely to have one as not
    weight: float  # of the answer by lesions, against that by the most suspicious slices


class Familiarity(Settings):
    """A mixture of Gaussians over how scans look; see `inference/familiarity.py`."""

    means: list[list[float]]
    whitening: list[list[list[float]]]
    log_heights: list[float]
    threshold: float


class ModelCard(Settings):
    format_version: int = FORMAT_VERSION
    intended_use: str = "Research on axial chest CT. Not a medical device, and not for diagnosis."
    network: dict[str, Any]
    recipe: str
    training: dict[str, Any]  # the seed, and the options of training and augmentation
    data: dict[str, Any]  # the layout, counts by split and class, and shortcuts to the label
    classes: tuple[str, ...]
    healthy_class: str | None
    labels: Literal["slices", "scans"]  # what was labelled, and so what is calibrated
    scan_rule: ScanRule
    temperature: float
    thresholds: Thresholds
    epoch: int
    validation: dict[str, float]
    patient_level: bool
    synthetic: bool
    versions: dict[str, str]
    opacities: Annotated[Opacities | None, SinceFormat2] = None
    familiarity: Annotated[Familiarity | None, SinceFormat2] = None
    members: Annotated[tuple[float, ...] | None, SinceFormat2] = None  # an ensemble's temperatures

    @property
    def healthy(self) -> int | None:
        return None if self.healthy_class is None else self.classes.index(self.healthy_class)

    @property
    def config(self) -> NetworkConfig:
        return network_config(**self.network | {"weights": "none"})

    @property
    def digest(self) -> str:
        """Changes with the weights, which the validation scores reflect."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def save(self, folder: Path) -> None:
        storage.write_text(folder / CARD, self.model_dump_json(indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / CARD
        if not folder.is_dir():
            raise UserError(f"{folder}: no such folder")
        if (folder / EXPORT_EXTRAS).is_dir():
            raise UserError(f"{folder}: is an export; this needs the run that it was made from")
        if not path.is_file():
            raise UserError(f"{folder}: not a finished run (it has no {CARD})")
        return cls.parse(read_versioned(path), str(path))


def read_versioned(path: Path) -> dict[str, Any]:
    return parse_versioned(path.read_bytes(), str(path))


def parse_versioned(content: bytes, where: str) -> dict[str, Any]:
    try:
        values = json.loads(content)
        newer = values["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{where}: damaged") from None
    if newer:
        raise UserError(f"{where}: written by a newer keras_covid; upgrade to open it")
    return values
