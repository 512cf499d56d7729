"""FCF-Net's feature complement Transformer."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers.attention import FeedForward, SelfAttention
from keras_covid.layers.base import Shape, Tensor, layer_norm, register


@register
class FeatureComplementTransformer(keras.Layer):
    """Self-attention over a vector cut into `num_tokens`, then a feed-forward layer over it whole.

    Two tokens are the local and the global feature. One token, or one per element, are the
    paper's literal readings.
    """

    def __init__(self, num_tokens: int = 2, num_heads: int = 8, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_tokens = num_tokens
        self.num_heads = num_heads

    def build(self, shape: Shape) -> None:
        batch, width = shape
        if width % self.num_tokens:
            raise ValueError(f"{self.num_tokens} tokens do not divide a width of {width}")
        self.token_width = width // self.num_tokens
        policy = self.dtype_policy
        # A scalar token normalised alone is always zero, so those are normalised together.
        norm_axis = 1 if self.token_width == 1 else 2
        heads = min(self.num_heads, self.token_width)
        self.attention_norm = layer_norm(axis=norm_axis, dtype=policy, name="attention_norm")
        self.attention = SelfAttention(heads, dtype=policy, name="attention")
        self.mlp_norm = layer_norm(dtype=policy, name="mlp_norm")
        self.mlp = FeedForward(2, "gelu", dtype=policy, name="mlp")
        for layer in (self.attention_norm, self.attention):
            layer.build((batch, self.num_tokens, self.token_width))
        for layer in (self.mlp_norm, self.mlp):
            layer.build(shape)

    def call(self, features: Tensor) -> Tensor:
        tokens = ops.reshape(features, (-1, self.num_tokens, self.token_width))
        tokens = tokens + self.attention(self.attention_norm(tokens))
        features = ops.reshape(tokens, (-1, features.shape[-1]))
        return features + self.mlp(self.mlp_norm(features))

    def token_attention(self, features: Tensor) -> Tensor:
        tokens = ops.reshape(features, (-1, self.num_tokens, self.token_width))
        return self.attention.attention(self.attention_norm(tokens))
