"""What all of our layers share."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import keras
from keras import ops

Tensor: TypeAlias = Any  # a symbolic Keras tensor, or one of the back end's
Shape: TypeAlias = tuple[Any, ...]
LayerType = TypeVar("LayerType", bound=type)

ON_TENSORFLOW = keras.backend.backend() == "tensorflow"

register: Callable[[LayerType], LayerType] = keras.saving.register_keras_serializable("keras_covid")


def transformer_initializer() -> keras.Initializer:
    return keras.initializers.TruncatedNormal(stddev=0.02)


def layer_norm(**kwargs: Any) -> keras.layers.LayerNormalization:
    """Layer normalisation with the papers' (PyTorch's) epsilon; Keras's own is 1e-3."""
    return keras.layers.LayerNormalization(epsilon=1e-5, **kwargs)


def with_width(shape: Shape, width: int) -> Shape:
    return (*shape[:-1], width)


@register
class TokenDense(keras.layers.Dense):
    """A dense layer over (batch, tokens, width), computed as one matrix product.

    On a 3-D input, TensorFlow builds the kernel's gradient once per image and then adds them up.
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        kwargs.setdefault("kernel_initializer", transformer_initializer())
        super().__init__(units, **kwargs)

    def call(self, tokens: Tensor) -> Tensor:
        rows = super().call(ops.reshape(tokens, (-1, tokens.shape[-1])))
        return ops.reshape(rows, (-1, *tokens.shape[1:-1], self.units))
