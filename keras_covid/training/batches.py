"""tf.data pipelines over the slice store. A batch depends on the seed and its place alone."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

import numpy as np
import tensorflow as tf

from keras_covid.data.augment import augment
from keras_covid.data.prepare import SplitCorpus
from keras_covid.data.sampling import balanced_weights, draw_bag, draw_items
from keras_covid.data.split import TRAIN, VAL
from keras_covid.inference.card import ScanRule
from keras_covid.inference.scan_rule import lung_span
from keras_covid.training.config import RunConfig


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
        self.bag_size = config.training.bag_size if self.corpus.labels_scans else 1
        self.bags_per_batch = config.training.batch_size // self.bag_size
        self.steps_per_epoch = math.ceil(len(self.train_items) / self.bags_per_batch)
        self.pass_size = config.training.batch_size // config.training.accumulate
        self._lung = self.corpus.store.column("lung") if self.corpus.labels_scans else None
        self.val_slices = [self.counted_slices(item) for item in self.val_items]

    def counted_slices(self, item: int) -> np.ndarray:
        """A scan's slices that show lung, or all of them if none does."""
        slices = self.corpus.store.slices_of(item)
        if self._lung is None:
            return slices
        lung = slices[lung_span(self._lung[slices], ScanRule())]
        return lung if len(lung) else slices

    def training(self, epoch: int, first_step: int = 0) -> Iterator[Any]:
        """The epoch's (images, labels) from `first_step` on, `accumulate` passes for each step."""
        slices, labels = self._draw(epoch)
        slices = slices.reshape(-1, self.pass_size)
        labels = labels.reshape(len(slices), -1)

        def passes() -> Iterator[tuple[Any, ...]]:
            for place in range(first_step * self.config.training.accumulate, len(slices)):
                seed = np.random.SeedSequence([self.config.seed, epoch, place]).generate_state(2)
                yield self.corpus.store.pixels(slices[place]), labels[place], seed

        def augmented(pixels: tf.Tensor, labels: tf.Tensor, seed: tf.Tensor) -> tuple[Any, Any]:
            calls = count()

            def draw(shape: tuple[int, ...]) -> tf.Tensor:
                return tf.random.stateless_uniform(shape, tf.add(seed, (0, next(calls))), -1, 1)

            return augment(_unit(pixels), self.config.augment, draw), labels

        others = (tf.TensorSpec(labels.shape[1:], tf.int32), tf.TensorSpec((2,), tf.int64))
        return self._pipeline(passes, others, augmented)

    def validation(self) -> Iterator[Any]:
        """The `val_slices` in order. The last batch is filled up with repeats, to be cut off."""
        slices = np.concatenate(self.val_slices)
        rows = np.resize(slices, (math.ceil(len(slices) / self.pass_size), self.pass_size))
        return self._pipeline(lambda: ((self.corpus.store.pixels(row),) for row in rows), (), _unit)

    def _draw(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([self.config.seed, epoch])
        items = self.train_items
        weights = np.ones(len(items))
        if self.config.training.balance:
            weights = balanced_weights(self.corpus.labels[items], self.corpus.people.groups[items])
        items = items[draw_items(weights, self.steps_per_epoch * self.bags_per_batch, rng)]
        if self._lung is None:
            return self.corpus.store.starts[items], self.corpus.labels[items]
        bags = [draw_bag(self.counted_slices(item), self.bag_size, rng) for item in items]
        return np.concatenate(bags), self.corpus.labels[items]

    def _pipeline(
        self,
        generate: Callable[[], Any],
        others: tuple[tf.TensorSpec, ...],
        convert: Callable[..., Any],
    ) -> Iterator[Any]:
        size, replicas = self.config.model.image_size, self.strategy.num_replicas_in_sync
        signature = (tf.TensorSpec((self.pass_size, size, size, 1), tf.uint8), *others)
        dataset = tf.data.Dataset.from_generator(generate, output_signature=signature)
        dataset = dataset.map(tf.autograph.experimental.do_not_convert(convert))
        if replicas == 1:
            return _ahead(iter(dataset))
        # Cut after augmenting, so that the batch is the one that a single device would see.
        parts = dataset.map(
            lambda *batch: tf.nest.map_structure(
                lambda whole: tf.stack(tf.split(whole, replicas)),
                batch if len(batch) > 1 else batch[0],
            )
        )
        parts = parts.unbatch()
        return _ahead(iter(self.strategy.distribute_datasets_from_function(lambda _: parts)))


def _ahead(batches: Iterator[Any], depth: int = 4) -> Iterator[Any]:
    """Makes batches while the last one trains. Under op determinism, tf.data will not do so."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, batches, None) for _ in range(depth))
        while (batch := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, batches, None))
            yield batch


def _unit(pixels: tf.Tensor) -> tf.Tensor:
    return tf.cast(pixels, tf.float32) / 255
