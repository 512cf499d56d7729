"""TF Serving's protocol, through the stock stubs and plain HTTP, against each kind of server."""

import base64
import http.client
import io
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
from grpc import StatusCode
from numpy.testing import assert_allclose
from PIL import Image
from tensorflow_serving.apis import get_model_metadata_pb2, predict_pb2, prediction_service_pb2_grpc

import keras_covid
from keras_covid.cli import main
from keras_covid.exporting.versions import roll_back
from keras_covid.layers.window import windowed
from keras_covid.runtimes.keras import load_stored_model
from tests.helpers import python, volume, write_png, write_series
from tests.serving.servers import KINDS, NAME, running

IMAGES = windowed(volume(slices=2), hounsfield=True)[..., None]
MODEL = f"/v1/models/{NAME}"


@pytest.fixture(scope="module", params=KINDS)
def server(request, small_export):
    with running(request.param, small_export.parent) as server:
        yield server


@pytest.fixture(scope="module")
def expected(small_run):
    classifier = load_stored_model(small_run)
    return lambda images: classifier(np.float32(images)).numpy()


def stub(server):
    return prediction_service_pb2_grpc.PredictionServiceStub(server.channel)


def predict(server, inputs, outputs=(), **spec):
    request = predict_pb2.PredictRequest(model_spec={"name": NAME} | spec, output_filter=outputs)
    for name, value in inputs.items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
    return stub(server).Predict(request, timeout=60)


def probabilities(reply):
    return np.reshape(reply.outputs["probabilities"].float_val, (-1, 3))


def rest(server, path, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", server.rest_port, timeout=60)
    content = body if body is None or isinstance(body, str) else json.dumps(body)
    connection.request("GET" if body is None else "POST", path, content)
    reply = connection.getresponse()
    text = reply.read()
    return reply.status, json.loads(text) if text.startswith(b"{") else text.decode()


def encoded(pixels, kind="PNG"):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind)
    return stream.getvalue()


def hounsfield(pixels):
    return {"pixels": [pixels.tobytes()], "shape": np.int32([pixels.shape])}


def test_predict_names_its_version_and_filters_outputs(server, expected):
    reply = predict(server, {"images": np.tile(IMAGES, (20, 1, 1, 1))})
    spec = reply.model_spec
    assert (spec.name, spec.version.value, spec.signature_name) == (NAME, 1, "serving_default")
    assert_allclose(probabilities(reply), np.tile(expected(IMAGES), (20, 1)), atol=1e-5)
    inputs = hounsfield(volume()[0]) | {"target": [-1]}
    maps = predict(server, inputs, ["heat_map"], signature_name="gradcam_hounsfield").outputs
    assert {name: tf.make_ndarray(each).shape for name, each in maps.items()} == {
        "heat_map": (1, 64, 64)
    }


def test_clients_with_different_sizes_at_once_each_get_their_own_answer(server, expected):
    slices = [volume("covid", seed, 1, size)[0] for seed, size in enumerate((512, 768, 96, 100))]
    greys = [np.round(255 * windowed(each, True)).astype("u1") for each in slices]
    jpeg = encoded(greys[2], "JPEG")
    calls = [("hounsfield", hounsfield(each), windowed(each, True)) for each in slices]
    calls += [("hounsfield", hounsfield(np.float32(slices[3])), windowed(slices[3], True))]
    calls += [("encoded", {"image_bytes": [encoded(each)]}, each / 255) for each in greys]
    calls += [("encoded", {"image_bytes": [jpeg]}, np.asarray(Image.open(io.BytesIO(jpeg))) / 255)]
    right = [expected(image[None, ..., None]) for *_, image in calls]
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda c: predict(server, c[1], signature_name=c[0]), calls * 4)
    for reply, wanted in zip(replies, right * 4, strict=True):
        assert_allclose(probabilities(reply), wanted, atol=2e-6)


def with_header(width, height):
    content = encoded(np.zeros((4, 4), "u1"))
    return content[:16] + np.array([width, height], ">u4").tobytes() + content[24:]


