"""A whole run: from a config to a finished folder."""

import logging
from importlib import metadata
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from keras_covid import storage
from keras_covid.data.layouts import open_dataset
from keras_covid.data.phantom import PHANTOM
from keras_covid.data.prepare import SplitCorpus, prepare
from keras_covid.data.shortcuts import find_shortcuts
from keras_covid.data.split import TEST, TRAIN, VAL
from keras_covid.errors import TrainingError
from keras_covid.inference.card import MODEL, ModelCard, ScanRule
from keras_covid.inference.preprocess import compile_preprocess
from keras_covid.models.build import build_classifier, build_network, dtype_policy
from keras_covid.models.config import CNNConfig
from keras_covid.models.pretrained import weights_file
from keras_covid.training import devices
from keras_covid.training.batches import Batches
from keras_covid.training.checkpoints import Checkpoints, Progress
from keras_covid.training.config import RunConfig
from keras_covid.training.fit import Fit
from keras_covid.training.run_folder import RunFolder
from keras_covid.training.trainer import Trainer

log = logging.getLogger(__name__)


def train(
    config: RunConfig, out: Path, strategy: tf.distribute.Strategy | None = None
) -> ModelCard:
    """Starts or resumes the run in `out`. One that finished with this config and data stays."""
    strategy = strategy or devices.default_strategy()
    dataset = open_dataset(config.data)
    run = RunFolder(out)
    with run.claim():
        if (
            isinstance(config.model, CNNConfig)
            and config.model.weights != "none"
            and not run.started
        ):
            weights_file(config.model)  # fail now, not after reading the data
        data = prepare(dataset, config.data, compile_preprocess(config.model.image_size))
        bag_size = config.training.bag_size if data.corpus.labels_scans else 1
        sizes = len(data.corpus.classes), len(data.items_in(TRAIN)), bag_size
        asked = config.training.batch_size
        config = config.fitted(*sizes, strategy.num_replicas_in_sync)
        if asked not in (None, config.training.batch_size):
            log.warning(
                "The batch size is rounded up to %d, for equal parts", config.training.batch_size
            )
        run.require_same(config, data)
        if run.finished:
            log.info("This run is finished already")
            Checkpoints(out).last.unlink(missing_ok=True)
            return ModelCard.load(out)
        _describe(data, warn=not run.started)
        if not run.started:
            run.begin(config, data)
        network, progress = _fit(config, data, run, strategy)
        card = _card(config, data, progress)
        with storage.atomic(out / MODEL) as partial:
            build_classifier(config.model, network, card.temperature).save(partial)
        card.save(out)
        Checkpoints(out).last.unlink()
    return card


def _fit(
    config: RunConfig, data: SplitCorpus, run: RunFolder, strategy: tf.distribute.Strategy
) -> tuple[keras.Model, Progress]:
    policy = devices.precision_for(config.training.precision)
    keras.utils.set_random_seed(config.seed)
    tf.config.experimental.enable_op_determinism()
    with strategy.scope(), dtype_policy(policy):
        network = build_network(config.model, load_weights=not run.started)
    log.info(
        "Training %s (%.1f M parameters) on %s in %s: %d epochs, batches of %d",
        *(config.model.name, network.count_params() / 1e6, devices.describe(strategy), policy),
        *(config.training.epochs, config.training.batch_size),
    )
    healthy = data.corpus.classes.index(data.healthy) if data.healthy else None
    trainer = Trainer(network, config, strategy, healthy)
    try:
        return network, Fit(trainer, Batches(data, config, strategy), run.path).train()
    except tf.errors.ResourceExhaustedError:
        raise TrainingError(
            f"out of memory. --accumulate {2 * config.training.accumulate} halves each pass, down "
            "to one slice or bag on each device; past that, lower --image-size or bag_size"
        ) from None


def _describe(data: SplitCorpus, warn: bool) -> None:
    corpus = data.corpus
    unit = "scans" if corpus.labels_scans else "slices"
    whose = "patients" if corpus.people.patient_level else "groups"
    counts = [
        f"{name} {len(items)} {unit} of {len(np.unique(corpus.people.groups[items]))} {whose}"
        for name, split in (("train", TRAIN), ("validation", VAL), ("test", TEST))
        if len(items := data.items_in(split))
    ]
    log.info("%s (%s): %s", corpus.layout, ", ".join(corpus.classes), "; ".join(counts))
    if data.healthy is None:
        log.info("No class is known to be healthy (--healthy-class), so a scan is its slices' mean")
    if warn:
        if len(corpus.people.twins) and corpus.people.patient_level:
            log.warning("Some patient IDs share near-identical slices, and count as one person")
        for shortcut in find_shortcuts(corpus):
            if shortcut.flagged:
                log.warning("Shortcut in the data: %s", shortcut)


def _card(config: RunConfig, data: SplitCorpus, progress: Progress) -> ModelCard:
    kept = progress.history[progress.kept_epoch - 1]
    network = config.model.model_dump(mode="json")
    if network["weights"] not in ("imagenet", "none"):
        network["weights"] = "local file"
    return ModelCard(
        network=network,
        recipe=config.recipe,
        classes=data.corpus.classes,
        healthy_class=data.healthy,
        labels="scans" if data.corpus.labels_scans else "slices",
        scan_rule=ScanRule(),
        temperature=kept["temperature"],
        epoch=progress.kept_epoch,
        validation={name[4:]: value for name, value in kept.items() if name.startswith("val_")},
        patient_level=data.corpus.people.patient_level,
        synthetic=config.data.path == PHANTOM,
        versions={name: metadata.version(name) for name in ("keras_covid", "keras", "numpy")}
        | {"tensorflow": tf.__version__},
    )
