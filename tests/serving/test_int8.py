"""`export --int8`, and `predict` and `serve` on its result, each in a watched process."""

import json
import os
import shutil

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

import keras_covid
from keras_covid.cli import main
from keras_covid.errors import ExportError, UserError
from keras_covid.exporting import agreement
from keras_covid.exporting import int8 as int8_export
from keras_covid.layers.window import windowed
from keras_covid.openvino.conversion import convert, save
from keras_covid.openvino.engine import Compiled, ov
from keras_covid.openvino.quantisation import candidates
from keras_covid.runs import openvino_card
from keras_covid.runs.card import EXPORT_EXTRAS
from keras_covid.runs.openvino_card import OPENVINO, PREPROCESS, OpenVINOCard
from keras_covid.runtimes import conversion
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.opening import open_classifier
from keras_covid.runtimes.signatures import pack
from tests.helpers import PLANTED_NAME, neck, python, randomise, volume, write_png, write_series
from tests.serving.servers import running

# Every Python process that starts with this on its path notes, and blocks, what would go out.
WATCH = """
import atexit, os, sys

def note(line):
    with open(os.environ["WATCH_LOG"], "a") as log:
        print(line, file=log)

def hook(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "urllib.Request"):
        if "127.0.0.1" not in repr(arguments):
            note(f"connection: {event}")
            raise OSError("blocked")

sys.addaudithook(hook)
atexit.register(lambda: "tensorflow" in sys.modules and note("tensorflow"))
"""


class Watched:
    def __init__(self, folder):
        self.home, self.log = folder / "home", folder / "log"
        self.home.mkdir()
        (folder / "sitecustomize.py").write_text(WATCH)
        # The telemetry stays quiet by itself where it sees that it is in CI.
        kept = {name: os.environ[name] for name in ("PATH", "KERAS_COVID_CACHE")}
        own = {"HOME": self.home, "PYTHONPATH": folder, "WATCH_LOG": self.log}
        own["MPLCONFIGDIR"] = folder / "fonts"  # NNCF imports Matplotlib, which lists them
        self.env = kept | {name: str(path) for name, path in own.items()}

    def seen(self):
        """Since the last call. Keras keeps its settings in the home directory."""
        assert {each.name for each in self.home.iterdir()} <= {".keras"}
        self.log.touch()
        lines = set(self.log.read_text().splitlines())
        self.log.unlink()
        return lines


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    return Watched(tmp_path_factory.mktemp("watched"))


@pytest.fixture(scope="module")
def int8(run, watched, tmp_path_factory):
    base = tmp_path_factory.mktemp("exports") / "int8"
    done = python("-m", "keras_covid.export", run, "--out", base, "--int8", env=watched.env)
    assert done.stdout == f"{base / '1'}\n", done.stderr
    assert watched.seen() == {"tensorflow"}
    return base / "1"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    pixels = volume("covid", 50, 8)
    pixels[:2] = neck(2)
    write_series(folder / "scan", pixels)
    write_png(folder / "slice.png", volume("pneumonia", 51, 1, 200)[0])
    write_png(folder / "blank.png", np.zeros((64, 64)))
    return folder


def by_slice(records):
    rows = [each for record in records for each in record.get("slices", []) if each["lung"]]
    return np.array([list(each["probabilities"].values()) for each in rows])


def test_it_is_quantised_checked_in_every_window_and_names_no_one(int8):
    card = OpenVINOCard.load(int8)
    assert card.runtime == "openvino-int8"
    assert list(card.agreement) == ["own window", "narrow window", "wide window", "dark window"]
    assert all(
        each.labels >= 0.99 and 0 < each.difference < 0.01 for each in card.agreement.values()
    )
    assert 'element_type="i8"' in (int8 / OPENVINO / "network.xml").read_text()
    for file in (int8 / OPENVINO).iterdir():
        assert PLANTED_NAME.encode() not in file.read_bytes()


def test_predict_answers_alike_without_tensorflow(int8, model, inputs, watched):
    done = python("-m", "keras_covid.predict", int8.parent, inputs, "--json", env=watched.env)
    assert watched.seen() == set()
    records, expected = list(map(json.loads, done.stdout.splitlines())), model.predict(inputs)
    assert [each.get("runtime") for each in records] == [None, *["openvino-int8"] * 2]
    assert [each.get("runtime") for each in expected] == [None, *["tensorflow"] * 2]
    for key in ("input", "label", "lungs"):
        assert [each.get(key) for each in records] == [each.get(key) for each in expected]
    assert by_slice(records).shape == (7, 3)
    assert_allclose(by_slice(records), by_slice(expected), atol=0.03)


