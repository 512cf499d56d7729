"""From a signature's inputs to windowed slices, in the graph, which checks them too."""

from collections.abc import Callable

import tensorflow as tf
from keras import ops

from keras_covid.exporting import exif
from keras_covid.imaging.scan import MAX_SCAN_PIXELS, MAX_SIDE, MAX_SLICE_PIXELS
from keras_covid.layers.window import lung_window

MAX_SCAN_SLICES = 4096
IMAGES = tf.TensorSpec((None, None, None, 1), name="images")
SPECS = {
    "hounsfield": (
        tf.TensorSpec((None,), tf.string, "pixels"),
        tf.TensorSpec((None, 2), tf.int32, "shape"),
    ),
    "encoded": (tf.TensorSpec((None,), tf.string, "image_bytes"),),
}
SCANS = (tf.TensorSpec((None,), tf.string, "pixels"), tf.TensorSpec((None, 3), tf.int32, "shape"))


def checked_images(images: tf.Tensor) -> tf.Tensor:
    """The server checks no shapes. Colour, or 0..255, would be answered wrongly."""
    images = within_limit(tf.ensure_shape(images, IMAGES.shape), tf.shape(images)[1:3])
    in_range = tf.reduce_all((images > -0.01) & (images < 1.01))
    return checked(images, in_range, "images must be windowed to 0..1")


def unpack(form: str, *row: tf.Tensor) -> tf.Tensor:
    """One row of a form's inputs as a windowed (rows, columns) slice."""
    return _from_encoded(*row) if form == "encoded" else _from_hounsfield(*row)


def unpack_scan(pixels: tf.Tensor, shape: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    """A function that gives one windowed slice, since a whole scan in float32 is large."""
    sides = within_limit(shape[1:], shape[1:])
    count, length = tf.reduce_prod(tf.cast(shape, tf.int64)), tf.strings.length(pixels)
    size = length // tf.maximum(shape[0], 1)
    fits = tf.reduce_any(tf.cast(length, tf.int64) == count * (1, 2, 4)) & (shape[0] > 0)
    fits &= (count <= MAX_SCAN_PIXELS) & (shape[0] <= MAX_SCAN_SLICES)
    rule = (
        f"pixels must be 1 to {MAX_SCAN_SLICES} slices x rows x columns of uint8, int16 or float32"
    )
    pixels = checked(pixels, fits, rule)

    def read(index: tf.Tensor) -> tf.Tensor:
        own = tf.strings.substr(pixels, tf.cast(index, tf.int32) * size, size)
        image = tf.cond(
            tf.equal(size, tf.reduce_prod(sides)),
            lambda: tf.reshape(tf.cast(tf.io.decode_raw(own, tf.uint8), tf.float32), sides) / 255,
            lambda: _from_hounsfield(own, sides),
        )
        return tf.ensure_shape(image, (None, None))

    return read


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
        image = tf.io.decode_png(within_limit(shallow, sides), channels=1)
        return exif.upright(image, content, exif.PNG_MARKER)

    def jpeg() -> tf.Tensor:
        known = checked(content, tf.io.is_jpeg(content), "image_bytes must be PNG or JPEG")
        small = within_limit(known, tf.io.extract_jpeg_shape(known)[:2])
        image = tf.io.decode_jpeg(small, channels=1, dct_method="INTEGER_ACCURATE")
        return exif.upright(image, content, exif.JPEG_MARKER)

    grey = tf.cond(tf.equal(tf.strings.substr(content, 0, 4), b"\x89PNG"), png, jpeg)
    return tf.cast(grey[..., 0], tf.float32) / 255
