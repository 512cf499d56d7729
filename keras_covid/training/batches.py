"""tf.data pipelines over the slice store. A batch depends on the seed and its place alone."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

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
        share = self.pass_size // strategy.num_replicas_in_sync
        self._own = slice(self._replicas.start * share, self._replicas.stop * share)
        shape = (len(self._replicas) * share, *config.model.input_shape)
        self._pixels = tf.TensorSpec(shape, tf.uint8)
        self._counted = self.corpus.store.column("counted")

    def training(self, epoch: int, first_step: int = 0) -> Iterator[Any]:
        """The epoch's (images, labels) from `first_step` on, `accumulate` passes for each step."""
        return self._distributed(self._epoch(epoch, first_step))

    def training_dataset(self) -> tf.data.Dataset:
        """For Keras's `fit`: each pass over it is the next epoch, with a label for each slice."""
        epochs = count(1)

        def batches() -> Iterator[Any]:
            for images, labels in self._epoch(next(epochs), 0):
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

    def _epoch(self, epoch: int, first_step: int) -> tf.data.Dataset:
        slices, labels = self._draw(epoch)
        # A scan's label holds for none of its slices alone, so those are never spliced.
        share = 0 if self.corpus.labels_scans else self.config.augment.splice
        partners = slices
        if share:
            rng = np.random.default_rng([self.config.seed, epoch, 1])
            partners = slices[draw_partners(labels, rng)]
        slices, partners = (e.reshape(-1, self.pass_size)[:, self._own] for e in (slices, partners))
        bags = slice(self._own.start // self.bag_size, self._own.stop // self.bag_size)
        labels = labels.reshape(len(slices), -1)[:, bags]

        def passes() -> Iterator[tuple[Any, ...]]:
            for place in range(first_step * self.config.training.accumulate, len(slices)):
                seed = np.random.SeedSequence([self.config.seed, epoch, place]).generate_state(2)
                pixels = self.corpus.store.pixels
                yield pixels(slices[place]), pixels(partners[place]), labels[place], seed

        def augmented(
            pixels: tf.Tensor, others: tf.Tensor, labels: tf.Tensor, seed: tf.Tensor
        ) -> tuple[Any, Any]:
            calls = count()

            def draw(shape: tuple[int, ...]) -> tf.Tensor:
                # For the whole pass, so that a slice changes alike on any number of workers.
                whole, own_seed = (self.pass_size, *shape[1:]), tf.add(seed, (0, next(calls)))
                return tf.random.stateless_uniform(whole, own_seed, -1, 1)[self._own]

            images = augment(_unit(pixels), self.config.augment, draw)
            if share:
                halves = augment(_unit(others), self.config.augment, draw)
                images = splice(images, halves, share, draw)
            return images, labels

        specs = (tf.TensorSpec(labels.shape[1:], tf.int32), tf.TensorSpec((2,), tf.int64))
        return _dataset(passes, (self._pixels, self._pixels, *specs), augmented)

    def validating(self) -> Iterator[Any]:
        """Validation's slices in order. The last batch is filled up with repeats, to be cut off."""
        slices = self.validation.slices
        rows = np.resize(slices, (math.ceil(len(slices) / self.pass_size), self.pass_size))
        rows = rows[:, self._own]
        pixels = self.corpus.store.pixels
        return self._distributed(
            _dataset(lambda: ((pixels(e),) for e in rows), (self._pixels,), _unit)
        )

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
        if not (count := self.bag_size // 2 if guided and lesion.any() else 0):
            return draw_bag(slices[self._counted[slices]], self.bag_size, rng)
        spread = draw_bag(slices[self._counted[slices]], self.bag_size - count, rng)
        return np.concatenate([spread, slices[draw_items(lesion, count, rng)]])

    def _distributed(self, dataset: tf.data.Dataset) -> Iterator[Any]:
        # Under op determinism, tf.data makes no batches while the last one trains.
        return (tf.nest.map_structure(self._spread, batch) for batch in ahead(iter(dataset), 4))

    def _spread(self, rows: tf.Tensor) -> Any:
        parts = dict(zip(self._replicas, tf.split(rows, len(self._replicas)), strict=True))
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: parts[context.replica_id_in_sync_group]
        )


def _dataset(
    generate: Callable[[], Any], signature: tuple[tf.TensorSpec, ...], convert: Callable[..., Any]
) -> tf.data.Dataset:
    dataset = tf.data.Dataset.from_generator(generate, output_signature=signature)
    return dataset.map(tf.autograph.experimental.do_not_convert(convert))


def _unit(pixels: tf.Tensor) -> tf.Tensor:
    return tf.cast(pixels, tf.float32) / 255
