"""Batches from the slice store. A batch depends on the seed and its place alone.

The host only reads 8-bit pixels. Each device augments its own.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from keras_covid.data.augment import augment, splice
from keras_covid.data.prepare import SplitCorpus
from keras_covid.data.sampling import balanced_weights, draw_bag, draw_items, draw_partners
from keras_covid.data.split import TRAIN, VAL
from keras_covid.inference.calibration import Validation, fit_pooling
from keras_covid.threads import ahead
from keras_covid.training.config import RunConfig
from keras_covid.training.devices import own_replicas


class Pass(NamedTuple):
    """One replica's part of it."""

    pixels: Any
    partners: Any  # the slices that lend a half, if any do
    labels: Any
    seed: Any
    first_row: Any  # within the whole pass


class Batches:
    """`config` must have been fitted to the data."""

    def __init__(
        self, data: SplitCorpus, config: RunConfig, strategy: tf.distribute.Strategy
    ) -> None:
        assert config.training.batch_size
        self.config = config
        self.strategy = strategy
        self.corpus = data.corpus
        self.train_items = data.items_in(TRAIN)
        pooling = fit_pooling(self.corpus, data.items_in(TRAIN, VAL), data.healthy)
        self.validation = Validation.of(self.corpus, data.items_in(VAL), pooling)
        self.bag_size = config.training.bag_size
        self.bags_per_batch = config.training.batch_size // self.bag_size
        self.steps_per_epoch = math.ceil(len(self.train_items) / self.bags_per_batch)
        self.pass_size = config.training.batch_size // config.training.accumulate
        # A worker reads only the rows of each pass that its own replicas train on.
        self._replicas = own_replicas(strategy)
        self._share = self.pass_size // strategy.num_replicas_in_sync
        self._counted = self.corpus.store.column("counted")
        # A scan's label holds for none of its slices alone, so those are never spliced.
        self._spliced = 0 if self.corpus.labels_scans else config.augment.splice
        self._augment = tf.function(
            lambda parts: strategy.run(self._augmented, parts), autograph=False
        )
        self._to_unit = tf.function(lambda pixels: strategy.run(_unit, (pixels,)), autograph=False)

    def training(self, epoch: int, first_step: int = 0) -> Iterator[Any]:
        """The epoch's (images, labels) from `first_step` on, `accumulate` passes for each step."""
        return map(self._augment, self.passes(epoch, first_step))

    def passes(self, epoch: int, first_step: int = 0) -> Iterator[Pass]:
        """The host's share of `training`."""
        slices, labels = self._draw(epoch)
        partners = slices[:0]
        if self._spliced:
            rng = np.random.default_rng([self.config.seed, epoch, 1])
            partners = slices[draw_partners(labels, rng)]
        shape = len(slices) // self.pass_size, self.strategy.num_replicas_in_sync
        slices, partners, labels = (
            e.reshape(*shape, len(e) // math.prod(shape)) for e in (slices, partners, labels)
        )

        def read(place: int, replica: int) -> Pass:
            seed = np.random.SeedSequence([self.config.seed, epoch, place]).generate_state(2)
            pixels, lent = (self.corpus.store.pixels(e[place, replica]) for e in (slices, partners))
            own = labels[place, replica].astype(np.int32)
            return Pass(pixels, lent, own, seed.astype(np.int64), np.int32(replica * self._share))

        places = range(first_step * self.config.training.accumulate, len(slices))
        return self._distributed([read(e, replica) for replica in self._replicas] for e in places)

    def training_dataset(self) -> tf.data.Dataset:
        """For Keras's `fit`: each pass over it is the next epoch, with a label for each slice."""
        epochs = count(1)

        def batches() -> Iterator[Any]:
            for images, labels in self.training(next(epochs)):
                yield images, tf.repeat(labels, self.bag_size)

        specs = (
            tf.TensorSpec((None, *self.config.model.input_shape)),
            tf.TensorSpec((None,), tf.int32),
        )
        dataset = tf.data.Dataset.from_generator(batches, output_signature=specs)
        steps = self.steps_per_epoch * self.config.training.accumulate
        return dataset.apply(tf.data.experimental.assert_cardinality(steps)).prefetch(2)

    def plain_dataset(self, items: np.ndarray) -> tf.data.Dataset:
        """The items' counted slices as they are, in order."""
        store, shape = self.corpus.store, (None, *self.config.model.input_shape)
        slices = np.flatnonzero(np.isin(store.item_of_slice(), items) & self._counted)
        labels = self.corpus.labels[store.item_of_slice()[slices]].astype(np.int32)

        def read(own: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            pixels = tf.numpy_function(store.pixels, [own], tf.uint8)
            return _unit(tf.ensure_shape(pixels, shape)), labels

        batches = tf.data.Dataset.from_tensor_slices((slices, labels)).batch(self.pass_size)
        return batches.map(tf.autograph.experimental.do_not_convert(read)).prefetch(2)

    def validating(self) -> Iterator[Any]:
        """Validation's slices in order. The last batch is filled up with repeats, to be cut off."""
        slices = self.validation.slices
        shape = (math.ceil(len(slices) / self.pass_size), self.strategy.num_replicas_in_sync)
        batches = self._distributed(
            [self.corpus.store.pixels(rows[replica]) for replica in self._replicas]
            for rows in np.resize(slices, (*shape, self._share))
        )
        return map(self._to_unit, batches)

    def _augmented(self, *parts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        own, calls = Pass(*parts), count()

        def draw(shape: tuple[int, ...]) -> tf.Tensor:
            # For the whole pass, so that a slice changes alike on any number of replicas.
            whole, seed = (self.pass_size, *shape[1:]), tf.add(own.seed, (0, next(calls)))
            start = (own.first_row, *[0] * (len(shape) - 1))
            return tf.slice(tf.random.stateless_uniform(whole, seed, -1, 1), start, shape)

        images = augment(_unit(own.pixels), self.config.augment, draw)
        if self._spliced:
            halves = augment(_unit(own.partners), self.config.augment, draw)
            images = splice(images, halves, self._spliced, draw)
        return images, own.labels

    def _draw(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([self.config.seed, epoch])
        items = self.train_items
        weights = np.ones(len(items))
        if self.config.training.balance:
            weights = balanced_weights(self.corpus.labels[items], self.corpus.people.groups[items])
        items = items[draw_items(weights, self.steps_per_epoch * self.bags_per_batch, rng)]
        if not self.corpus.labels_scans:
            return self.corpus.store.starts[items], self.corpus.labels[items]
        return np.concatenate([self._bag(item, rng) for item in items]), self.corpus.labels[items]

    def _bag(self, item: int, rng: np.random.Generator) -> np.ndarray:
        """Where opacities matter, half is drawn by lesion area, or mild cases would show none."""
        slices, lesion = self.corpus.store.slices_of(item), self.corpus.store.findings(item).lesion
        guided = self.config.model.lungs and self.validation.pooling.opacities.classes
        if not (by_lesion := self.bag_size // 2 if guided and lesion.any() else 0):
            return draw_bag(slices[self._counted[slices]], self.bag_size, rng)
        spread = draw_bag(slices[self._counted[slices]], self.bag_size - by_lesion, rng)
        return np.concatenate([spread, slices[draw_items(lesion, by_lesion, rng)]])

    def _distributed(self, batches: Iterator[list[Any]]) -> Iterator[Any]:
        """From lists with a part for each of this worker's replicas, which are read in advance."""

        def spread(*parts: np.ndarray) -> Any:
            return self.strategy.experimental_distribute_values_from_function(
                lambda context: tf.constant(
                    parts[context.replica_id_in_sync_group - self._replicas.start]
                )
            )

        return (tf.nest.map_structure(spread, *parts) for parts in ahead(batches, 4))


def _unit(pixels: tf.Tensor) -> tf.Tensor:
    return tf.cast(pixels, tf.float32) / 255
