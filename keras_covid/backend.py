"""Starts TensorFlow at its fastest, and without its log noise."""

import ctypes
import logging
import os
import platform
import sys
import tempfile
from typing import Any

ONEDNN = "TF_ENABLE_ONEDNN_OPTS"


def start_tensorflow(training: bool = False) -> None:
    """For commands. What the user has set in the environment stands, but for the back end."""
    if "tensorflow" in sys.modules:
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if platform.libc_ver()[0] == "glibc":
        _keep_freed_memory()
    if training and platform.machine() in ("x86_64", "AMD64"):
        # TensorFlow leaves oneDNN off without AVX-512, where it still trains 40% faster. It must
        # stay off for prediction there: its convolution of a single image is 200 times slower.
        os.environ.setdefault(ONEDNN, "1")
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0":
        return
    # Its libraries write to standard error while they load, before they read that variable.
    stderr = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


def at_least_two(batch: Any) -> Any:
    """A NumPy batch, with its one image twice where oneDNN was turned on and would crawl on it."""
    forced = os.environ.get(ONEDNN) == "1"
    return batch.repeat(2, axis=0) if forced and len(batch) == 1 else batch


def _keep_freed_memory() -> None:
    """Otherwise each batch hands hundreds of megabytes back, and faults them in again."""
    trim_threshold, top_pad, mmap_max = -1, -2, -4  # from malloc.h
    for option, value in ((trim_threshold, 2**31 - 1), (top_pad, 2**27), (mmap_max, 0)):
        ctypes.CDLL(None).mallopt(option, value)
