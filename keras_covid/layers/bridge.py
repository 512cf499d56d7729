"""Trans-CNN's two-way cross-attention between a CNN's feature map and a Transformer's tokens."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers.attention import attend
from keras_covid.layers.base import Shape, Tensor, TokenDense, register, with_width


@register
class Bridge(keras.Layer):
    """Eqs 6-9. As in Mobile-Former (Chen et al. 2022), only the tokens are projected.

    With `start_closed`, W_V starts at zero, so that a pretrained CNN starts out undisturbed.
    """

    def __init__(self, num_heads: int = 2, start_closed: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_heads = num_heads
        self.start_closed = start_closed

    def build(self, features_shape: Shape, tokens_shape: Shape) -> None:
        channels, width = features_shape[-1], tokens_shape[-1]
        if channels % self.num_heads:
            raise ValueError(f"{self.num_heads} heads do not divide {channels} channels")
        shared = {"use_bias": False, "dtype": self.dtype_policy}
        closed = {"kernel_initializer": "zeros"} if self.start_closed else {}
        self.query = TokenDense(channels, name="query", **shared)
        self.project = TokenDense(width, name="project", **shared)
        self.key = TokenDense(channels, name="key", **shared)
        self.value = TokenDense(channels, name="value", **shared, **closed)
        for layer in (self.query, self.key, self.value):
            layer.build(tokens_shape)
        self.project.build(with_width(tokens_shape, channels))

    def call(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        _, rows, columns, channels = features.shape
        local = ops.reshape(features, (-1, rows * columns, channels))
        heads = attend(self.query(tokens), local, local, self.num_heads)  # Eq. 6
        tokens = tokens + self.project(heads)  # Eq. 7
        heads = attend(local, self.key(tokens), self.value(tokens), self.num_heads)  # Eq. 8
        return features + ops.reshape(heads, (-1, rows, columns, channels)), tokens  # Eq. 9
