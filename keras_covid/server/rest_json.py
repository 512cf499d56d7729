"""TF Serving's JSON for tensors, in its row form and its columnar form."""

import base64
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2

from keras_covid.runtimes.signatures import Arrays
from keras_covid.server.service import require_inputs
from keras_covid.server.status import invalid


def read_inputs(body: dict[str, Any], signature: meta_graph_pb2.SignatureDef) -> Arrays:
    if ("instances" in body) == ("inputs" in body):
        raise invalid("give exactly one of 'instances' and 'inputs'")
    names = list(signature.inputs)

    def named(value: Any) -> dict[str, Any]:
        return value if isinstance(value, dict) and "b64" not in value else {names[0]: value}

    if "inputs" in body:
        columns = {name: value for name, value in named(body["inputs"]).items() if name in names}
        require_inputs(columns, signature)
    else:
        if not isinstance(body["instances"], list) or not body["instances"]:
            raise invalid("'instances' must be a list of one example or more")
        rows = [named(each) for each in body["instances"]]
        for row in rows:
            require_inputs(row, signature)
        columns = {name: [row[name] for row in rows] for name in names}
    return {name: _array(name, columns[name], signature.inputs[name].dtype) for name in names}


def write_outputs(outputs: Arrays, by_row: bool) -> dict[str, Any]:
    columns = {
        name: (np.char.decode(a.astype(bytes), "utf-8") if a.dtype == object else a).tolist()
        for name, a in outputs.items()
    }
    key = "predictions" if by_row else "outputs"
    if len(columns) == 1:
        return {key: next(iter(columns.values()))}
    rows = zip(*columns.values(), strict=True)
    return {key: [dict(zip(columns, row, strict=True)) for row in rows] if by_row else columns}


def _array(name: str, values: Any, code: int) -> np.ndarray:
    dtype = tf.as_dtype(code)
    try:
        array = np.array(values, object)
        if dtype == tf.string:
            return np.array([_bytes(each) for each in array.flat], object).reshape(array.shape)
        if not set(map(type, array.flat)) <= ({int, float} if dtype.is_floating else {int}):
            raise TypeError
        return array.astype(dtype.as_numpy_dtype)
    except (ValueError, TypeError, KeyError, OverflowError, RuntimeError):
        raise invalid(f"{name} must be an evenly nested list of {dtype.name}") from None


def _bytes(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode()
    return base64.b64decode(value["b64"], validate=True)
