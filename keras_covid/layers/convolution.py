"""The backbones' convolution."""

import keras

from keras_covid.layers.base import ON_TENSORFLOW, Tensor, register

# On smaller maps, or fewer channels, Winograd's transforms cost as much as they save.
MIN_SIDE = 8
MIN_ROW = 2048  # a side times the channels


@register
class Conv2D(keras.layers.Conv2D):
    """Trains a 3 x 3 kernel by Winograd's algorithm on a CPU, which is up to three times as fast.

    Predictions and exports use the plain operation. Keras stores weights under their class's name.
    """

    def call(self, inputs: Tensor, training: bool | None = None) -> Tensor:
        if not (training and self._suits_winograd(inputs)):
            return super().call(inputs)
        import tensorflow as tf

        from keras_covid.layers.winograd import convolve

        outputs = convolve(inputs, tf.convert_to_tensor(self.kernel))
        return self.activation(outputs + self.bias if self.use_bias else outputs)

    def _suits_winograd(self, inputs: Tensor) -> bool:
        form = self.kernel_size, self.strides, self.padding, self.compute_dtype
        if not ON_TENSORFLOW or form != ((3, 3), (1, 1), "same", "float32"):
            return False
        import tensorflow as tf

        _, side, _, channels = inputs.shape
        large = side >= MIN_SIDE and side * channels >= MIN_ROW
        return large and not tf.config.get_visible_devices("GPU")
