"""What a run or an export says about its model. It names no patient and no path."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from keras_covid import storage
from keras_covid.errors import UserError
from keras_covid.settings import Settings

FORMAT_VERSION = 1
CARD = "card.json"  # written last, so a run is finished once it has one
MODEL = "model.keras"
EXPORT_EXTRAS = "assets.extra"


class ScanRule(Settings):
    """How slices' probabilities become a scan's; see `scan_rule.py`."""

    top_share: float = 0.1
    min_lung: float = 0.004


class ModelCard(Settings):
    format_version: int = FORMAT_VERSION
    network: dict[str, Any]
    recipe: str
    classes: tuple[str, ...]
    healthy_class: str | None
    labels: Literal["slices", "scans"]  # what was labelled, and so what is calibrated
    scan_rule: ScanRule
    temperature: float
    epoch: int
    validation: dict[str, float]
    patient_level: bool
    synthetic: bool
    versions: dict[str, str]

    @property
    def healthy(self) -> int | None:
        return None if self.healthy_class is None else self.classes.index(self.healthy_class)

    def save(self, folder: Path) -> None:
        storage.write_text(folder / CARD, self.model_dump_json(indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / CARD
        if not folder.is_dir():
            raise UserError(f"{folder}: no such folder")
        if not path.is_file():
            raise UserError(f"{folder}: not a finished run (it has no {CARD})")
        return cls.parse(read_versioned(path), str(path))


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
        newer = values["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path}: damaged") from None
    if newer:
        raise UserError(f"{path.parent}: written by a newer keras_covid; upgrade to open it")
    return values


def export_versions(base: Path) -> dict[int, Path]:
    """What TF Serving takes for the versions under `base`."""
    return {int(each.name): each for each in base.iterdir() if each.name.isdecimal()}


def find_model(path: Path) -> tuple[Path, ModelCard]:
    """The folder and card of a run, an export, or the newest export under a base path."""
    if path.is_dir() and not (path / CARD).exists() and (versions := export_versions(path)):
        path = versions[max(versions)]
    extras = path / EXPORT_EXTRAS
    return path, ModelCard.load(extras if extras.is_dir() else path)
