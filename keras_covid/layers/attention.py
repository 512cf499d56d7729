"""Multi-head attention and the Transformer encoder block."""

from typing import Any

import keras
from keras import ops

from keras_covid.layers.base import Shape, Tensor, TokenDense, layer_norm, register, with_width


def _by_head(tokens: Tensor, num_heads: int) -> Tensor:
    split = ops.reshape(tokens, (-1, tokens.shape[1], num_heads, tokens.shape[2] // num_heads))
    return ops.transpose(split, (0, 2, 1, 3))


def attention_weights(query: Tensor, key: Tensor, num_heads: int) -> Tensor:
    """softmax(Q K' / sqrt(d)) as (batch, heads, queries, keys), from (batch, tokens, width)."""
    dtype = keras.backend.standardize_dtype(key.dtype)
    if dtype == "float16":  # products of unnormalised CNN features pass float16's 65,504
        query, key = ops.cast(query, "float32"), ops.cast(key, "float32")
    query = _by_head(query * (query.shape[-1] // num_heads) ** -0.5, num_heads)
    scores = ops.matmul(query, ops.swapaxes(_by_head(key, num_heads), 2, 3))
    return ops.cast(ops.softmax(ops.cast(scores, "float32")), dtype)


def attend(weights: Tensor, value: Tensor) -> Tensor:
    """Each head's weighted values, concatenated to (batch, queries, width)."""
    heads = ops.transpose(ops.matmul(weights, _by_head(value, weights.shape[1])), (0, 2, 1, 3))
    return ops.reshape(heads, (-1, weights.shape[2], value.shape[-1]))


@register
class SelfAttention(keras.Layer):
    """Multi-head self-attention."""

    def __init__(self, num_heads: int, qkv_bias: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_heads = num_heads
        self.qkv_bias = qkv_bias

    def build(self, shape: Shape) -> None:
        width = shape[-1]
        if width % self.num_heads:
            raise ValueError(f"{self.num_heads} heads do not divide a width of {width}")
        for name in ("query", "key", "value", "project"):
            biased = self.qkv_bias or name == "project"
            dense = TokenDense(width, use_bias=biased, dtype=self.dtype_policy, name=name)
            dense.build(shape)
            setattr(self, name, dense)

    def call(self, tokens: Tensor, first_only: bool = False) -> Tensor:
        """With `first_only`, only the first token asks, and only its answer is returned."""
        return self.project(attend(self.attention(tokens, first_only), self.value(tokens)))

    def attention(self, tokens: Tensor, first_only: bool = False) -> Tensor:
        asking = tokens[:, :1] if first_only else tokens
        return attention_weights(self.query(asking), self.key(tokens), self.num_heads)


@register
class FeedForward(keras.Layer):
    """Two dense layers with an activation between, `ratio` times wider inside."""

    def __init__(self, ratio: int, activation: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ratio = ratio
        self.activation = activation

    def build(self, shape: Shape) -> None:
        inner = shape[-1] * self.ratio
        policy = self.dtype_policy
        self.expand = TokenDense(inner, activation=self.activation, dtype=policy, name="expand")
        self.project = TokenDense(shape[-1], dtype=policy, name="project")
        self.expand.build(shape)
        self.project.build(with_width(shape, inner))

    def call(self, tokens: Tensor) -> Tensor:
        return self.project(self.expand(tokens))


@register
class EncoderBlock(keras.Layer):
    """Pre-norm with GELU as in ViT, or `post_norm` with ReLU as in Trans-CNN's Eqs 3-5.

    A last block, of which only the class token is read, sets `first_only` to skip the others.
    """

    def __init__(
        self,
        num_heads: int,
        mlp_ratio: int,
        post_norm: bool = False,
        first_only: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.post_norm = post_norm
        self.first_only = first_only
        policy = self.dtype_policy
        activation = "relu" if post_norm else "gelu"
        self.attention = SelfAttention(num_heads, dtype=policy, name="attention")
        self.attention_norm = layer_norm(dtype=policy, name="attention_norm")
        self.mlp = FeedForward(mlp_ratio, activation, dtype=policy, name="mlp")
        self.mlp_norm = layer_norm(dtype=policy, name="mlp_norm")

    def build(self, shape: Shape) -> None:
        for layer in (self.attention, self.attention_norm, self.mlp, self.mlp_norm):
            layer.build(shape)

    def call(self, tokens: Tensor) -> Tensor:
        return self.transform(tokens, self.first_only)

    def transform(self, tokens: Tensor, first_only: bool) -> Tensor:
        kept = tokens[:, :1] if first_only else tokens
        if self.post_norm:
            attended = self.attention(tokens, first_only=first_only)
            kept = self.attention_norm(kept + attended)  # Eq. 3
            return self.mlp_norm(kept + self.mlp(kept))  # Eqs 4, 5
        kept = kept + self.attention(self.attention_norm(tokens), first_only=first_only)
        return kept + self.mlp(self.mlp_norm(kept))


@register
class DINOv2Block(EncoderBlock):
    """A pre-norm block with biases on Q, K and V, and a learned scale on each residual."""

    def build(self, shape: Shape) -> None:
        self.attention.qkv_bias = True
        self.attention_norm.epsilon = self.mlp_norm.epsilon = 1e-6
        super().build(shape)
        self.attention_scale = self.add_weight(shape[-1:], "ones", name="layer_scale1")
        self.mlp_scale = self.add_weight(shape[-1:], "ones", name="layer_scale2")

    def transform(self, tokens: Tensor, first_only: bool) -> Tensor:
        attended = self.attention(self.attention_norm(tokens), first_only=first_only)
        kept = (tokens[:, :1] if first_only else tokens) + attended * self.attention_scale
        return kept + self.mlp(self.mlp_norm(kept)) * self.mlp_scale
