import io
import json
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from numpy.testing import assert_allclose
from PIL import Image, ImageOps
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.config import model_server_config_pb2

from keras_covid.errors import ExportError, UserError
from keras_covid.exporting import saved_model
from keras_covid.exporting.signatures import IMAGES
from keras_covid.exporting.unpacking import unpack
from keras_covid.exporting.verify import verify
from keras_covid.exporting.warm_up import read_warm_up
from keras_covid.layers.window import windowed
from keras_covid.runs.card import ModelCard
from keras_covid.runs.folders import find_run, remember_run
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.keras import load_stored_model
from keras_covid.runtimes.opening import open_classifier
from keras_covid.runtimes.protos import DEFAULT_NAME
from keras_covid.runtimes.saved_model import SavedModelClassifier
from tests.helpers import PLANTED_NAME, neck, volume, whole_chest


def test_the_signature_takes_slices_of_any_size(run, exported):
    model = tf.saved_model.load(str(exported))
    signature, classifier = model.signatures["serving_default"], load_stored_model(run)
    assert signature.structured_input_signature[1] == {"images": IMAGES}
    for size in (96, 300):
        images = windowed(volume(size=size), hounsfield=True)[..., None]
        assert_allclose(signature(images=images)["probabilities"], classifier(images), atol=1e-5)
    for wrong in (255 * images, np.repeat(images, 3, axis=-1), np.full_like(images, np.nan)):
        with pytest.raises((tf.errors.InvalidArgumentError, TypeError)):
            signature(images=wrong)


def test_it_holds_the_classes_each_weight_once_and_no_identity(run, exported):
    card = json.loads((exported / "assets.extra" / "card.json").read_text())
    assert (exported.name, card["classes"]) == ("1", ["normal", "pneumonia", "covid"])
    stored = sum(path.stat().st_size for path in (exported / "variables").iterdir())
    assert stored == pytest.approx(4 * load_stored_model(run).count_params(), rel=0.01)
    assert "non-commercial" in (exported / "assets.extra" / "lung-finder-NOTICE.txt").read_text()
    for path in (run / "model.keras", *exported.rglob("*")):
        if path.is_file():
            for secret in (PLANTED_NAME, "synthetic-covid", "vit_logits", str(run.parent)):
                assert secret.encode() not in path.read_bytes(), path


def test_versions_count_up_and_a_failed_check_publishes_nothing(small_run, tmp_path, monkeypatch):
    (tmp_path / "007").mkdir()
    assert saved_model.export(small_run, tmp_path) == tmp_path / "8"

    def with_other_weights(folder, classifier):
        assert not any(path.name.isdecimal() for path in (folder, folder.parent))
        classifier.get_layer("logits").bias.assign([0.1, 0, 0])
        return verify(folder, classifier)

    monkeypatch.setattr(saved_model, "verify", with_other_weights)
    with pytest.raises(ExportError, match="differ from Keras's"):
        saved_model.export(small_run, tmp_path)
    names = sorted(path.name for path in tmp_path.iterdir() if path.name != ".lock")
    assert names == ["007", "8", "batching.config", "models.config"]
    config = model_server_config_pb2.ModelServerConfig()
    text_format.Parse((tmp_path / "models.config").read_text(), config)
    assert config.model_config_list.config[0].name == DEFAULT_NAME


def test_an_unfinished_or_newer_run_is_refused(small_run, tmp_path):
    with pytest.raises(UserError, match="not a finished run"):
        saved_model.export(tmp_path, tmp_path / "base")
    (tmp_path / "card.json").write_text('{"format_version": 99}')
    with pytest.raises(UserError, match="newer keras_covid"):
        saved_model.export(tmp_path, tmp_path / "base")


@pytest.fixture
def toy():
    images = keras.Input((None, None, 1))
    return keras.Model(
        images, keras.layers.Dense(2, "softmax")(keras.layers.GlobalMaxPool2D()(images))
    )


def save(folder, function, tracked):
    module = tf.Module()
    module.tracked = tracked
    serve = tf.function(
        lambda images: {"probabilities": function(images)},
        input_signature=[IMAGES],
        autograph=False,
    )
    tf.saved_model.save(module, str(folder), {"serving_default": serve})


def test_the_check_fails_on_an_export_that_only_python_can_run(small_run, small_export, tmp_path):
    """The server finds no value for the weights, though `tf.saved_model.load` restores them."""
    path = shutil.copytree(small_export, tmp_path / "1") / "saved_model.pb"
    stored = saved_model_pb2.SavedModel.FromString(path.read_bytes())
    stored.meta_graphs[0].saver_def.restore_op_name = "NoOp"
    path.write_bytes(stored.SerializeToString())
    loaded = tf.saved_model.load(str(path.parent))
    answer = loaded.signatures["serving_default"](images=tf.ones((1, 2, 2, 1)))
    assert answer["probabilities"].shape == (1, 3)
    with pytest.raises(ExportError, match="Could not find variable"):
        verify(path.parent, load_stored_model(small_run))


