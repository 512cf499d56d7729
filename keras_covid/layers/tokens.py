"""From images to tokens: the class token, positions, and T2T-ViT's tokeniser (Yuan et al. 2021)."""

from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.lib.stride_tricks import sliding_window_view

from keras_covid.layers.attention import FeedForward
from keras_covid.layers.base import (
    Shape,
    Tensor,
    TokenDense,
    layer_norm,
    register,
    transformer_initializer,
    with_width,
)


def sinusoids(count: int, width: int) -> np.ndarray:
    angles = np.arange(count)[:, None] / 10_000 ** (2 * (np.arange(width) // 2) / width)
    return np.where(np.arange(width) % 2, np.cos(angles), np.sin(angles)).astype("float32")


@register
class TokenSequence(keras.Layer):
    """Flattens a (rows, columns) grid of tokens, puts a class token first, and adds positions."""

    def __init__(self, learned_positions: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.learned_positions = learned_positions

    def build(self, shape: Shape) -> None:
        _, rows, columns, width = shape
        count = rows * columns + 1
        self.class_token = self.add_weight(
            (1, 1, width), transformer_initializer(), name="class_token"
        )
        if self.learned_positions:
            self.positions = self.add_weight(
                (count, width), transformer_initializer(), name="positions"
            )
        else:
            self.positions = sinusoids(count, width)

    def call(self, grid: Tensor) -> Tensor:
        _, rows, columns, width = grid.shape
        tokens = ops.reshape(grid, (-1, rows * columns, width))
        class_token = ops.zeros_like(tokens[:, :1]) + self.class_token
        sequence = ops.concatenate([class_token, tokens], axis=1)
        return sequence + ops.cast(self.positions, self.compute_dtype)


@register
class SoftSplit(keras.Layer):
    """Overlapping patches of a grid, each flattened in (row, column, channel) order."""

    def __init__(self, kernel: int, stride: int, padding: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = kernel
        self.stride = stride
        self.padding = padding

    def call(self, grid: Tensor) -> Tensor:
        # Not `extract_patches`, whose gradient is slow and whose "same" pads differently.
        edge = (self.padding, self.padding)
        grid = ops.pad(grid, ((0, 0), edge, edge, (0, 0)))
        _, rows, columns, channels = grid.shape
        numbers = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
        places = sliding_window_view(numbers, (self.kernel,) * 2)[:: self.stride, :: self.stride]
        patches = ops.take(ops.reshape(grid, (-1, rows * columns, channels)), places.ravel(), 1)
        return ops.reshape(patches, (-1, *places.shape[:2], self.kernel**2 * channels))


@register
class TokenPerformer(keras.Layer):
    """One-head attention over a grid in linear time, through frozen random features."""

    def __init__(self, width: int = 64, num_features: int = 32, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.num_features = num_features
        policy = self.dtype_policy
        self.attention_norm = layer_norm(dtype=policy, name="attention_norm")
        self.kqv = TokenDense(3 * width, dtype=policy, name="kqv")
        self.project = TokenDense(width, dtype=policy, name="project")
        self.mlp_norm = layer_norm(dtype=policy, name="mlp_norm")
        self.mlp = FeedForward(1, "gelu", dtype=policy, name="mlp")

    def build(self, shape: Shape) -> None:
        tokens = (shape[0], shape[1] * shape[2], shape[3])
        for layer in (self.attention_norm, self.kqv):
            layer.build(tokens)
        for layer in (self.project, self.mlp_norm, self.mlp):
            layer.build(with_width(tokens, self.width))
        self.random_features = self.add_weight(
            (self.num_features, self.width),
            keras.initializers.Orthogonal(gain=self.num_features**0.5),
            trainable=False,
            autocast=False,
            name="random_features",
        )

    def call(self, grid: Tensor) -> Tensor:
        _, rows, columns, channels = grid.shape
        tokens = self.attention_norm(ops.reshape(grid, (-1, rows * columns, channels)))
        key, query, value = ops.split(self.kqv(tokens), 3, axis=-1)
        key_features, query_features = self._kernel(key), self._kernel(query)
        summary = ops.matmul(ops.swapaxes(key_features, 1, 2), ops.cast(value, "float32"))
        total = ops.sum(query_features * ops.sum(key_features, 1, keepdims=True), -1, keepdims=True)
        attended = ops.matmul(query_features, summary) / (total + 1e-8)
        tokens = value + self.project(ops.cast(attended, self.compute_dtype))
        tokens = tokens + self.mlp(self.mlp_norm(tokens))
        return ops.reshape(tokens, (-1, rows, columns, self.width))

    def _kernel(self, tokens: Tensor) -> Tensor:
        """exp(w.x - |x|^2 / 2) / sqrt(m), in float32 because it overflows half precision."""
        tokens = ops.cast(tokens, "float32")
        projected = ops.matmul(tokens, ops.transpose(self.random_features))
        half_norm = ops.sum(ops.square(tokens), -1, keepdims=True) / 2
        return ops.exp(projected - half_norm) * self.num_features**-0.5
