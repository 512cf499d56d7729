"""Whether a stock TF Serving would run an export, and answer as Keras does."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

from keras_covid.data.phantom import phantom_slices
from keras_covid.errors import ExportError
from keras_covid.exporting.warm_up import read_warm_up
from keras_covid.layers.window import windowed
from keras_covid.runtimes.saved_model import SavedModelClassifier
from keras_covid.runtimes.signatures import Arrays
from keras_covid.threads import cores

TOLERANCE = 1e-3  # in probability; GPUs multiply float32 with a 10-bit mantissa


def verify(folder: Path, stored_model: keras.Model) -> float:
    """Returns the largest difference in any probability, or raises `ExportError`.

    `stored_model` is the run's `model.keras`, from which the signatures were not traced.
    """
    stored = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    _require_stock_ops(stored.meta_graphs[0])
    images = windowed(phantom_slices(), hounsfield=True)[..., None]
    other = images[:1, 16:-8:2]  # another batch size and another shape
    exact, eight_bit, reshaped = (
        np.asarray(stored_model(each)) for each in (images, np.round(images * 255) / 255, other)
    )
    # A server that cannot replay the warm-up requests does not load the version.
    calls = [
        (name, inputs, eight_bit if name.endswith("encoded") else exact)
        for name, inputs in read_warm_up(folder)
    ]
    calls.append(("serving_default", {"images": other}, reshaped))
    model = SavedModelClassifier(folder, optimise=False)

    def difference_in(name: str, inputs: Arrays, answer: np.ndarray) -> float:
        try:
            outputs = model.call(name, inputs)
        except tf.errors.OpError as error:
            reason = " ".join(error.message.split("Original stack trace")[0].split())[-1000:]
            raise ExportError(f"the export's {name} signature fails: {reason}") from None
        return np.abs(outputs.get("probabilities", answer) - answer).max()

    with ThreadPoolExecutor(cores()) as pool:  # a signature's first call is slow, and uses one core
        difference = float(np.max(list(pool.map(lambda call: difference_in(*call), calls))))
    if not difference <= TOLERANCE:
        raise ExportError(f"the export's probabilities differ from Keras's by {difference:.2g}")
    return difference


def _require_stock_ops(stored: meta_graph_pb2.MetaGraphDef) -> None:
    for function in stored.graph_def.library.function:
        for node in function.node_def:
            compiled = "_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b
            if compiled or node.op.startswith("Xla"):
                raise ExportError("the export needs XLA, which TF Serving has off by default")
            if "PyFunc" in node.op:
                raise ExportError("the export calls Python, which TF Serving does not have")
