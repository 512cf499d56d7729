"""Which devices train, and in what precision."""

import gc
import logging
import os
import shutil
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import keras
import tensorflow as tf
from tensorflow.python.framework import config as tf_config
from tensorflow.python.framework import ops as framework

from keras_covid.errors import UserError
from keras_covid.training.config import Precision

log = logging.getLogger(__name__)


@cache  # a second MirroredStrategy would reuse the first one's keys for its all-reduces
def default_strategy() -> tf.distribute.Strategy:
    """Over the workers in TF_CONFIG, else over all GPUs, else the logical CPUs: normally one."""
    if trouble := cuda_trouble():
        log.warning("%s", trouble)
    if in_cluster():
        log.info("Waiting for the workers in TF_CONFIG")
        try:
            return tf.distribute.MultiWorkerMirroredStrategy()
        except ValueError as error:
            raise UserError(f"TF_CONFIG: {error}") from None
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) == 1:
        return tf.distribute.get_strategy()
    return tf.distribute.MirroredStrategy([device.name for device in devices])


def cuda_trouble() -> str | None:
    """Why this machine's NVIDIA card is not used, unless the user has hidden it."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or tf.config.list_physical_devices("GPU") or not shutil.which("nvidia-smi"):
        return None
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    if "GPU 0" in listed.stdout:
        return (
            "TensorFlow cannot use this machine's NVIDIA GPU, so it runs on the CPU. Install its "
            f"CUDA libraries with: pip install 'tensorflow[and-cuda]=={tf.__version__}'. "
            "TF_CPP_MIN_LOG_LEVEL=0 shows TensorFlow's reason"
        )
    return (
        "`nvidia-smi` finds no GPU, so TensorFlow runs on the CPU. If this machine has one, "
        "restart it or reinstall NVIDIA's driver"
    )


@contextmanager
def deterministic() -> Iterator[None]:
    """Op determinism, for training alone: on a GPU, Grad-CAM has no deterministic kernel."""
    before = tf_config.is_op_determinism_enabled()
    tf.config.experimental.enable_op_determinism()
    try:
        yield
    finally:
        if not before:
            tf_config.disable_op_determinism()  # the public API only turns it on


def in_cluster() -> bool:
    try:
        return bool(tf.distribute.cluster_resolver.TFConfigClusterResolver().cluster_spec())
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"TF_CONFIG: {error}") from None


def free_memory() -> None:
    """Between two runs in one process."""
    # Each all-reduce registers its gradient for good, and so holds on to its run's weights.
    registry = framework._gradient_registry._registry
    for name in [name for name in registry if name.startswith("CustomGradient-")]:
        del registry[name]
    keras.utils.clear_session()
    gc.collect()


def has_workers(strategy: tf.distribute.Strategy) -> bool:
    return isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    return not has_workers(strategy) or strategy.extended.should_checkpoint


def own_replicas(strategy: tf.distribute.Strategy) -> range:
    """Those on this machine."""
    numbers = strategy.experimental_local_results(
        strategy.experimental_distribute_values_from_function(lambda c: c.replica_id_in_sync_group)
    )
    return range(numbers[0], numbers[-1] + 1)


def all_agree(strategy: tf.distribute.Strategy, state: object) -> bool:
    """Waits for all workers, and tells whether they are in the same state."""
    if not has_workers(strategy):
        return True
    own = tf.constant([zlib.crc32(ascii(state).encode())], tf.int64)
    each = strategy.experimental_distribute_values_from_function(lambda _: own)
    return len(set(strategy.gather(each, axis=0).numpy())) == 1


def describe(strategy: tf.distribute.Strategy) -> str:
    kind = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
    replicas = strategy.num_replicas_in_sync
    name = "MultiWorkerMirroredStrategy" if has_workers(strategy) else "MirroredStrategy"
    return f"1 {kind}" if replicas == 1 else f"{replicas} {kind}s ({name})"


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
