"""OpenVINO on all of the CPU's cores, with its telemetry shut out."""

import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np

from keras_covid.threads import cores

# OpenVINO and NNCF report usage from their import on, unless this package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino as ov

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Compiled:
    """A graph that takes one slice, on one core. Many threads may call it at once."""

    def __init__(self, graph: ov.Model) -> None:
        options = {
            # Left to itself, it takes bfloat16 where the CPU has it, which no export has checked.
            "INFERENCE_PRECISION_HINT": "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
            "NUM_STREAMS": cores(),
            "INFERENCE_NUM_THREADS": cores(),
            "ENABLE_CPU_PINNING": False,  # the cores also decode scans and answer requests
        }
        self._compiled = core().compile_model(graph, "CPU", options)
        self._own = threading.local()

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        if not hasattr(self._own, "request"):
            self._own.request = self._compiled.create_infer_request()
        outputs = self._own.request.infer(np.ascontiguousarray(image), share_inputs=True)
        return list(outputs.to_tuple())


def in_parallel(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    return list(_pool().map(function, items))


@cache
def core() -> Any:
    return ov.Core()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())
