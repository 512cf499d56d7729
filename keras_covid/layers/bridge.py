"""Trans-CNN's two-way cross-attention between a CNN's feature map and a Transformer's tokens."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers.attention import attend, attention_weights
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
        return self._exchange(features, tokens)[:2]

    def attention(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The weights that tokens give to places, and those that places give to tokens."""
        return self._exchange(features, tokens)[2:]

    def _exchange(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        _, rows, columns, channels = features.shape
        local = ops.reshape(features, (-1, rows * columns, channels))
        to_places = attention_weights(self.query(tokens), local, self.num_heads)  # Eq. 6
        tokens = tokens + self.project(attend(to_places, local))  # Eq. 7
        to_tokens = attention_weights(local, self.key(tokens), self.num_heads)  # Eq. 8
        heads = ops.reshape(attend(to_tokens, self.value(tokens)), (-1, rows, columns, channels))
        return features + heads, tokens, to_places, to_tokens  # Eq. 9
