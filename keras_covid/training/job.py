"""A whole run: from a config to a finished folder."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from keras_covid.data.dataset import Dataset
from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import Corpus, SplitCorpus, prepare
from keras_covid.data.shortcuts import Shortcut, find_shortcuts
from keras_covid.data.split import TEST, TRAIN, VAL
from keras_covid.errors import TrainingError, UserError
from keras_covid.models import foreign
from keras_covid.models.build import build_network, build_trained, dtype_policy
from keras_covid.models.config import CNNConfig
from keras_covid.models.pretrained import weights_file
from keras_covid.models.weights import weights_by_path
from keras_covid.runs.card import ModelCard
from keras_covid.runs.cohort import Cohort
from keras_covid.runs.folders import RUN_STATE
from keras_covid.runtimes.keras import compile_logits
from keras_covid.runtimes.preprocess import cache_preprocess, first_crop
from keras_covid.training import devices
from keras_covid.training.batches import Batches
from keras_covid.training.checkpoints import Checkpoints
from keras_covid.training.config import RunConfig
from keras_covid.training.fit import Fit, validated
from keras_covid.training.model_card import describe_run, finish
from keras_covid.training.parent import inherit, seen_by
from keras_covid.training.run_folder import RunFolder
from keras_covid.training.teacher import require_teachers_split
from keras_covid.training.trainer import Trainer

log = logging.getLogger(__name__)

RARE = 0.1  # of the patients that a class has on average


def train(
    config: RunConfig, out: Path, strategy: tf.distribute.Strategy | None = None
) -> ModelCard:
    """Starts or resumes the run in `out`. One that finished with this config and data stays."""
    strategy = strategy or devices.default_strategy()
    run, chief = RunFolder(out), devices.is_chief(strategy)
    config = run.continued(config)
    dataset = open_dataset(config.data)
    with run.claim() if chief else nullcontext(), _explained(config):
        started, finished = run.started, run.finished
        if not started:
            _require_weights(config)
        data = prepared(dataset, config)
        config = fitted(config, data, strategy)
        run.require_same(config, data)
        precision = devices.precision_for(config.training.precision)
        if not devices.all_agree(
            strategy, (run.settled(config, data), precision, started, finished)
        ):
            raise UserError(f"{out}: the workers differ in options, data, precision or this folder")
        if finished:
            log.info("This run is finished already")
        else:
            _complete(config, data, run, strategy)
        if chief:
            Checkpoints(out).last.unlink(missing_ok=True)
    return ModelCard.load(out)


def adopt(model: keras.Model, config: RunConfig, data: SplitCorpus, out: Path) -> None:
    """Makes a finished run of a model that was trained elsewhere, on this data's training split."""
    run = RunFolder(out)
    with run.claim():
        if run.started:
            raise UserError(f"{out}: holds a run already; choose another folder")
        crop = first_crop(config.model, config.data.finder).layer
        weights = weights_by_path(crop) | weights_by_path(model)
        network = build_trained(
            config.model.model_copy(update=foreign.described(model)), 1, weights
        )
        batches, logits_of = (
            Batches(data, config, tf.distribute.get_strategy()),
            compile_logits(network),
        )
        validation = batches.validation
        logits = np.concatenate([*map(logits_of, batches.validating())])[: len(validation.slices)]
        row, probabilities = validated(validation, logits)
        run.begin(config, data)
        row["epoch"] = len(getattr(getattr(model, "history", None), "epoch", ()))
        card = describe_run(
            config, data, find_shortcuts(data.corpus), model, row, validation, probabilities
        )
        own = {
            "recipe": "custom",
            "training": {key: card.training[key] for key in ("seed", "augment")},
        }
        finish(out, card.model_copy(update=own), weights, Cohort.of(data, probabilities))


def prepared(dataset: Dataset, config: RunConfig) -> SplitCorpus:
    parent = config.training.parent
    seen = partial(seen_by, Path(parent), bool(config.training.unrelated_ids)) if parent else None
    return prepare(dataset, config.data, cache_preprocess(config.model, config.data.finder), seen)


def fitted(config: RunConfig, data: SplitCorpus, strategy: tf.distribute.Strategy) -> RunConfig:
    require_teachers_split(config, data)
    sizes = len(data.corpus.classes), len(data.items_in(TRAIN)), data.corpus.labels_scans
    asked, config = config.training.batch_size, config.fitted(*sizes, strategy.num_replicas_in_sync)
    if asked not in (None, config.training.batch_size):
        log.warning(
            "The batch size is rounded up to %d, for equal parts", config.training.batch_size
        )
    return config


