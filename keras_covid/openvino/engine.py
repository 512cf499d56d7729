"""OpenVINO on all of the CPU's cores, with its telemetry shut out."""

import os
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from keras_covid.errors import UserError
from keras_covid.threads import cores

# OpenVINO and NNCF report usage from their import on, unless this package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino as ov

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
KERNEL_CACHE = "ONEDNN_PRIMITIVE_CACHE_CAPACITY"
_starting = threading.Lock()


class Compiled:
    """A graph that takes one slice, on one core. Many threads may call it at once."""

    def __init__(self, graph: Path | ov.Model) -> None:
        """Returns at once, so that the first scan is decoded while the graph is compiled."""
        try:
            model = core().read_model(graph) if isinstance(graph, Path) else graph
        except RuntimeError as error:
            raise UserError(f"{graph}: missing or damaged") from error
        compiler = ThreadPoolExecutor(1)
        self._requests = compiler.submit(_requests, model)
        compiler.shutdown(wait=False)

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        idle = self._requests.result()
        request = idle.get()
        try:
            return list(request.infer(image, share_inputs=False, share_outputs=False).to_tuple())
        finally:
            idle.put(request)


def _requests(graph: ov.Model) -> queue.SimpleQueue[ov.InferRequest]:
    options = {
        # Left to itself, it takes bfloat16 where the CPU has it, which no export has checked.
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
        "NUM_STREAMS": cores(),
        "INFERENCE_NUM_THREADS": cores(),
        # By default it keeps kernels and buffers for 5,000 shapes, and slices come in any size.
        "CPU_RUNTIME_CACHE_CAPACITY": 0,
        "ENABLE_CPU_PINNING": False,  # the cores also decode scans and answer requests
    }
    compiled = core().compile_model(graph, "CPU", options)
    idle: queue.SimpleQueue[ov.InferRequest] = queue.SimpleQueue()
    for _ in range(cores()):
        idle.put(compiled.create_infer_request())
    return idle


def in_parallel(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    pool, owner = _pool()
    if owner != os.getpid():  # its threads, and OpenVINO's, were left behind
        raise RuntimeError("OpenVINO does not survive a fork: start processes with 'spawn'")
    # Only a few wait at a time, so that a long scan holds up no other caller.
    coming: deque[Future[Outcome]] = deque()
    outcomes = []
    for item in items:
        coming.append(pool.submit(function, item))
        if len(coming) >= 2 * cores():
            outcomes.append(coming.popleft().result())
    return outcomes + [each.result() for each in coming]


@cache
def core() -> Any:
    """Its bindings can deadlock if two threads are the first to convert an array, so one is."""
    with _starting:
        # Its oneDNN keeps 1,024 more kernels, and reads this once. TensorFlow's must not see it.
        unset = KERNEL_CACHE not in os.environ
        os.environ.setdefault(KERNEL_CACHE, "0")
        own, value = ov.Core(), ov.opset13.parameter([-1, -1], np.float32)
        product = ov.opset13.matmul(value, value, False, False)
        tiny = own.compile_model(ov.Model([product], [value]), "CPU")
        tiny.create_infer_request().infer(np.zeros((2, 2), np.float32)).to_tuple()
        if unset:
            del os.environ[KERNEL_CACHE]
    return own


@cache
def _pool() -> tuple[ThreadPoolExecutor, int]:
    return ThreadPoolExecutor(cores()), os.getpid()
