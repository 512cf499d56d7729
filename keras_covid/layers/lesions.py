"""Features read under the lung finder's lesion map."""

import keras
from keras import ops

from keras_covid.layers.base import Shape, Tensor, register
from keras_covid.layers.geometry import resample

AMOUNT_COPIES = 32  # or one number would be lost among a thousand features
FAINT = 5e-4  # of a slice; less lesion than this is as good as none


@register
class LesionPooling(keras.Layer):
    """The mean of a square feature map under the lesions, and how much lesion there is.

    A mean over the whole map dilutes a small lesion until the network calls it normal.
    """

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})

    def call(self, features: Tensor, lesions: Tensor) -> Tensor:
        weights = resample(lesions[..., 0], features.shape[1])[..., None]
        amount = ops.mean(weights, axis=(1, 2))
        mean = ops.mean(features * weights, axis=(1, 2)) / (amount + FAINT)
        evidence = ops.log(amount + FAINT) - ops.log(10 * FAINT)
        return ops.concatenate([mean, ops.tile(evidence, (1, AMOUNT_COPIES))], axis=1)

    def compute_output_shape(self, features_shape: Shape, lesions_shape: Shape) -> Shape:
        return (features_shape[0], features_shape[-1] + AMOUNT_COPIES)
