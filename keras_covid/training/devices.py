"""Which devices train, and in what precision."""

from functools import cache
from pathlib import Path

import tensorflow as tf

from keras_covid.training.config import Precision


@cache  # a second MirroredStrategy would reuse the first one's keys for its all-reduces
def default_strategy() -> tf.distribute.Strategy:
    """Mirrored over all visible GPUs. With none, over the logical CPUs: normally just one."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) == 1:
        return tf.distribute.get_strategy()
    return tf.distribute.MirroredStrategy([device.name for device in devices])


def describe(strategy: tf.distribute.Strategy) -> str:
    kind = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
    replicas = strategy.num_replicas_in_sync
    return f"1 {kind}" if replicas == 1 else f"{replicas} {kind}s (MirroredStrategy)"


def precision_for(precision: Precision) -> str:
    """For "auto", half precision only where the hardware computes in it: emulated, it is slower."""
    if precision != "auto":
        return precision
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        oldest = min(each.get("compute_capability", (0, 0)) for each in details)[0]
        return "mixed_bfloat16" if oldest >= 8 else "mixed_float16" if oldest == 7 else "float32"
    cpu = Path("/proc/cpuinfo")
    return "mixed_bfloat16" if cpu.exists() and "avx512_bf16" in cpu.read_text() else "float32"
