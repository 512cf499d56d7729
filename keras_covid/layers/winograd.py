"""3 x 3 convolutions with a quarter of the products: F(4 x 4, 3 x 3) of Lavin and Gray (2016).

cuDNN does this on a GPU. TensorFlow's CPU kernels do not.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

from keras_covid.layers.base import Shape

TILE = 4  # outputs a side, from TILE + 2 inputs
POINTS = np.array([0, 0.625, -0.625, 1.5, -1.5])  # these round less than the paper's 0, 1 and 2


def _powers(count: int) -> np.ndarray:
    """From a polynomial's coefficients to its values at `POINTS` and at infinity."""
    return np.vstack([np.vander(POINTS, count, increasing=True), np.eye(count)[-1]])


# The paper's B', G and A', each for rows and columns at once.
OF_IMAGE, OF_KERNEL, TO_OUTPUT = (
    np.kron(each, each).astype(np.float32)
    for each in (np.linalg.inv(_powers(TILE + 2)).T, _powers(3), _powers(TILE).T)
)


@tf.custom_gradient
def convolve(images: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable[..., object]]:
    """As `tf.nn.conv2d` with a stride of 1 and "SAME" padding."""
    flat, size = tf.reshape(kernel, (9, *kernel.shape[2:])), tuple(images.shape[1:3])

    def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        # The images' gradient is a convolution by the kernel turned half round. Both gradients
        # use its tiles, so that none are kept from the forward pass.
        turned = OF_KERNEL[:, ::-1]
        tiles = _mixed(OF_IMAGE, _tiles(upstream, size, overlap=1))
        of_images = _joined(tf.matmul(tiles, _mixed(turned, flat), transpose_b=True), size)
        with tf.control_dependencies([upstream]):
            spread = _mixed(TO_OUTPUT.T, _tiles(images, size, overlap=0))
        of_kernel = _mixed(turned.T, tf.matmul(spread, tiles, transpose_a=True))
        return of_images, tf.reshape(of_kernel, kernel.shape)

    tiles = _mixed(OF_IMAGE, _tiles(images, size, overlap=1))
    return _joined(tf.matmul(tiles, _mixed(OF_KERNEL, flat)), size), gradients


def _mixed(matrix: np.ndarray, planes: tf.Tensor) -> tf.Tensor:
    mixed = tf.matmul(matrix, tf.reshape(planes, (planes.shape[0], -1)))
    return tf.reshape(mixed, (len(matrix), -1, planes.shape[-1]))


def _tiles(images: tf.Tensor, size: Shape, overlap: int) -> tf.Tensor:
    """(place in a tile, tile, channel). Tiles reach `overlap` pixels into their neighbours."""
    edges = [(overlap, overlap + -side % TILE) for side in size]
    padded = [side + sum(edge) for side, edge in zip(size, edges, strict=True)]
    numbers = np.arange(np.prod(padded), dtype=np.int32).reshape(padded)
    side = TILE + 2 * overlap
    places = sliding_window_view(numbers, (side, side))[::TILE, ::TILE].reshape(-1, side * side).T
    firsts = tf.range(tf.shape(images)[0])[:, None] * numbers.size
    pixels = tf.reshape(tf.pad(images, [(0, 0), *edges, (0, 0)]), (-1, images.shape[-1]))
    return tf.gather(pixels, tf.reshape(places[:, None] + firsts, (side * side, -1)))


def _joined(products: tf.Tensor, size: Shape) -> tf.Tensor:
    """From the tiles' products to images."""
    rows, columns = np.indices(size, np.int32)
    down, across = (-(-side // TILE) for side in size)
    count = tf.shape(products)[1]
    places = (rows % TILE * TILE + columns % TILE) * count + rows // TILE * across + columns // TILE
    pixels = tf.reshape(_mixed(TO_OUTPUT, products), (-1, products.shape[-1]))
    return tf.gather(pixels, tf.range(0, count, down * across)[:, None, None] + places)