@pytest.mark.parametrize("shape", [(150, 142), (1, 1), (2, 300), (31, 33), (700, 90)])
def test_slices_of_any_shape_and_layout_in_memory_are_cropped_as_by_tensorflow(int8, model, shape):
    rows, columns = (np.linspace(0, 700, side).astype(int) for side in shape)
    pixels = np.asfortranarray(volume(slices=1, size=720)[0][rows][:, columns])[::-1]
    image = windowed(pixels, hounsfield=True)
    (crop,) = Compiled(int8 / OPENVINO / PREPROCESS)(image)
    assert_allclose(crop[0], model.classifier.local.crop.one(image)[0], atol=2e-3)


def test_evaluate_and_explain_take_it(int8, run, inputs, tmp_path):
    assert main(["evaluate", str(int8.parent), str(run), "--out", str(tmp_path)]) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    own, theirs = (each["slice"] for each in (metrics, metrics["comparison"][0]))
    assert metrics["model"] == metrics["comparison"][0]["model"] | {"runtime": "openvino-int8"}
    assert own["count"] == theirs["count"] == 9
    assert 0 < abs(own["brier"]["value"] - theirs["brier"]["value"]) < 0.01
    assert "Scored with openvino-int8" in (tmp_path / "report.html").read_text()
    maps = []
    for name, model in {"int8": int8, "run": run}.items():
        arguments = [model, inputs / "slice.png", "--out", tmp_path / name, "--method=gradcam++"]
        assert main(["explain", *map(str, arguments), "--class=COVID"]) == 0
        maps.append(np.load(tmp_path / name / "scan-001" / "slice-0000.npz"))
    assert len(maps[0]) == 3
    for name in maps[1]:
        assert_allclose(maps[0][name], maps[1][name], atol=1e-3)


def test_serve_uses_it_says_so_and_refuses_what_the_saved_model_does(int8, inputs, watched):
    local, pixels = keras_covid.load(int8), volume(slices=2)
    images = windowed(pixels, hounsfield=True)[..., None]
    with running("embedded", int8.parent, env=watched.env) as server:
        remote = keras_covid.load(server.address)
        records = remote.predict(inputs)
        assert records[1]["runtime"] == "openvino-int8"
        assert_allclose(by_slice(records), by_slice(local.predict(inputs)), atol=2e-3)
        served = remote.classifier.call("serving_default", {"images": images})["probabilities"]
        assert_allclose(
            served, local.classifier.classify([Slice(e, True) for e in pixels]), atol=2e-3
        )
        hounsfield = pack([Slice(each, True) for each in pixels])[1]
        for signature, bad, cause in (
            ("serving_default", {"images": 255 * images}, "0..1"),
            ("serving_default", {"images": images.repeat(3, axis=3)}, "shape"),
            ("hounsfield", hounsfield | {"shape": hounsfield["shape"] + 1}, "rows x columns"),
            ("hounsfield", hounsfield | {"shape": hounsfield["shape"][:, 0]}, "shape"),
            ("encoded", {"image_bytes": np.array([b"text"], object)}, "PNG or JPEG"),
        ):
            with pytest.raises(UserError, match=f"INVALID_ARGUMENT.*{cause}"):
                remote.classifier.call(signature, bad)
    assert watched.seen() == set()


def test_a_damaged_fast_model_is_named(int8, tmp_path):
    shutil.copytree(int8 / EXPORT_EXTRAS, tmp_path / EXPORT_EXTRAS)
    os.truncate(tmp_path / OPENVINO / "network.bin", 1000)
    with pytest.raises(UserError, match=r"network\.xml: missing or damaged"):
        keras_covid.load(tmp_path)


@pytest.mark.parametrize(("there", "here"), [(a, b) for a in (False, True) for b in (False, True)])
def test_a_check_on_exact_sums_does_not_hold_where_they_saturate(
    there, here, tmp_path, monkeypatch
):
    card = OpenVINOCard(
        runtime="openvino-int8", quantised="", agreement={}, saturating=there, versions={}
    )
    (tmp_path / OPENVINO).mkdir(parents=True)
    (tmp_path / OPENVINO / "card.json").write_text(card.model_dump_json())
    monkeypatch.setattr(openvino_card, "saturating", lambda: here)
    assert bool(openvino_card.usable_openvino_card(tmp_path)) == ((there, here) != (False, True))


