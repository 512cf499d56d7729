"""Runs a SavedModel through TensorFlow's C++ loader, as TF Serving does.

`tf.saved_model.load` is no test of an export: it rebuilds in Python what the server cannot find.
"""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from keras_covid.errors import ExportError

TF_FLOAT = 1
# Name: (result, arguments), from tensorflow/c/c_api.h. All that is opaque is a void pointer.
P = c_void_p


class Port(ctypes.Structure):  # TF_Output
    _fields_ = (("operation", P), ("index", c_int))


FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "TF_NewStatus": (P, []),
    "TF_DeleteStatus": (None, [P]),
    "TF_GetCode": (c_int, [P]),
    "TF_Message": (c_char_p, [P]),
    "TF_NewGraph": (P, []),
    "TF_DeleteGraph": (None, [P]),
    "TF_NewSessionOptions": (P, []),
    "TF_DeleteSessionOptions": (None, [P]),
    "TF_LoadSessionFromSavedModel": (P, [P, P, c_char_p, POINTER(c_char_p), c_int, P, P, P]),
    "TF_DeleteSession": (None, [P, P]),
    "TF_GraphOperationByName": (P, [P, c_char_p]),
    "TF_AllocateTensor": (P, [c_int, POINTER(c_int64), c_int, c_size_t]),
    "TF_DeleteTensor": (None, [P]),
    "TF_TensorData": (P, [P]),
    "TF_TensorByteSize": (c_size_t, [P]),
    "TF_SessionRun": (None, [P, P, P, P, c_int, P, P, c_int, P, c_int, P, P]),
}


@cache
def _api() -> ctypes.CDLL:
    library = ctypes.CDLL(str(next(Path(tf.sysconfig.get_lib()).glob("libtensorflow_cc.*"))))
    for name, (result, arguments) in FUNCTIONS.items():
        getattr(library, name).restype = result
        getattr(library, name).argtypes = arguments
    return library


@contextmanager
def _checked(doing: str) -> Iterator[int]:
    api = _api()
    status = api.TF_NewStatus()
    try:
        yield status
        if api.TF_GetCode(status):
            reason = " ".join(api.TF_Message(status).decode(errors="replace").split())[:400]
            raise ExportError(f"TensorFlow's C++ runtime could not {doing} the export: {reason}")
    finally:
        api.TF_DeleteStatus(status)


def run_natively(
    folder: Path, feed: str, fetch: str, batches: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Feeds each float32 batch to the tensor `feed`, and returns `fetch` with a row per row."""
    api = _api()
    with ExitStack() as cleanup:
        graph, options = api.TF_NewGraph(), api.TF_NewSessionOptions()
        cleanup.callback(api.TF_DeleteGraph, graph)
        cleanup.callback(api.TF_DeleteSessionOptions, options)
        with _checked("load") as status:
            session = api.TF_LoadSessionFromSavedModel(
                options, None, bytes(folder), byref(c_char_p(b"serve")), 1, graph, None, status
            )
        cleanup.callback(api.TF_DeleteSession, session, cleanup.enter_context(_checked("close")))
        ports = _port(graph, feed), _port(graph, fetch)
        return [_run(session, *ports, np.ascontiguousarray(batch, np.float32)) for batch in batches]


def _port(graph: int, tensor_name: str) -> Port:
    name, index = tensor_name.rsplit(":", 1)
    operation = _api().TF_GraphOperationByName(graph, name.encode())
    if not operation:
        raise ExportError(f"the export's graph has no tensor {tensor_name}")
    return Port(operation, int(index))


def _run(session: int, feed: Port, fetch: Port, batch: np.ndarray) -> np.ndarray:
    api = _api()
    shape = (c_int64 * batch.ndim)(*batch.shape)
    given, result = P(api.TF_AllocateTensor(TF_FLOAT, shape, batch.ndim, batch.nbytes)), P()
    try:
        ctypes.memmove(api.TF_TensorData(given), batch.ctypes.data, batch.nbytes)
        with _checked("run") as status:
            inputs, outputs = (byref(feed), byref(given), 1), (byref(fetch), byref(result), 1)
            api.TF_SessionRun(session, None, *inputs, *outputs, None, 0, None, status)
        content = ctypes.string_at(api.TF_TensorData(result), api.TF_TensorByteSize(result))
        return np.frombuffer(content, np.float32).reshape(len(batch), -1)
    finally:
        api.TF_DeleteTensor(given)
        api.TF_DeleteTensor(result)
