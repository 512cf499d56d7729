"""A pydicom decoding plugin on imagecodecs, which is fast, releases the GIL and is BSD-licensed."""

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

PLUGIN = "keras_covid"
CODECS = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys((uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless), "jpeg2k_decode"),
    **dict.fromkeys((uid.HTJ2KLosslessRPCL, uid.HTJ2K), "jpeg2k_decode"),
}


def is_available(syntax: str) -> bool:
    return syntax in CODECS


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytearray:
    frame: np.ndarray = getattr(imagecodecs, CODECS[runner.transfer_syntax])(encoded)
    runner.set_option("bits_allocated", 8 * frame.itemsize)
    return bytearray(frame.data)


for _syntax in CODECS:
    get_decoder(_syntax).add_plugin(PLUGIN, (__name__, "decode_frame"))
