"""The client against a mock on loopback, for what our own server cannot be made to do."""

import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

import keras_covid
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes import remote
from tests.helpers import PLANTED_NAME, volume, write_series


class Mock:
    """Version N answers class N. `before` is called with each request's context."""

    def __init__(self, card):
        self.card, self.loaded, self.requests = card, [1], []
        self.before = lambda context: None

    def predict(self, request, context):
        self.requests.append(request)
        self.before(context)
        spec = request.model_spec
        version = spec.version.value or {"stable": 1, "": max(self.loaded)}[spec.version_label]
        if version not in self.loaded:
            context.abort(grpc.StatusCode.NOT_FOUND, "unloaded")
        if spec.signature_name == "describe":
            outputs = {"card": [self.card.model_dump_json()], "runtime": ["tensorflow"]}
        else:
            rows = len(request.inputs["pixels"].string_val)
            outputs = {"probabilities": np.eye(3, dtype="float32")[[version] * rows]}
        return predict_pb2.PredictResponse(
            model_spec={"name": spec.name, "version": {"value": version}},
            outputs={name: tf.make_tensor_proto(value) for name, value in outputs.items()},
        )


@pytest.fixture
def start(small_run, monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", (0.01,) * 4)
    mock, server = Mock(ModelCard.load(small_run)), grpc.server(ThreadPoolExecutor(2))
    routes = prediction_service_pb2_grpc.PredictionServiceServicer()
    routes.Predict = mock.predict
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(routes, server)

    def start(credentials=None):
        if credentials:
            port = server.add_secure_port("127.0.0.1:0", credentials)
        else:
            port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        return mock, f"grpc{'s' * bool(credentials)}://127.0.0.1:{port}/m"

    yield start
    server.stop(0).wait()


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return write_series(tmp_path_factory.mktemp(PLANTED_NAME), volume(slices=40))


def labels(record):
    return {each["label"] for each in record["slices"]}


@pytest.mark.parametrize(("loaded", "label"), [([2], "covid"), ([1, 2], "pneumonia")])
def test_a_scan_is_never_scored_by_two_versions(start, scan, loaded, label):
    mock, address = start()
    model = keras_covid.load(address)

    def swap(context):
        if len(mock.requests) == 4:  # after the first chunk
            mock.loaded = loaded

    mock.before = swap
    assert labels(model.predict(scan)[0]) == {label}
    assert labels(model.predict(scan)[0]) == {"covid"}
    assert all(PLANTED_NAME.encode() not in each.SerializeToString() for each in mock.requests)


def test_a_version_or_label_is_kept_to(start, scan):
    mock, address = start()
    mock.loaded = [1, 2]
    models = [keras_covid.load(f"{address}/{end}") for end in ("versions/1", "labels/stable")]
    assert [labels(model.predict(scan)[0]) for model in models] == [{"pneumonia"}] * 2
    mock.loaded = [2]
    (record,) = models[0].predict(scan)
    assert (record["status"], "NOT_FOUND" in record["reason"]) == ("error", True)


def test_only_unavailable_is_tried_again_and_not_for_ever(start):
    mock, address = start()
    for code, failures, calls in [("UNAVAILABLE", 2, 3), ("UNAVAILABLE", 9, 5), ("INTERNAL", 9, 1)]:

        def fail(context, code=code, failures=failures):
            if len(mock.requests) <= failures:
                context.abort(grpc.StatusCode[code], "busy")

        mock.requests, mock.before = [], fail
        if calls > failures:
            keras_covid.load(address)
        else:
            with pytest.raises(keras_covid.UserError, match=f"{code}: busy"):
                keras_covid.load(address)
        assert len(mock.requests) == calls
    mock.before = lambda context: time.sleep(0.5)
    with pytest.raises(keras_covid.UserError, match="DEADLINE_EXCEEDED"):
        keras_covid.load(address, timeout=0.1)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_checks_both_sides(start, tmp_path):
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    pair = (key.read_bytes(), cert.read_bytes())
    _, address = start(grpc.ssl_server_credentials([pair], pair[1], require_client_auth=True))
    own = {"client_cert": cert, "client_key": key}
    assert keras_covid.load(address, ca_cert=cert, **own).card.classes[2] == "covid"
    for lacking in (own, {"ca_cert": cert}):
        with pytest.raises(keras_covid.UserError, match="UNAVAILABLE"):
            keras_covid.load(address, **lacking)
