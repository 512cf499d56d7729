"""Our networks and our training, for KerasTuner's own tuners."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import keras_tuner
import tensorflow as tf

from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import SplitCorpus
from keras_covid.errors import TrainingError, UserError
from keras_covid.models.foreign import as_option
from keras_covid.studies.space import Range, search_space
from keras_covid.training import job
from keras_covid.training.config import RunConfig, laid_over, read_config_file

# The loss holds lambda as a factor, so it cannot judge lambda.
OBJECTIVE = "val_balanced_accuracy"


class CTHyperModel(keras_tuner.HyperModel):
    """It brings its own data, so `tuner.search(epochs=N)` is enough.

    `config` is a config file or its content. `space` maps options to a value to fix, a list to
    choose from, or a dictionary with `min`, `max` and `log`.
    """

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        model: str | None = None,
        image_size: int | None = None,
        weights: str | os.PathLike[str] | None = "",
        *,
        cnn: str | keras.Model | None = None,
        config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        space: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        values = read_config_file(Path(config)) if isinstance(config, str | os.PathLike) else config
        given = {
            "path": data and os.fspath(data),
            "name": model,
            "image_size": image_size,
            "cnn": None if cnn is None else as_option(cnn),
            "weights": "none" if weights is None else os.fspath(weights),  # "": the recipe's
        }
        self.choices = laid_over(values or {}, {k: v for k, v in given.items() if v})
        self.space = search_space(self.choices, space or {})
        self._base = RunConfig.resolve(self.choices)
        self._dataset = open_dataset(self._base.data)
        self._strategy = tf.distribute.get_strategy()

    @cached_property
    def data(self) -> SplitCorpus:
        return job.prepared(self._dataset, self._base)

    def options(self, hp: keras_tuner.HyperParameters) -> dict[str, Any]:
        """A trial's options, by their names in a config file."""
        declared = {name: _declare(hp, name, entry) for name, entry in self.space.items()}
        return {k: v for k, v in hp.values.items() if not k.startswith("tuner/")} | declared

    def build(self, hp: keras_tuner.HyperParameters) -> keras.Model:
        # KerasTuner enters the strategy's scope for `build`, but not for `fit`.
        self._strategy = tf.distribute.get_strategy()
        return job.new_network(self.config(hp), classes=self._dataset.classes)

    def fit(
        self,
        hp: keras_tuner.HyperParameters,
        model: keras.Model,
        epochs: int | None = None,
        initial_epoch: int = 0,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        verbose: int = 1,
    ) -> keras.callbacks.History:
        """Callbacks see whole epochs. A trial that Hyperband continues gets a new schedule."""
        further = {"epochs": epochs - initial_epoch} if epochs else {}
        config = self.config(hp, **further)
        config = config.model_copy(update={"seed": config.seed + initial_epoch})  # new batches
        try:
            data = self.data
        except UserError as error:  # every trial would fail alike
            raise keras_tuner.errors.FatalValueError(str(error)) from None
        fit = job.new_fit(
            model, job.fitted(config, data, self._strategy), data, self._strategy, None
        )
        history = keras.callbacks.History()
        hooks = keras.callbacks.CallbackList([*callbacks, history], model=model, epochs=epochs)
        model.stop_training, model.optimizer = False, None  # callbacks look for both
        hooks.on_train_begin()
        try:
            for epoch, row in enumerate(fit.train(), start=initial_epoch):
                hooks.on_epoch_begin(epoch)
                logs = {k: v for k, v in row.items() if k.endswith(("loss", "accuracy"))}
                hooks.on_epoch_end(epoch, logs)
                if model.stop_training:
                    break
        except TrainingError as error:
            raise keras_tuner.errors.FailedTrialError(str(error)) from None
        hooks.on_train_end()
        return history

    def config(self, hp: keras_tuner.HyperParameters, **further: Any) -> RunConfig:
        classes = {"num_classes": max(len(self._dataset.classes), 2)}
        return RunConfig.resolve(laid_over(self.choices, self.options(hp) | classes | further))


def _declare(hp: keras_tuner.HyperParameters, name: str, entry: Range | list[Any]) -> Any:
    if isinstance(entry, Range):
        whole = isinstance(entry.min, int)
        sampling = "log" if entry.log else "linear"
        return (hp.Int if whole else hp.Float)(name, entry.min, entry.max, sampling=sampling)
    if len(entry) == 1:
        return hp.Fixed(name, entry[0])
    if all(isinstance(each, bool) for each in entry):
        return hp.Boolean(name, default=entry[0])
    return hp.Choice(name, entry)
