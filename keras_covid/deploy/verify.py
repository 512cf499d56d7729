"""Whether a stock TF Serving would run an export, and answer as Keras does."""

from pathlib import Path

import keras
import numpy as np
from tensorflow.core.protobuf import saved_model_pb2

from keras_covid.data.dataset import COVIDX_CLASSES
from keras_covid.data.phantom import phantom_scan
from keras_covid.deploy.native import run_natively
from keras_covid.errors import ExportError
from keras_covid.layers.window import windowed

TOLERANCE = 1e-3  # in probability; GPUs multiply float32 with a 10-bit mantissa


def verify(folder: Path, classifier: keras.Model) -> float:
    """Returns the largest difference in any probability, or raises `ExportError`."""
    stored = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    graph = stored.meta_graphs[0].graph_def
    for function in graph.library.function:
        for node in function.node_def:
            compiled = "_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b
            if compiled or node.op.startswith("Xla"):
                raise ExportError("the export needs XLA, which TF Serving has off by default")
            if "PyFunc" in node.op:
                raise ExportError("the export calls Python, which TF Serving does not have")

    slices = np.concatenate([phantom_scan(label, 0, 1, size=192)[0] for label in COVIDX_CLASSES])
    images = windowed(slices, hounsfield=True)[..., None]
    batches = [images, images[:1, 16:-8:2]]  # another batch size and another shape
    signature = stored.meta_graphs[0].signature_def["serving_default"]
    feed, fetch = signature.inputs["images"].name, signature.outputs["probabilities"].name
    served = np.concatenate(run_natively(folder, feed, fetch, batches))
    expected = np.concatenate([classifier(batch, training=False) for batch in batches])
    difference = float(np.abs(served - expected).max())
    if not difference <= TOLERANCE:
        raise ExportError(f"the export's probabilities differ from Keras's by {difference:.2g}")
    return difference
