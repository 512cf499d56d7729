"""What the gRPC and REST routes both do."""

import contextlib
import logging
import re
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent import futures
from typing import Any

import numpy as np
import prometheus_client as prometheus
import tensorflow as tf
from grpc import StatusCode
from tensorflow.core.protobuf import error_codes_pb2, meta_graph_pb2
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, model_pb2

from keras_covid.runtimes.signatures import Arrays
from keras_covid.server.batcher import Batcher
from keras_covid.server.status import StatusError, invalid
from keras_covid.server.watcher import Loaded, Watcher

log = logging.getLogger(__name__)

MAX_ROWS = 256
MAX_CALLS = 128  # at once
Version = get_model_status_pb2.ModelVersionStatus


class Service:
    def __init__(self, name: str, watcher: Watcher) -> None:
        self.name = name
        self.watcher = watcher
        self._slots = threading.Semaphore(MAX_CALLS)
        self.metrics = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.metrics)
        shared: dict[str, Any] = {"namespace": "keras_covid", "registry": self.metrics}
        self._seconds = prometheus.Histogram(
            "request_seconds", "Time to answer", ("protocol", "code"), **shared
        )
        rows = prometheus.Histogram(
            "batch_rows", "Rows a batch", buckets=(1, 2, 4, 8, 16), **shared
        )
        self._batcher = Batcher(rows.observe)
        waiting = prometheus.Gauge("queue_rows", "Rows that wait", **shared)
        waiting.set_function(lambda: self._batcher.waiting)
        version = prometheus.Gauge("model_version", "The version served", **shared)
        version.set_function(lambda: watcher.loaded.version)

    @contextlib.contextmanager
    def request(self, protocol: str) -> Iterator[None]:
        """Admits and times a request, and lets nothing but a `StatusError` out of it."""
        started, code = time.monotonic(), StatusCode.OK
        admitted = self._slots.acquire(blocking=False)
        try:
            if not admitted:
                raise StatusError(StatusCode.UNAVAILABLE, "too many requests at once")
            yield
        except StatusError as error:
            code = error.code
            raise
        except Exception as error:
            code = StatusCode.INTERNAL
            log.error("A request failed with %s", type(error).__name__)
            raise StatusError(code, type(error).__name__) from error
        finally:
            if admitted:
                self._slots.release()
            self._seconds.labels(protocol, code.name).observe(time.monotonic() - started)

    def find(self, spec: model_pb2.ModelSpec) -> Loaded:
        self._require_name(spec)
        if spec.version_label:
            raise invalid(f"unknown version label: {spec.version_label}")
        loaded = self.watcher.loaded
        if spec.HasField("version") and spec.version.value != loaded.version:
            raise StatusError(StatusCode.NOT_FOUND, f"version {spec.version.value} is not loaded")
        return loaded

    def signature(self, loaded: Loaded, name: str) -> meta_graph_pb2.SignatureDef:
        if name not in loaded.model.signatures:
            known = ", ".join(sorted(loaded.model.signatures))
            raise StatusError(StatusCode.FAILED_PRECONDITION, f"no signature {name!r} in {known}")
        return loaded.model.signatures[name]

    def predict(
        self,
        loaded: Loaded,
        signature: str,
        inputs: Arrays,
        seconds: float,
        when_over: Callable[[Callable[[], Any]], Any] | None = None,
    ) -> Arrays:
        """`when_over` takes a function to call if the client goes away."""
        rows = {len(array) if array.ndim else 0 for array in inputs.values()}
        if len(rows) > 1 or not 0 < max(rows) <= MAX_ROWS:
            raise invalid(f"all inputs need the same number of rows, from 1 to {MAX_ROWS}")
        pending = self._batcher.submit(loaded.model, signature, inputs)
        if when_over:
            when_over(lambda: [each.cancel() for each in pending])
        deadline = time.monotonic() + seconds
        try:
            parts = [each.result(deadline - time.monotonic()) for each in pending]
        except futures.CancelledError:
            raise StatusError(StatusCode.CANCELLED, "the client has gone") from None
        except futures.TimeoutError:
            raise StatusError(StatusCode.DEADLINE_EXCEEDED, "timed out in the queue") from None
        except (tf.errors.InvalidArgumentError, ValueError) as error:
            raise invalid(_cause(error)) from None
        finally:
            for each in pending:
                each.cancel()
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def metadata(
        self, spec: model_pb2.ModelSpec
    ) -> get_model_metadata_pb2.GetModelMetadataResponse:
        loaded = self.find(spec)
        reply = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=self.spec_of(loaded))
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=loaded.model.signatures)
        reply.metadata["signature_def"].Pack(signatures)
        return reply

    def status(self, spec: model_pb2.ModelSpec) -> get_model_status_pb2.GetModelStatusResponse:
        self._require_name(spec)
        failure = {"error_code": error_codes_pb2.UNKNOWN, "error_message": "it does not load"}
        known = {
            version: Version(version=version, state=Version.END, status=failure)
            for version in list(self.watcher.broken)
        }
        serving = self.watcher.loaded.version
        known[serving] = Version(version=serving, state=Version.AVAILABLE, status={})
        asked = [spec.version.value] if spec.HasField("version") else sorted(known, reverse=True)
        if asked[0] not in known:
            raise StatusError(StatusCode.NOT_FOUND, f"version {asked[0]} is not loaded")
        states = [known[version] for version in asked]
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=states)

    def spec_of(self, loaded: Loaded, signature: str = "") -> model_pb2.ModelSpec:
        version = {"value": loaded.version}
        return model_pb2.ModelSpec(name=self.name, version=version, signature_name=signature)

    def _require_name(self, spec: model_pb2.ModelSpec) -> None:
        if not spec.name:
            raise invalid("the model's name is missing")
        if spec.name != self.name:
            raise StatusError(StatusCode.NOT_FOUND, f"no model {spec.name!r}, only {self.name!r}")


def require_inputs(given: Collection[str], signature: meta_graph_pb2.SignatureDef) -> None:
    if set(given) != set(signature.inputs):
        raise invalid(f"the inputs must be {sorted(signature.inputs)}, not {sorted(given)}")


def _cause(error: Exception) -> str:
    """TensorFlow wraps it in a stack trace, with this machine's paths."""
    text = str(error).split("Original stack trace")[0]
    lines = [line for line in map(str.strip, text.splitlines()) if not line.startswith("[[")]
    causes = [line for line in lines if line and not re.match(r"Graph exec|Detected at|\d+ ", line)]
    return next((line for line in reversed(causes) if 'File "' not in line), "invalid input")