@pytest.mark.slow
def test_what_does_not_agree_is_not_published(small_run, tmp_path, monkeypatch):
    classifier, slices = open_classifier(small_run), agreement.RunSlices(small_run, None)
    crop = ov.opset13.parameter([1, 32, 32, 1])
    wrong = ov.Model([ov.opset13.constant(np.float32([1, 0, 0]))], [crop])
    monkeypatch.setattr(int8_export, "candidates", lambda *_: [("all", wrong)])
    (tmp_path / EXPORT_EXTRAS).mkdir()
    classifier.card.save(tmp_path / EXPORT_EXTRAS)
    assert int8_export.add_int8(classifier, slices, tmp_path).runtime == "openvino-float32"
    one = [Slice(volume()[1], True)]
    assert_allclose(open_classifier(tmp_path).classify(one), classifier.classify(one), atol=1e-4)
    shutil.rmtree(tmp_path / OPENVINO)
    monkeypatch.setattr(conversion, "TOLERANCE", -1)
    with pytest.raises(ExportError, match="without --int8"):
        int8_export.add_int8(classifier, slices, tmp_path)


@pytest.mark.slow
def test_predict_converts_a_run_once_and_again_if_it_changes(small_run, inputs, watched, tmp_path):
    copy = shutil.copytree(small_run, tmp_path / "run")
    expected = keras_covid.load(copy).predict(inputs)
    for loaded in ({"tensorflow"}, set()):
        done = python("-m", "keras_covid.predict", copy, inputs, "--json", env=watched.env)
        assert watched.seen() == loaded
        records = list(map(json.loads, done.stdout.splitlines()))
        assert records[1]["runtime"] == "openvino-float32"
        assert_allclose(by_slice(records), by_slice(expected), atol=1e-4)
    assert {each.name for each in copy.iterdir()} == {each.name for each in small_run.iterdir()}
    (copy / "model.keras").write_bytes(b"")
    assert main(["predict", str(copy), str(inputs)]) == 2


def test_tensorflow_answers_if_a_run_cannot_be_converted_or_kept(small_run, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_COVID_CACHE", str(tmp_path))
    monkeypatch.setattr(conversion, "TOLERANCE", -1)
    assert open_classifier(small_run, convert=True).runtime == "tensorflow"
    (tmp_path / "file").touch()
    monkeypatch.setenv("KERAS_COVID_CACHE", str(tmp_path / "file" / "cache"))
    assert open_classifier(small_run, convert=True).runtime == "tensorflow"


def test_it_asks_for_the_runs_own_data(small_run, phantoms, tmp_path, capsys):
    arguments = ["export", str(small_run), "--out", str(tmp_path / "base"), "--int8", "--data"]
    assert main([*arguments, str(tmp_path / "gone")]) == 2
    assert "if it has moved, give --data" in capsys.readouterr().err
    assert not list((tmp_path / "base").iterdir())
    moved = agreement.RunSlices(small_run, str(shutil.copytree(phantoms, tmp_path / "moved")))
    assert not set(moved.training.patients) & set(moved.validation.patients)


@pytest.mark.slow
def test_trans_cnn_converts_and_its_dense_layers_survive_as_convolutions(tmp_path):
    options = {"cnn": "resnet10", "image_size": 64, "width": 16, "num_layers": 2, "num_classes": 3}
    network = keras_covid.build_model("trans_cnn", None, training_heads=True, **options)
    for name in ("encoder_1", "encoder_2", "global_feature"):
        randomise(network.get_layer(name))
    network = type(network)(network.input, network.output["logits"])
    crops = list(np.random.default_rng(0).random((4, 1, 64, 64, 1), np.float32))
    graph = convert(lambda crop: keras.ops.softmax(network(crop))[0], crops[0].shape)
    logits = network(crops[0]).numpy()[0]

    def answer(graph):
        save(graph, tmp_path / "graph.xml")
        return Compiled(tmp_path / "graph.xml")(crops[0])[0]

    expected = np.exp(logits) / np.exp(logits).sum()
    assert_allclose(answer(graph), expected, atol=1e-5)
    parts, quantised = next(candidates(graph, crops))
    assert parts == "11 of 12 convolutions and 9 dense layers"
    assert_allclose(answer(quantised), expected, atol=0.02)


@pytest.mark.parametrize(
    ("labels", "difference", "fails"),
    [(0.99, 0.009, False), (0.98, 0.001, True), (1, 0.01, True)],
)
def test_both_labels_and_probabilities_must_agree(labels, difference, fails):
    found = openvino_card.Agreement(slices=100, labels=labels, difference=difference)
    assert agreement.fails(found) == fails


def test_memory_stays_flat_over_slices_of_many_sizes(int8):
    script = """
import re, sys
import numpy as np
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.opening import open_classifier

model = open_classifier(sys.argv[1])
for first in (400, 440, 600):
    model.classify(Slice(np.zeros((n, 1000 - n), "i2"), True) for n in range(first, first + 160))
    print(re.findall(r"VmRSS:\\s+(\\d+)", open("/proc/self/status").read())[0])
"""
    warm, _, last = map(int, python("-c", script, int8).stdout.split())
    assert last - warm < 60_000  # kB
