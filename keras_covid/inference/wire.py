"""Slices as strings, both ways. Strings batch together whatever the sizes of their slices."""

import io
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from keras import ops
from PIL import Image

from keras_covid.imaging.scan import MAX_SIDE, MAX_SLICE_PIXELS
from keras_covid.layers.window import lung_window

Arrays = dict[str, np.ndarray]
SPECS = {
    "hounsfield": (
        tf.TensorSpec((None,), tf.string, "pixels"),
        tf.TensorSpec((None, 2), tf.int32, "shape"),
    ),
    "encoded": (tf.TensorSpec((None,), tf.string, "image_bytes"),),
}


def pack(slices: Sequence[np.ndarray], hounsfield: bool) -> tuple[str, Arrays]:
    """The form that suits these slices, and its inputs. Nothing is lost."""
    if not hounsfield:
        return "encoded", {"image_bytes": np.array([_png(each) for each in slices], object)}
    raw = [each.astype("<i2" if each.dtype == np.int16 else "<f4").tobytes() for each in slices]
    shapes = np.array([each.shape for each in slices], np.int32)
    return "hounsfield", {"pixels": np.array(raw, object), "shape": shapes}


def _png(pixels: np.ndarray) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(stream, "PNG", compress_level=0)
    return stream.getvalue()


def unpack(form: str, *row: tf.Tensor) -> tf.Tensor:
    """One row of a form's inputs as a windowed (rows, columns) slice, in the graph."""
    return _from_encoded(*row) if form == "encoded" else _from_hounsfield(*row)


def checked(value: tf.Tensor, condition: tf.Tensor, rule: str) -> tf.Tensor:
    """`value`, or else INVALID_ARGUMENT."""
    with tf.control_dependencies([tf.Assert(condition, [rule])]):
        return tf.identity(value)


def within_limit(value: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
    sides = tf.cast(shape, tf.int64)
    fits = tf.reduce_all((sides > 0) & (sides <= MAX_SIDE))
    fits &= tf.reduce_prod(sides) <= MAX_SLICE_PIXELS
    return checked(value, fits, f"a slice has 1 to {MAX_SLICE_PIXELS} pixels, {MAX_SIDE} a side")


def _from_hounsfield(pixels: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
    count = tf.reduce_prod(within_limit(tf.ensure_shape(shape, (2,)), shape))
    length = tf.strings.length(pixels)
    whole = tf.equal(length, 2 * count) | tf.equal(length, 4 * count)
    pixels = checked(pixels, whole, "pixels must be rows x columns of int16 or float32")
    values = tf.cond(
        tf.equal(length, 2 * count),
        lambda: tf.cast(tf.io.decode_raw(pixels, tf.int16), tf.float32),
        lambda: tf.io.decode_raw(pixels, tf.float32),
    )
    values = checked(values, tf.reduce_all(tf.math.is_finite(values)), "pixels must be finite")
    return lung_window(tf.reshape(values, shape), ops)


def _from_encoded(content: tf.Tensor) -> tf.Tensor:
    def png() -> tf.Tensor:
        # The first chunk, IHDR, has the width and height from byte 16, and then the bit depth.
        header = tf.strings.substr(content, 16, 9)
        sides = tf.io.decode_raw(header, tf.int32, little_endian=False, fixed_length=8)
        depth = tf.io.decode_raw(header, tf.uint8, fixed_length=9)[8]
        shallow = checked(content, depth <= 8, "a 16-bit PNG has no known window: send HU")
        shallow = checked(shallow, tf.equal(tf.strings.substr(content, 12, 4), b"IHDR"), "no IHDR")
        return tf.io.decode_png(within_limit(shallow, sides), channels=1)

    def jpeg() -> tf.Tensor:
        known = checked(content, tf.io.is_jpeg(content), "image_bytes must be PNG or JPEG")
        small = within_limit(known, tf.io.extract_jpeg_shape(known)[:2])
        return tf.io.decode_jpeg(small, channels=1, dct_method="INTEGER_ACCURATE")

    grey = tf.cond(tf.equal(tf.strings.substr(content, 0, 4), b"\x89PNG"), png, jpeg)
    return tf.cast(grey[..., 0], tf.float32) / 255
