"""The files of a run and of an export, and how one is found from the other."""

import csv
import logging
import os
import re
from pathlib import Path
from typing import Any

from keras_covid import storage
from keras_covid.data.config import DataConfig
from keras_covid.runs.card import CARD, EXPORT_EXTRAS, ModelCard, read_versioned

log = logging.getLogger(__name__)

MODEL = "model.keras"
RUN_STATE = "run.json"
HISTORY = "history.csv"


def read_state(run: Path) -> dict[str, Any]:
    """A run's config and the digest of its data, in today's format."""
    state = read_versioned(run / RUN_STATE)
    if state["format_version"] == 1:  # its split rests on how its data was screened and grouped
        state["data"] |= {"keep_refused": True, "format_1_rules": True}
        state["model"] |= {"lungs": False}
    return state


def trained_on(run: Path) -> DataConfig:
    return DataConfig.parse(read_state(run)["data"], str(run / RUN_STATE))


def fold_runs(folder: Path) -> list[Path]:
    """The members' runs in a cross-validation's folder, in order."""
    found = (each for each in folder.glob("fold-*") if re.fullmatch("fold-[0-9]+", each.name))
    return sorted(found, key=lambda each: int(each.name.removeprefix("fold-")))


def read_history(run: Path) -> dict[str, list[float]]:
    """Each metric, by epoch."""
    columns = zip(*csv.reader((run / HISTORY).read_text().splitlines()), strict=True)
    return {name: [float(each.lstrip("'")) for each in values] for name, *values in columns}


def export_versions(base: Path, prefix: str = "") -> dict[int, Path]:
    """What TF Serving takes for the versions under `base`, or those hidden by a prefix."""
    found = ((re.fullmatch(prefix + "([0-9]+)", each.name), each) for each in base.iterdir())
    return {int(number[1]): folder for number, folder in found if number}


def find_model(path: Path) -> tuple[Path, ModelCard]:
    """The folder and card of a run, an export, or the newest export under a base path."""
    if path.is_dir() and not (path / CARD).exists() and (versions := export_versions(path)):
        path = versions[max(versions)]
    extras = path / EXPORT_EXTRAS
    return path, ModelCard.load(extras if extras.is_dir() else path)


def remember_run(run: Path) -> None:
    """An export must not hold its run's path or patients, so the private cache notes the path."""
    try:
        with storage.atomic(_pointer(ModelCard.load(run))) as partial:
            partial.write_bytes(os.fsencode(run.resolve()))
    except OSError as error:  # an export needs no cache
        log.warning("Could not note where the run is: %s", error.strerror)


def find_run(card: ModelCard) -> Path | None:
    """The run with this card, if it was remembered and is still there."""
    if not (pointer := _pointer(card)).exists():
        return None
    run = Path(os.fsdecode(pointer.read_bytes()))
    return run if (run / CARD).is_file() and ModelCard.load(run) == card else None


def _pointer(card: ModelCard) -> Path:
    return storage.cache_root() / f"run-{card.digest[:24]}"
