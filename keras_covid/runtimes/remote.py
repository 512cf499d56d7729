"""A model on a stock TF Serving, over gRPC. Only pixels are sent."""

import logging
import re
import time
from dataclasses import dataclass
from pathlib import Path

import grpc
import numpy as np
from tensorflow_serving.apis import model_pb2, predict_pb2, prediction_service_pb2_grpc

from keras_covid.errors import UserError
from keras_covid.runs.card import ModelCard, parse_versioned
from keras_covid.runtimes.classifier import Slice, VersionGoneError
from keras_covid.runtimes.protos import MAX_MESSAGE_BYTES, arrays, predict_request
from keras_covid.runtimes.signatures import Arrays, SignatureClassifier

log = logging.getLogger(__name__)

ADDRESS = re.compile(
    r"grpc(?P<tls>s?)://(?P<host>(?:[\w.-]+|\[[\da-f:]+\]):\d{1,5})/(?P<name>[^/]+)"
    r"(?:/versions/(?P<version>\d{1,18})|/labels/(?P<label>[^/]+))?/?",
    re.IGNORECASE,
)
PAUSES = (0.2, 0.6, 1.5, 3.0)  # seconds before each further try at a server that is UNAVAILABLE


@dataclass(frozen=True)
class ConnectionOptions:
    timeout: float = 120  # seconds for each call
    ca_cert: Path | None = None  # None: gRPC's own list of authorities
    client_cert: Path | None = None
    client_key: Path | None = None


class Connection:
    def __init__(self, address: str, options: ConnectionOptions) -> None:
        if not (found := ADDRESS.fullmatch(address)):
            raise UserError(
                f"{address}: write grpc://HOST:PORT/NAME (grpcs:// for TLS), "
                "and then, if you like, /versions/N or /labels/LABEL"
            )
        if not 0 < options.timeout < 1e6:
            raise UserError(f"timeout = {options.timeout:g}: give a positive number of seconds")
        self.address, self.timeout = address, options.timeout
        self.spec = model_pb2.ModelSpec(name=found["name"], version_label=found["label"])
        if found["version"]:
            self.spec.version.value = int(found["version"])
        channel = _channel(found["host"], bool(found["tls"]), options)
        self._stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)

    def resolve(self) -> "RemoteClassifier":
        """The version that the address means at this moment."""
        reply = self.predict("describe", {"rows": np.zeros(1, np.int32)})
        facts = {name: rows[0] for name, rows in arrays(reply.outputs).items()}
        card = ModelCard.parse(parse_versioned(facts["card"], self.address), self.address)
        version, runtime = reply.model_spec.version.value, facts["runtime"].decode()
        return RemoteClassifier(self, version, card, runtime)

    def predict(
        self, signature: str, inputs: Arrays, version: int | None = None
    ) -> predict_pb2.PredictResponse:
        request = predict_request(self.spec.name, signature, inputs)
        request.model_spec.MergeFrom(self.spec)
        if version is not None:
            request.model_spec.version.value = version
        pauses = iter(PAUSES)
        while True:
            try:
                return self._stub.Predict(request, timeout=self.timeout)
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.UNAVAILABLE and (pause := next(pauses, 0)):
                    time.sleep(pause)
                    continue
                gone = error.code() == grpc.StatusCode.NOT_FOUND and version is not None
                details = " ".join((error.details() or "").split())
                kind = VersionGoneError if gone else UserError
                raise kind(f"{self.address}: {error.code().name}: {details}") from None


@dataclass
class RemoteClassifier(SignatureClassifier):
    connection: Connection
    version: int
    card: ModelCard
    runtime: str

    def call(self, signature: str, inputs: Arrays) -> Arrays:
        return arrays(self.connection.predict(signature, inputs, self.version).outputs)

    def packs(self, one: Slice) -> bool:
        """Strings are smaller, and a server can batch them whatever the slices' sizes."""
        return one.hounsfield or one.pixels.dtype == np.uint8

    def current(self) -> "RemoteClassifier":
        latest = self.connection.resolve()
        if latest.version != self.version:
            log.info("The server has moved from version %d to %d", self.version, latest.version)
        return latest


def _channel(host: str, tls: bool, options: ConnectionOptions) -> grpc.Channel:
    settings = [
        ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
        ("grpc.enable_http_proxy", 0),  # scans go to the server that was named, and nowhere else
        ("grpc.max_reconnect_backoff_ms", 1000),
    ]
    files = (options.ca_cert, options.client_key, options.client_cert)
    if not tls:
        if any(files):
            raise UserError(f"{host}: certificates are given, but TLS needs a grpcs:// address")
        return grpc.insecure_channel(host, settings)
    if bool(options.client_cert) != bool(options.client_key):
        raise UserError("a client certificate and its key go together")
    contents = (Path(file).read_bytes() if file else None for file in files)
    return grpc.secure_channel(host, grpc.ssl_channel_credentials(*contents), settings)
