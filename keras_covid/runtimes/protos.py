"""Arrays in TF Serving's messages."""

import tensorflow as tf
from tensorflow_serving.apis import predict_pb2

from keras_covid.runtimes.signatures import Arrays

DEFAULT_NAME = "keras_covid"
MAX_MESSAGE_BYTES = 80 * 2**20  # the largest slice that can be read, in float32, and some more


def predict_request(name: str, signature: str, inputs: Arrays) -> predict_pb2.PredictRequest:
    request = predict_pb2.PredictRequest(model_spec={"name": name, "signature_name": signature})
    for key, array in inputs.items():
        request.inputs[key].CopyFrom(tf.make_tensor_proto(array))
    return request


def arrays(tensors: dict) -> Arrays:
    """From either form of a tensor: packed bytes, or typed lists."""
    return {key: tf.make_ndarray(tensor) for key, tensor in tensors.items()}
