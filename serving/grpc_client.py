"""Classifies one 8-bit lung-window slice on a server, using nothing but tensorflow-serving-api.

python serving/grpc_client.py 127.0.0.1:8500 slice.png
"""

import sys
from pathlib import Path
from typing import Any

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

address, picture = sys.argv[1:]
stub = prediction_service_pb2_grpc.PredictionServiceStub(grpc.insecure_channel(address))


def call(signature: str, spec: dict[str, Any], **inputs: Any) -> predict_pb2.PredictResponse:
    request = predict_pb2.PredictRequest(
        model_spec={"name": "keras_covid", "signature_name": signature, **spec},
        inputs={name: tf.make_tensor_proto(value) for name, value in inputs.items()},
    )
    return stub.Predict(request, timeout=30)


described = call("describe", {}, rows=[0])
same_version = {"version": described.model_spec.version}
answer = call("encoded", same_version, image_bytes=[Path(picture).read_bytes()])

classes = tf.make_ndarray(described.outputs["classes"])[0]
probabilities = tf.make_ndarray(answer.outputs["probabilities"])[0]
for name, probability in zip(classes, probabilities, strict=True):
    print(f"{name.decode()} {probability:.4f}")
