"""A data set as `tf.data` for Keras's own `fit`, and a run from the model that comes of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from keras_covid.api.model import Model, PathLike, load
from keras_covid.api.training import run_config
from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import SplitCorpus
from keras_covid.data.split import TEST, TRAIN, VAL
from keras_covid.errors import UserError
from keras_covid.training import job
from keras_covid.training.batches import Batches
from keras_covid.training.config import RunConfig

# Of a config of the data alone; `save_run` puts the model's own in its place.
PLAIN_NETWORK = {"model": "resnet10", "weights": None}


@dataclass(frozen=True, repr=False)
class Datasets:
    """Batches of (images, labels), split by patient. Labels are indices into `classes`."""

    train: tf.data.Dataset  # drawn and augmented by the recipe, anew in each epoch
    val: tf.data.Dataset
    test: tf.data.Dataset | None
    config: RunConfig
    data: SplitCorpus

    @property
    def classes(self) -> tuple[str, ...]:
        return self.data.corpus.classes

    def __repr__(self) -> str:
        counts = (len(self.data.items_in(each)) for each in (TRAIN, VAL, TEST))
        sizes = "{} to train on, {} to validate, {} to test".format(*counts)
        return f"<keras_covid.Datasets: {', '.join(self.classes)}; {sizes}>"


def load_dataset(
    data: PathLike, image_size: int = 256, lungs: bool = False, **options: Any
) -> Datasets:
    """`image_size` and `lungs` are as for `build_model`, and the other options as for `fit`."""
    config = run_config(data, options | PLAIN_NETWORK | {"image_size": image_size, "lungs": lungs})
    split = job.prepared(open_dataset(config.data), config)
    strategy = tf.distribute.get_strategy()
    batches = Batches(split, config := job.fitted(config, split, strategy), strategy)
    test = batches.plain_dataset(split.items_in(TEST)) if TEST in split.splits else None
    return Datasets(
        batches.training_dataset(), batches.plain_dataset(split.items_in(VAL)), test, config, split
    )


def save_run(model: keras.Model, datasets: Datasets, out: PathLike) -> Model:
    """Calibrates a model from `build_model`, trained on `datasets`, and stores it as a run."""
    if (network := getattr(model, "network_config", None)) is None:
        raise UserError("only a model from keras_covid.build_model can become a run")
    wanted = len(datasets.classes), datasets.config.model.input_shape
    if (network.num_classes, network.input_shape) != wanted:
        raise UserError(
            f"the model takes {network.input_shape} and has {network.num_classes} classes, "
            f"but the data has {wanted[1]} and {wanted[0]}"
        )
    if not all(np.isfinite(each).all() for each in model.get_weights()):
        raise UserError("the model's weights are not finite")
    config = datasets.config.model_copy(update={"model": network})
    job.adopt(model, config, datasets.data, Path(out))
    return load(out, config.data.finder)