def new_network(
    config: RunConfig, load_weights: bool = True, classes: Sequence[str] = ()
) -> keras.Model:
    """Call it in the strategy's scope."""
    keras.utils.set_random_seed(config.seed)
    with dtype_policy(devices.precision_for(config.training.precision)):
        network = build_network(config.model, load_weights and not config.training.parent)
    if load_weights and config.training.parent:
        inherit(network, Path(config.training.parent), classes)
    return network


def new_fit(
    network: keras.Model,
    config: RunConfig,
    data: SplitCorpus,
    strategy: tf.distribute.Strategy,
    run: Path | None,
) -> Fit:
    log.info(
        "Training %s (%.1f M parameters) on %s in %s: %d epochs, batches of %d",
        *(config.model.name, network.count_params() / 1e6, devices.describe(strategy)),
        *(network.dtype_policy.name, config.training.epochs, config.training.batch_size),
    )
    trainer = Trainer(network, config, strategy, data.healthy)
    return Fit(trainer, Batches(data, config, strategy), run)


def _complete(
    config: RunConfig, data: SplitCorpus, run: RunFolder, strategy: tf.distribute.Strategy
) -> None:
    shortcuts, started = find_shortcuts(data.corpus), run.started
    _describe(data)
    if devices.is_chief(strategy) and not started:
        _warn(data.corpus, shortcuts)
        if config.training.balance:
            _warn_of_rare_classes(data)
        run.begin(config, data)
    devices.all_agree(strategy, "begun")
    if not devices.all_agree(strategy, (run.path / RUN_STATE).exists()):
        raise UserError(f"{run.path}: must be one folder that all workers share")
    with strategy.scope():
        network = new_network(config, not started, data.corpus.classes)
    fit = new_fit(network, config, data, strategy, run.path)
    for _ in fit.train():
        pass
    if devices.is_chief(strategy):
        epoch = fit.progress.kept_epoch
        probabilities = Checkpoints(run.path).restore_kept(epoch, network.variables)
        kept, validation = fit.progress.history[epoch - 1], fit.batches.validation
        card = describe_run(config, data, shortcuts, network, kept, validation, probabilities)
        crop = first_crop(config.model, config.data.finder).layer
        cohort = Cohort.of(data, probabilities)
        for source in filter(None, (config.training.parent, config.training.teacher)):
            cohort = cohort.after(Cohort.load(Path(source)))
        finish(run.path, card, weights_by_path(crop) | weights_by_path(network), cohort)
    devices.all_agree(strategy, "done")  # a worker that left now would look dead to the others


def _require_weights(config: RunConfig) -> None:
    """Now, not after reading the data."""
    model = config.model
    if isinstance(model, CNNConfig) and not config.training.parent:
        if not model.own_cnn:
            build_network(model)
        elif model.weights != "none":
            weights_file(model)


@contextmanager
def _explained(config: RunConfig) -> Iterator[None]:
    try:
        yield
    except tf.errors.ResourceExhaustedError:
        raise TrainingError(
            f"out of memory. --accumulate {2 * config.training.accumulate} halves each pass, down "
            "to one slice or bag on each device; past that, lower --image-size or bag_size"
        ) from None
    except (
        tf.errors.UnavailableError,
        tf.errors.AbortedError,
        tf.errors.CancelledError,
        tf.errors.DeadlineExceededError,
    ):
        raise TrainingError("a worker is lost. Start all of them again to resume") from None


def _describe(data: SplitCorpus) -> None:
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


def _warn(corpus: Corpus, shortcuts: list[Shortcut]) -> None:
    if len(corpus.people.twins) and corpus.people.patient_level:
        log.warning("Some patient IDs share near-identical slices, and count as one person")
    for shortcut in shortcuts:
        if shortcut.flagged:
            log.warning("Shortcut in the data: %s", shortcut)


def _warn_of_rare_classes(data: SplitCorpus) -> None:
    corpus, items = data.corpus, data.items_in(TRAIN)
    groups, labels = corpus.people.groups[items], corpus.labels[items]
    people = [len(np.unique(groups[labels == label])) for label in range(len(corpus.classes))]
    for name, count in zip(corpus.classes, people, strict=True):
        if count < RARE * np.mean(people):
            log.warning(
                "Class %s has %d of %d training patients, but 1 in %d draws; --map can merge it",
                *(name, count, sum(people), len(people)),
            )
