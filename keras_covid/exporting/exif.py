"""Turns a picture as its EXIF orientation says, in the graph. TensorFlow's decoders do not."""

import tensorflow as tf

ORIENTATION = 0x0112
JPEG_MARKER, PNG_MARKER = b"Exif\0\0", b"eXIf"
MAX_BYTES = 2**16  # a JPEG segment's limit
ENTRY_BYTES = 12


def upright(image: tf.Tensor, content: tf.Tensor, marker: bytes) -> tf.Tensor:
    """`image` is (rows, columns, 1). EXIF's 2 to 4 are flips, and 5 to 8 transpose first."""
    orientation = _orientation(content, marker)

    def among(*values: int) -> tf.Tensor:
        return tf.reduce_any(tf.equal(orientation, values))

    image = tf.cond(among(5, 6, 7, 8), lambda: tf.transpose(image, (1, 0, 2)), lambda: image)
    return tf.reverse(image, tf.where([among(3, 4, 7, 8), among(2, 3, 6, 7)])[:, 0])


def _orientation(content: tf.Tensor, marker: bytes) -> tf.Tensor:
    """From the first directory of the TIFF structure behind `marker`; 0 if there is none."""
    parts = tf.raw_ops.StringSplitV2(input=[content], sep=marker, maxsplit=1).values
    tiff = tf.concat([parts, ["", ""]], axis=0)[1]
    data = tf.io.decode_raw(tf.strings.substr(tiff, 0, MAX_BYTES), tf.uint8)
    data = tf.pad(tf.cast(data, tf.int32), [[0, 8]])
    little = tf.equal(data[0], ord("I"))

    def short(at: tf.Tensor | int) -> tf.Tensor:
        first, second = (tf.gather(data, tf.minimum(at + n, tf.size(data) - 1)) for n in (0, 1))
        return tf.where(little, first + 256 * second, 256 * first + second)

    directory = short(tf.where(little, 4, 6))  # the low half of its offset
    count = tf.where(tf.equal(short(2), 42), short(directory), 0)
    entries = directory + 2 + ENTRY_BYTES * tf.range(count)
    values = tf.where(tf.equal(short(entries), ORIENTATION), short(entries + 8), 0)
    return tf.reduce_max(tf.pad(values, [[0, 1]]))
