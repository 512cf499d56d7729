"""Starts TensorFlow at its fastest, and without its log noise."""

import logging
import os
import platform
import sys
import tempfile


def tune_for_cpu() -> None:
    """TensorFlow reads these when it is imported."""
    # Keeps freed memory, instead of faulting hundreds of megabytes in again at every step.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    # TensorFlow leaves oneDNN off on processors without AVX-512, though it is faster there too.
    if platform.machine() in ("x86_64", "AMD64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def start_tensorflow() -> None:
    """For commands. Anything that the user has set in the environment stands, but the back end."""
    if "tensorflow" in sys.modules:
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    tune_for_cpu()
    if "TF_CPP_MIN_LOG_LEVEL" in os.environ:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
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