@pytest.mark.parametrize(
    ("inputs", "options", "code"),
    [
        ({"images": IMAGES}, {"name": "other"}, StatusCode.NOT_FOUND),
        ({"images": IMAGES}, {"version": {"value": 9}}, StatusCode.NOT_FOUND),
        ({"images": IMAGES}, {"name": ""}, StatusCode.INVALID_ARGUMENT),
        ({"images": IMAGES}, {"version_label": "canary"}, StatusCode.INVALID_ARGUMENT),
        ({"images": IMAGES}, {"signature_name": "other"}, StatusCode.FAILED_PRECONDITION),
        ({"images": IMAGES}, {"outputs": ["other"]}, StatusCode.INVALID_ARGUMENT),
        ({"images": IMAGES}, {"outputs": ["probabilities"] * 2}, StatusCode.INVALID_ARGUMENT),
        *[
            (inputs, {"signature_name": signature}, StatusCode.INVALID_ARGUMENT)
            for signature, inputs in [
                ("", {}),
                ("", {"image": IMAGES}),
                ("", {"images": IMAGES, "extra": IMAGES}),
                ("", {"images": IMAGES.astype("float64")}),
                ("", {"images": IMAGES * 255}),
                ("", {"images": IMAGES[..., 0]}),
                ("", {"images": np.float32(0)}),
                ("", {"images": np.zeros((257, 4, 4, 1), "float32")}),
                ("encoded", {"image_bytes": [b""]}),
                ("encoded", {"image_bytes": [b"\x89PNG"]}),
                ("encoded", {"image_bytes": [with_header(20_000, 20_000)]}),
                ("encoded", {"image_bytes": [encoded(np.zeros((4, 4), "u2"))]}),
                ("hounsfield", {"pixels": [b"12"], "shape": [[4, 4]]}),
                ("hounsfield", {"pixels": [b"12"], "shape": [[-1, -1]]}),
                ("hounsfield", hounsfield(np.full((4, 4), np.nan, "float32"))),
                ("gradcam_hounsfield", hounsfield(volume()[0]) | {"target": [3]}),
            ]
        ],
    ],
)
def test_a_fault_gets_its_status_code(server, inputs, options, code):
    with pytest.raises(grpc.RpcError) as caught:
        predict(server, inputs, **options)
    assert caught.value.code() == code


def test_metadata_and_status(server):
    request = get_model_metadata_pb2.GetModelMetadataRequest(model_spec={"name": NAME})
    with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
        stub(server).GetModelMetadata(request)
    request.metadata_field.append("signature_def")
    signatures = get_model_metadata_pb2.SignatureDefMap()
    assert stub(server).GetModelMetadata(request).metadata["signature_def"].Unpack(signatures)
    assert list(signatures.signature_def["serving_default"].inputs) == ["images"]

    _, metadata = rest(server, f"{MODEL}/metadata")
    assert metadata["model_spec"]["version"] == "1"
    assert "describe" in metadata["metadata"]["signature_def"]["signature_def"]
    state = {
        "version": "1",
        "state": "AVAILABLE",
        "status": {"error_code": "OK", "error_message": ""},
    }
    assert rest(server, f"{MODEL}/versions/1") == (200, {"model_version_status": [state]})


def test_rest_in_row_and_columnar_form(server, expected):
    path, images = f"{MODEL}:predict", IMAGES.tolist()
    for body, key in [
        ({"instances": images}, "predictions"),
        ({"instances": [{"images": each} for each in images]}, "predictions"),
        ({"inputs": images}, "outputs"),
        ({"inputs": {"images": images, "ignored": 1}}, "outputs"),
    ]:
        assert_allclose(rest(server, path, body)[1][key], expected(IMAGES), atol=1e-5)
    pixels = volume(slices=2)[0]
    row = {"pixels": {"b64": base64.b64encode(pixels.tobytes()).decode()}, "shape": pixels.shape}
    _, reply = rest(server, path, {"signature_name": "hounsfield", "instances": [row]})
    assert_allclose(reply["predictions"], expected(IMAGES[:1]), atol=1e-5)
    _, reply = rest(server, path, {"signature_name": "describe", "instances": [0, 0]})
    assert reply["predictions"][1]["classes"] == ["normal", "pneumonia", "covid"]
    assert {"thresholds", "scan_rule"} < set(json.loads(reply["predictions"][0]["card"]))


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/models/other", None, 404),
        (f"{MODEL}/versions/9:predict", {"instances": [0]}, 404),
        ("/v1/nonsense", None, 400),
        *[
            (f"{MODEL}:predict", body, 400)
            for body in (
                "{",
                [],
                {},
                {"instances": []},
                {"instances": [0], "inputs": [0]},
                {"instances": [[[[0], [0, 1]]]]},
                {"instances": [[[["0"]]]]},
                {"signature_name": "other", "instances": [0]},
                {"signature_name": "encoded", "instances": [{"b64": "?"}]},
            )
        ],
    ],
)
def test_a_rest_fault_gets_its_status_and_an_error(server, path, body, status):
    found, reply = rest(server, path, body)
    assert (found, list(reply)) == (status, ["error"])