def test_every_signature_is_warmed_up_and_keeps_its_rows_apart(exported):
    model, calls = SavedModelClassifier(exported), dict(read_warm_up(exported))
    assert calls.keys() == model.signatures.keys()
    for name, inputs in calls.items():
        together = model.call(name, {key: value[[0, -1]] for key, value in inputs.items()})
        alone = model.call(name, {key: value[-1:] for key, value in inputs.items()})
        for key, value in alone.items():
            assert together[key][1:].ravel().tolist() == pytest.approx(
                value.ravel().tolist(), abs=1e-3
            )


@pytest.mark.parametrize("need", ["XLA", "Python"])
def test_the_check_fails_on_what_the_server_lacks(toy, tmp_path, need):
    functions = {
        "XLA": tf.function(toy, jit_compile=True),
        "Python": lambda images: tf.numpy_function(np.asarray, [toy(images)], tf.float32),
    }
    save(tmp_path, functions[need], [weight.value for weight in toy.weights])
    with pytest.raises(ExportError, match=need):
        verify(tmp_path, toy)


def test_slices_of_mixed_sizes_and_units_keep_their_order(small_run, small_export):
    planes = [volume(seed=n, size=96 + 8 * (n % 3))[0] for n in range(7)]
    slices = [Slice(each, True) for each in planes]
    slices[3] = Slice.of_windowed(slices[3].windowed())
    one_by_one = np.concatenate([*map(open_classifier(small_run).classify, zip(slices))])
    assert np.abs(np.diff(one_by_one, axis=0)).max(axis=1).min() > 1e-5
    assert_allclose(open_classifier(small_export).classify(slices), one_by_one, atol=1e-6)


def test_an_export_finds_its_run_but_not_another_in_its_place(small_run, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_COVID_CACHE", str(tmp_path / "cache"))
    run, card = shutil.copytree(small_run, tmp_path / "run"), ModelCard.load(small_run)
    assert find_run(card) is None
    remember_run(run)
    assert find_run(card) == run
    card.model_copy(update={"temperature": 9}).save(run)
    assert find_run(card) is None


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_encoded_pictures_are_turned_as_their_exif_says(kind):
    read = tf.function(lambda content: unpack("encoded", content), autograph=False)
    picture = Image.fromarray(np.uint8(255 * windowed(volume()[0], hounsfield=True)))

    def saved(**options):
        picture.save(stream := io.BytesIO(), kind, **options)
        return stream

    for orientation in range(10):
        for endian in "<>":
            exif = Image.Exif()
            exif.update({0x010F: "maker", 0x0112: orientation})
            exif.endian = endian
            stream = saved(exif=exif)
            expected = np.asarray(ImageOps.exif_transpose(Image.open(stream))) / 255
            assert_allclose(read(tf.constant(stream.getvalue())), expected, atol=0.01)
    for broken in (
        b"",
        b"Exif\0\0",
        b"Exif\0\0II*\0\xff\xff\0\0",
        b"Exif\0\0MM\0*\0\0\0\x08\xff\xff",
    ):
        assert read(tf.constant(saved(exif=broken).getvalue())).shape == (88, 96)


def test_the_scan_signature_answers_as_predict_does(model, exported):
    def call(*scans):
        pixels = np.array([each.tobytes() for each in scans], object)
        return served.call("scan", {"pixels": pixels, "shape": [each.shape for each in scans]})

    served, ill = SavedModelClassifier(exported, optimise=False), volume("covid", 70, 14)
    grey = np.uint8(255 * windowed(volume("normal", 71, 1), True))
    scans = (ill, whole_chest(30, 200, lesion=0.15)[0].astype("f4"), grey)
    found = call(*scans)
    for row, record in enumerate(model.predict(*scans)):
        assert_allclose(found["probabilities"][row], [*record["probabilities"].values()], atol=0.05)
        assert found["involvement"][row] == pytest.approx(record["lungs"]["involvement"], abs=0.01)
        assert found["familiar"][row] == record["familiar"]
        assert found["reason"][row].decode() in record.get("reason", "")
    assert set(found["familiar"]) == {0, 1}
    assert set(found["status"]) == {b"ok", b"uncertain"}
    for wrong, rule in ((neck(3).astype("i2"), "no upright CT"), (ill.astype("f8"), "must be")):
        with pytest.raises(tf.errors.InvalidArgumentError, match=rule):
            call(wrong)
