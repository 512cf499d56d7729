"""An export's SavedModel, run in a session as TF Serving runs it.

`tf.saved_model.load` would rebuild the graph in Python, and so run exports that the server cannot.
"""

from functools import cached_property
from pathlib import Path

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

from keras_covid.errors import UserError
from keras_covid.runs.card import EXPORT_EXTRAS, ModelCard
from keras_covid.runtimes.keras import Local
from keras_covid.runtimes.signatures import Arrays, SignatureClassifier
from keras_covid.threads import cores


class SavedModelClassifier(SignatureClassifier):
    def __init__(self, folder: Path, optimise: bool = True) -> None:
        """Optimising takes seconds for each signature, which one call does not earn back."""
        self.card, self.folder = ModelCard.load(folder / EXPORT_EXTRAS), folder
        self.calls_at_once = cores()  # slices of different sizes cannot share a call
        options = tf.compat.v1.ConfigProto()
        options.graph_options.rewrite_options.disable_meta_optimizer = not optimise
        self.session = tf.compat.v1.Session(graph=tf.Graph(), config=options)
        try:
            stored = tf.compat.v1.saved_model.load(self.session, ["serve"], str(folder))
        except (OSError, ValueError, RuntimeError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{folder}: not a whole SavedModel") from error
        self.signatures = {
            name: ports for name, ports in stored.signature_def.items() if not name.startswith("__")
        }

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        ports = self.signatures[signature]
        return self.session.run(
            {name: port.name for name, port in ports.outputs.items()},
            {port.name: inputs[name] for name, port in ports.inputs.items()},
        )

    @cached_property
    def local(self) -> Local:
        stored = tf.train.load_checkpoint(str(self.folder / "variables" / "variables"))
        graph = TrackableObjectGraph.FromString(stored.get_tensor("_CHECKPOINTABLE_OBJECT_GRAPH"))
        # Format 1 lists its variables, and format 2 keys them by name.
        weights = {
            each.full_name
            if child.local_name.isdecimal()
            else child.local_name: each.checkpoint_key
            for node in graph.nodes
            for child in node.children
            for each in graph.nodes[child.node_id].attributes
        }
        return Local(self.card, {name: stored.get_tensor(key) for name, key in weights.items()})
