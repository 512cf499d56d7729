"""The requests that a server replays before a version takes traffic. They hold only phantoms."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from keras_covid.data.phantom import phantom_slices
from keras_covid.layers.window import windowed
from keras_covid.runs.card import EXPORT_EXTRAS
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.protos import DEFAULT_NAME, arrays, predict_request
from keras_covid.runtimes.signatures import Arrays, pack

WARM_UP = f"{EXPORT_EXTRAS}/tf_serving_warmup_requests"


def write_warm_up(folder: Path) -> None:
    slices = phantom_slices()
    images = windowed(slices, hounsfield=True)
    calls = {
        "serving_default": {"images": images[..., None]},
        "describe": {"rows": np.zeros(1, np.int32)},
    }
    for form, inputs in (
        pack([Slice(e, True) for e in slices]),
        pack([*map(Slice.of_windowed, images)]),
    ):
        calls[form] = inputs
        calls[f"gradcam_{form}"] = inputs | {"target": np.full(len(slices), -1, np.int32)}
    scans = np.array([each.tobytes() for each in slices.astype("<i2")], object)  # of one slice each
    calls["scan"] = {"pixels": scans, "shape": np.array([(1, *e.shape) for e in slices], np.int32)}
    with tf.io.TFRecordWriter(str(folder / WARM_UP)) as writer:
        for signature, inputs in calls.items():
            request = predict_request(DEFAULT_NAME, signature, inputs)
            entry = prediction_log_pb2.PredictionLog(predict_log={"request": request})
            writer.write(entry.SerializeToString())


def read_warm_up(folder: Path) -> Iterator[tuple[str, Arrays]]:
    for record in tf.compat.v1.io.tf_record_iterator(str(folder / WARM_UP)):
        request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
        yield request.model_spec.signature_name, arrays(request.inputs)
