"""TF Serving's PredictionService and ModelService."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow.core.framework import tensor_pb2
from tensorflow_serving.apis import model_service_pb2_grpc, predict_pb2, prediction_service_pb2_grpc

from keras_covid.runtimes.protos import MAX_MESSAGE_BYTES
from keras_covid.server.service import MAX_CALLS, Service, require_inputs
from keras_covid.server.status import StatusError, invalid

MAX_SECONDS = 600
MAX_RANK = 8


def grpc_server(service: Service) -> grpc.Server:
    options = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES), ("grpc.so_reuseport", 0)]
    threads = MAX_CALLS + 16  # the spare ones answer UNAVAILABLE, which clients try again
    server = grpc.server(ThreadPoolExecutor(threads), (), (), options, 4 * MAX_CALLS)
    routes = Routes(service)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(routes, server)
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(routes, server)
    return server


class Routes(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    def __init__(self, service: Service) -> None:
        self.service = service

    def Predict(self, request: Any, context: grpc.ServicerContext) -> Any:
        return self._answer(context, lambda: self._predict(request, context))

    def GetModelMetadata(self, request: Any, context: grpc.ServicerContext) -> Any:
        def metadata() -> Any:
            if set(request.metadata_field) != {"signature_def"}:
                raise invalid("metadata_field must be 'signature_def'")
            return self.service.metadata(request.model_spec)

        return self._answer(context, metadata)

    def GetModelStatus(self, request: Any, context: grpc.ServicerContext) -> Any:
        return self._answer(context, lambda: self.service.status(request.model_spec))

    def _answer(self, context: grpc.ServicerContext, work: Callable[[], Any]) -> Any:
        try:
            with self.service.request("grpc"):
                return work()
        except StatusError as error:
            context.abort(error.code, str(error))

    def _predict(self, request: Any, context: grpc.ServicerContext) -> predict_pb2.PredictResponse:
        name = request.model_spec.signature_name or "serving_default"
        loaded = self.service.find(request.model_spec)
        signature = self.service.signature(loaded, name)
        require_inputs(request.inputs, signature)
        wanted = list(request.output_filter or signature.outputs)
        if len(set(wanted) & set(signature.outputs)) < len(wanted):
            raise invalid(f"output_filter may name each of {sorted(signature.outputs)} once")
        inputs = {k: _array(k, v, signature.inputs[k].dtype) for k, v in request.inputs.items()}
        seconds = min(each for each in (context.time_remaining(), MAX_SECONDS) if each is not None)
        outputs = self.service.predict(loaded, name, inputs, seconds, context.add_callback)
        return predict_pb2.PredictResponse(
            model_spec=self.service.spec_of(loaded, name),
            outputs={key: _tensor(outputs[key], signature.outputs[key].dtype) for key in wanted},
        )


def _array(name: str, tensor: tensor_pb2.TensorProto, dtype: int) -> np.ndarray:
    if tensor.dtype != dtype:
        raise invalid(f"{name} must be {tf.as_dtype(dtype).name}")
    sides = [dim.size for dim in tensor.tensor_shape.dim]
    if len(sides) > MAX_RANK or min(sides, default=1) < 1:
        raise invalid(f"{name} has an impossible shape")
    # TensorFlow would fill a short list up to its shape, which makes a small message huge.
    listed = len(tensor.float_val) + len(tensor.int_val) + len(tensor.string_val)
    if not tensor.tensor_content and listed != math.prod(sides):
        raise invalid(f"the values of {name} do not fit its shape")
    try:
        return tf.make_ndarray(tensor)
    except ValueError:
        raise invalid(f"the values of {name} do not fit its shape") from None


def _tensor(array: np.ndarray, dtype: int) -> tensor_pb2.TensorProto:
    """In a typed list, as TF Serving answers by default, and as its clients often assume."""
    values = {"string_val" if array.dtype == object else "float_val": array.ravel().tolist()}
    shape = tf.TensorShape(array.shape).as_proto()
    return tensor_pb2.TensorProto(dtype=dtype, tensor_shape=shape, **values)