def test_the_clients_give_the_local_records(server, small_run, tmp_path):
    write_series(tmp_path / "scan", volume(slices=20))
    picture = write_png(tmp_path / "lone.png", volume("normal")[0])
    inputs = [tmp_path, tmp_path / "absent"]
    local, remote = (keras_covid.load(each).predict(inputs) for each in (small_run, server.address))

    def rounded(records):
        return json.loads(
            json.dumps(records), parse_float=lambda x: pytest.approx(float(x), abs=1e-6)
        )

    assert remote == rounded(local)
    assert [record["status"] for record in remote][-1] == "error"

    example = Path(__file__).parents[2] / "serving" / "grpc_client.py"
    assert "import keras_covid" not in example.read_text()
    result = python(example, f"127.0.0.1:{server.port}", picture)
    printed = {name: float(value) for name, value in map(str.split, result.stdout.splitlines())}
    assert printed == pytest.approx(local[0]["probabilities"], abs=1e-3), result.stderr


def test_evaluate_and_explain_take_a_server(server, small_run, tmp_path, capsys):
    assert main(["evaluate", server.address, str(small_run), "--out", str(tmp_path)]) == 0
    remote = json.loads((tmp_path / "metrics.json").read_text())
    local = remote["comparison"][0]
    assert remote["model"] == local["model"]
    for name, scores in local["stress"].items():
        assert remote["stress"][name]["confidence"] == pytest.approx(scores["confidence"], abs=1e-4)
    picture = write_png(tmp_path / "slice.png", volume()[0])
    explain = ["explain", server.address, str(picture), "--out", str(tmp_path / "maps")]
    assert (main(explain), main([*explain, "--method=scorecam"])) == (0, 2)
    assert "Grad-CAM only" in capsys.readouterr().err
    assert list(np.load(tmp_path / "maps" / "scan-001" / "slice-0000.npz")) == ["gradcam_combined"]


@pytest.mark.parametrize("kind", KINDS)
def test_versions_swap_under_load_and_a_broken_one_changes_nothing(kind, small_export, tmp_path):
    base = shutil.copytree(small_export.parent, tmp_path / "base")
    versions, done = [], threading.Event()

    def add(version, broken=False):
        copy = shutil.copytree(small_export, base / "copy")
        if broken:
            next(copy.glob("variables/*.data-*")).write_bytes(b"half")
        copy.rename(base / str(version))

    def load(server):
        while not done.is_set():
            versions.append(predict(server, {"images": IMAGES}).model_spec.version.value)

    with running(kind, base) as server, ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(load, server) for _ in range(2)]
        try:
            add(2)
            server.wait_for(2)
            add(3, broken=True)
            server.wait_for(3, "END")
            assert predict(server, {"images": IMAGES}).model_spec.version.value == 2
            shutil.rmtree(base / "3")
            assert roll_back(base) == base / "1"
            server.wait_for(1)
        finally:
            done.set()
        for each in clients:
            each.result()
        assert set(versions) == {1, 2}
        if kind != "embedded":
            return
        health = {"status": "ok", "version": 1, "runtime": "tensorflow"}
        assert rest(server, "/healthz") == (200, health)
        answered = 'request_seconds_count{code="OK",protocol="grpc"} '
        assert float(rest(server, "/metrics")[1].split(answered)[1].split()[0]) >= len(versions)
        request = predict_pb2.PredictRequest(model_spec={"name": NAME})
        request.inputs["images"].CopyFrom(tf.make_tensor_proto(0.5, shape=(10**4,) * 3 + (1,)))
        with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
            stub(server).Predict(request)
        request.inputs["images"].CopyFrom(
            tf.make_tensor_proto(np.zeros((256, 128, 128, 1), "float32"))
        )
        open_requests = [stub(server).Predict.future(request) for _ in range(3)]
        open_requests[0].result()
        server.process.terminate()
        assert [len(probabilities(each.result())) for each in open_requests] == [256] * 3
        assert server.process.wait(60) == 0
