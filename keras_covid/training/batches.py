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
        self.train_items, self.val_items = data.items_in(TRAIN), data.items_in(VAL)
        self.bag_size = config.training.bag_size
        self.bags_per_batch = config.training.batch_size // self.bag_size
        self.steps_per_epoch = math.ceil(len(self.train_items) / self.bags_per_batch)
        self.pass_size = config.training.batch_size // config.training.accumulate
        # A worker reads only the rows of each pass that its own replicas train on.
        self._replicas = own_replicas(strategy)
        share = self.pass_size // strategy.num_replicas_in_sync
        self._own = slice(self._replicas.start * share, self._replicas.stop * share)
        size = config.model.image_size
        self._pixels = tf.TensorSpec((len(self._replicas) * share, size, size, 1), tf.uint8)
        self._counted = self.corpus.store.column("counted")
        self.val_slices = [self.counted_slices(item) for item in self.val_items]

    def counted_slices(self, item: int) -> np.ndarray:
        slices = self.corpus.store.slices_of(item)
        return slices[self._counted[slices]]

    def training(self, epoch: int, first_step: int = 0) -> Iterator[Any]:
        """The epoch's (images, labels) from `first_step` on, `accumulate` passes for each step."""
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
        return self._pipeline(passes, (self._pixels, self._pixels, *specs), augmented)

    def validation(self) -> Iterator[Any]:
        """The `val_slices` in order. The last batch is filled up with repeats, to be cut off."""
        slices = np.concatenate(self.val_slices)
        rows = np.resize(slices, (math.ceil(len(slices) / self.pass_size), self.pass_size))
        rows = rows[:, self._own]
        return self._pipeline(
            lambda: ((self.corpus.store.pixels(row),) for row in rows), (self._pixels,), _unit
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
        bags = [draw_bag(self.counted_slices(item), self.bag_size, rng) for item in items]
        return np.concatenate(bags), self.corpus.labels[items]

    def _pipeline(
        self,
        generate: Callable[[], Any],
        signature: tuple[tf.TensorSpec, ...],
        convert: Callable[..., Any],
    ) -> Iterator[Any]:
        dataset = tf.data.Dataset.from_generator(generate, output_signature=signature)
        dataset = dataset.map(tf.autograph.experimental.do_not_convert(convert))
        # Under op determinism, tf.data makes no batches while the last one trains.
        return (tf.nest.map_structure(self._spread, batch) for batch in ahead(iter(dataset), 4))

    def _spread(self, rows: tf.Tensor) -> Any:
        parts = dict(zip(self._replicas, tf.split(rows, len(self._replicas)), strict=True))
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: parts[context.replica_id_in_sync_group]
        )


def _unit(pixels: tf.Tensor) -> tf.Tensor:
    return tf.cast(pixels, tf.float32) / 255
