"""Where training stands, stored so that a kill at any moment leaves a whole checkpoint."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from keras_covid import storage
from keras_covid.errors import UserError


@dataclass
class Progress:
    step: int = 0  # batches done, over all epochs
    skipped: int = 0  # of these, the ones whose float16 gradients overflowed
    loss_scale: float = 1
    sums: dict[str, float] = field(default_factory=dict)  # of this epoch's metrics so far
    history: list[dict[str, float]] = field(default_factory=list)  # a row for each finished epoch
    kept_epoch: int = 0


class Checkpoints:
    """`last.npz` holds the whole state, and names the `epoch-N.npz` with the kept weights."""

    def __init__(self, run: Path) -> None:
        self.folder = run / "checkpoints"
        self.last = self.folder / "last.npz"

    def keep(self, epoch: int, weights: Sequence[Any], val_probabilities: np.ndarray) -> None:
        self._write(self._kept(epoch), weights, {"val_probabilities": val_probabilities.tolist()})

    def save(self, progress: Progress, variables: Sequence[Any]) -> None:
        self._write(self.last, variables, asdict(progress))
        for path in self.folder.iterdir():  # only now is the older epoch no longer needed
            if path not in (self.last, self._kept(progress.kept_epoch)):
                storage.remove(path)

    def restore(self, variables: Sequence[Any]) -> Progress:
        return Progress(**self._read(self.last, variables))

    def restore_kept(self, epoch: int, weights: Sequence[Any]) -> np.ndarray:
        """Returns the probabilities that were kept with them."""
        return np.array(self._read(self._kept(epoch), weights)["val_probabilities"])

    def _kept(self, epoch: int) -> Path:
        return self.folder / f"epoch-{epoch}.npz"

    def _write(self, path: Path, variables: Sequence[Any], notes: dict[str, Any]) -> None:
        self.folder.mkdir(exist_ok=True)
        with storage.atomic(path) as partial:
            arrays = (variable.numpy() for variable in variables)
            np.savez(partial, *arrays, notes=json.dumps(notes), allow_pickle=False)

    def _read(self, path: Path, variables: Sequence[Any]) -> dict[str, Any]:
        try:
            with np.load(path) as stored:
                for index, variable in enumerate(variables):
                    variable.assign(stored[f"arr_{index}"])
                return json.loads(stored["notes"].item())
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
            raise UserError(f"{path}: damaged; train again with another --out") from error
