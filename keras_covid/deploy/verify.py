"""Whether a stock TF Serving would run an export, and answer as Keras does."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

from keras_covid.deploy.native import run_natively
from keras_covid.deploy.warm_up import phantom_slices, read_warm_up
from keras_covid.errors import ExportError
from keras_covid.inference.stored import ExportedModel
from keras_covid.layers.window import windowed

TOLERANCE = 1e-3  # in probability; GPUs multiply float32 with a 10-bit mantissa


def verify(folder: Path, classifier: keras.Model) -> float:
    """Returns the largest difference in any probability, or raises `ExportError`."""
    stored = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    _require_stock_ops(stored.meta_graphs[0])
    images = windowed(phantom_slices(), hounsfield=True)[..., None]
    batches = [images, images[:1, 16:-8:2]]  # another batch size and another shape
    signature = stored.meta_graphs[0].signature_def["serving_default"]
    feed, fetch = signature.inputs["images"].name, signature.outputs["probabilities"].name
    served = run_natively(folder, feed, fetch, batches)
    expected = [np.asarray(classifier(batch, training=False)) for batch in batches]

    # A server that cannot replay the warm-up requests does not load the version.
    model = ExportedModel(folder, optimise=False)
    eight_bit = np.asarray(classifier(np.round(images * 255) / 255, training=False))
    for name, inputs in read_warm_up(folder):
        try:
            outputs = model.call(name, inputs)
        except tf.errors.OpError as error:
            raise ExportError(f"the export's {name} signature fails: {error.message}") from None
        if "probabilities" in outputs:
            served.append(outputs["probabilities"])
            expected.append(eight_bit if name.endswith("encoded") else expected[0])
    difference = float(np.abs(np.concatenate(served) - np.concatenate(expected)).max())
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
