"""The loop over epochs and batches."""

import logging
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from keras_covid.errors import TrainingError
from keras_covid.inference.calibration import Validation
from keras_covid.progress import progress_bar
from keras_covid.training.batches import Batches
from keras_covid.training.checkpoints import Checkpoints, Progress
from keras_covid.training.config import TrainingConfig
from keras_covid.training.devices import deterministic, is_chief
from keras_covid.training.history import write_history
from keras_covid.training.trainer import Trainer

log = logging.getLogger(__name__)

WARM_UP = 0.1  # of the run
FIRST_LOSS_SCALE = 2.0**15
LOSS_SCALE_PERIOD = 2000  # steps between tries at a larger scale


def learning_rate(config: TrainingConfig, done: float) -> float:
    """The rate when the share `done` of the run has passed."""
    if config.schedule == "constant":
        return config.learning_rate
    if done < WARM_UP:
        return config.learning_rate * done / WARM_UP
    return config.learning_rate * (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2


def validated(validation: Validation, logits: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """What the history says of validation, and its calibrated probabilities."""
    calibration = validation.calibration(logits)
    plain = validation.probabilities(logits, 1, calibration.get("lesion_weight"))
    scores = {f"val_{name}": value for name, value in validation.scores(plain).items()}
    return scores | calibration, validation.probabilities(logits, **calibration)


class Fit:
    """Trains from the run's last checkpoint, if it has one. Only the chief writes to the run."""

    def __init__(self, trainer: Trainer, batches: Batches, run: Path | None) -> None:
        self.trainer = trainer
        self.batches = batches
        self.run = run if is_chief(trainer.strategy) else None
        self.config = trainer.config.training
        self.epochs = self.config.epochs or 0
        self.total = self.epochs * batches.steps_per_epoch
        self.float16 = trainer.network.compute_dtype == "float16"
        self.progress = Progress()
        if run and Checkpoints(run).last.exists():
            self.progress = Checkpoints(run).restore(trainer.variables)
            log.info("Resuming after step %d of %d", self.progress.step, self.total)
        if not self.float16:
            self.progress.loss_scale = 1
        elif self.progress.loss_scale == 1:
            self.progress.loss_scale = FIRST_LOSS_SCALE
        self.saved_at = time.monotonic()

    def train(self) -> Iterator[dict[str, float]]:
        """Yields each epoch's row of the history."""
        progress = self.progress
        with progress_bar(total=self.total, initial=progress.step, unit="step") as bar:
            for epoch in range(len(progress.history) + 1, self.epochs + 1):
                bar.set_description(f"Epoch {epoch}/{self.epochs}", refresh=False)
                with deterministic():
                    self._train_epoch(epoch, bar)
                    self._close_epoch(epoch)
                yield progress.history[-1]

    def _train_epoch(self, epoch: int, bar: tqdm) -> None:
        progress, steps = self.progress, self.batches.steps_per_epoch
        first = progress.step - (epoch - 1) * steps
        passes = self.batches.training(epoch, first)
        for done in range(first + 1, steps + 1):
            started = time.monotonic()
            batch = [next(passes) for _ in range(self.config.accumulate)]
            waited = time.monotonic() - started
            rate = learning_rate(self.config, (progress.step + 0.5) / self.total)
            number = progress.step - progress.skipped + 1
            metrics = self.trainer.update(batch, rate, number, progress.loss_scale)
            self._check(metrics["loss"], metrics.pop("gradient_norm"), epoch)
            progress.step += 1
            metrics |= {
                "learning_rate": rate,
                "step_seconds": time.monotonic() - started,
                "input_seconds": waited,
            }
            for name, value in metrics.items():
                progress.sums[name] = progress.sums.get(name, 0) + value
            bar.set_postfix_str(f"loss {progress.sums['loss'] / done:.3f}", refresh=False)
            bar.update()
            if (
                done < steps
                and time.monotonic() - self.saved_at > 60 * self.config.checkpoint_minutes
            ):
                self._save(epoch)

    def _check(self, loss: float, gradient_norm: float, epoch: int) -> None:
        progress = self.progress
        if not math.isfinite(loss):
            raise self._diverged("loss", epoch)
        if math.isfinite(gradient_norm):
            if self.float16 and (progress.step + 1) % LOSS_SCALE_PERIOD == 0:
                progress.loss_scale *= 2
        elif progress.loss_scale > 1:
            progress.loss_scale /= 2
            progress.skipped += 1
        else:
            raise self._diverged("gradient", epoch)

    def _close_epoch(self, epoch: int) -> None:
        progress, validation = self.progress, self.batches.validation
        logits = np.concatenate(
            [self.trainer.logits(images) for images in self.batches.validating()]
        )
        logits = logits[: len(validation.slices)]
        if not np.isfinite(logits).all():
            raise self._diverged("validation loss", epoch)
        steps = self.batches.steps_per_epoch
        row = {
            "epoch": epoch,
            **{name: progress.sums[name] / steps for name in sorted(progress.sums)},
        }
        scores, calibrated = validated(validation, logits)
        row |= scores
        progress.history.append(row)
        progress.sums = {}
        best = max(
            progress.history, key=lambda row: (row["val_balanced_accuracy"], -row["val_loss"])
        )
        if self.config.keep == "last" or best is row:
            progress.kept_epoch = epoch
        if self.run:
            if progress.kept_epoch == epoch:
                Checkpoints(self.run).keep(epoch, self.trainer.network.variables, calibrated)
            write_history(self.run, progress.history)
        self._save(epoch)
        log.info(
            "Epoch %d/%d: loss %.3f, validation loss %.3f, balanced accuracy %.1f%%",
            *(epoch, self.epochs, row["loss"], row["val_loss"], 100 * row["val_balanced_accuracy"]),
        )

    def _save(self, epoch: int) -> None:
        if not all(np.isfinite(weight.numpy()).all() for weight in self.trainer.network.variables):
            raise self._diverged("network", epoch)
        if self.run:
            Checkpoints(self.run).save(self.progress, self.trainer.variables)
        self.saved_at = time.monotonic()

    def _diverged(self, what: str, epoch: int) -> TrainingError:
        saved = self.run and Checkpoints(self.run).last.exists()
        return TrainingError(
            f"the {what} is not finite at step {self.progress.step + 1} (epoch {epoch}). "
            f"{'The last good checkpoint is kept. ' if saved else ''}"
            "Start a new run with a lower --learning-rate, or with --precision float32"
        )
