import json

import huggingface_hub
import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import save_file

import keras_covid
from keras_covid.errors import UserError
from keras_covid.models.config import network_config
from keras_covid.models.pretrained import weights_file


@pytest.fixture(scope="module")
def vgg_file(tmp_path_factory):
    """Random weights in timm's layout, since the real file is over 500 MB."""
    rng, tensors, inputs = np.random.default_rng(0), {}, 3
    places = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
    for place, filters in zip(places, [64] * 2 + [128] * 2 + [256] * 3 + [512] * 6, strict=True):
        kernel = rng.standard_normal((filters, inputs, 3, 3), "float32") * (2 / 9 / inputs) ** 0.5
        tensors[f"features.{place}.weight"] = kernel
        tensors[f"features.{place}.bias"] = rng.standard_normal(filters, "float32") / 10
        inputs = filters
    path = tmp_path_factory.mktemp("vgg") / "vgg16.safetensors"
    save_file(tensors, path)
    return path


@pytest.mark.parametrize(
    ("name", "cnn"),
    [
        ("resnet18", "resnet18"),
        ("fcf_res", "resnet50"),
        ("densenet121", "densenet121"),
        ("trans_cnn", "vgg16"),
    ],
)
@pytest.mark.slow
def test_a_pretrained_backbone_matches_keras_hubs_on_a_grey_image(name, cnn, vgg_file, tmp_path):
    import keras_hub

    try:
        path = vgg_file if cnn == "vgg16" else weights_file(network_config(cnn))
    except UserError as error:
        pytest.skip(str(error))
    (tmp_path / "config.json").write_text(json.dumps({"architecture": cnn, "pretrained_cfg": {}}))
    (tmp_path / "model.safetensors").symlink_to(path)
    original = keras_hub.models.Backbone.from_preset(str(tmp_path))

    # At this size KerasHub's "same" padding in DenseNet's stem is PyTorch's too.
    grey = np.random.default_rng(0).random((1, 65, 65, 1), "float32")
    model = keras_covid.build_model(name, weights=tmp_path, cnn=cnn, image_size=65)
    ours = keras.Model(model.input, model.get_layer("cnn_stage_5").output)(grey)
    expected = original(np.repeat((grey - 0.449) / 0.226, 3, axis=-1)).numpy()
    assert expected.std() > 0.01
    assert_allclose(ours, expected, atol=2e-3 * expected.max())


@pytest.mark.slow
def test_the_student_starts_from_the_first_blocks_of_resnet18():
    try:
        small, whole = (keras_covid.build_model(f"resnet{n}", image_size=32) for n in (10, 18))
    except UserError as error:
        pytest.skip(str(error))
    name = "backbone_layer4_0_conv2"
    assert_allclose(small.get_layer(name).kernel, whole.get_layer(name).kernel)
    assert small.count_params() < whole.count_params() / 2


def test_a_failed_download_names_the_ways_out(monkeypatch):
    def offline(*arguments):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *arguments: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(UserError, match=r"--weights none.*--weights PATH"):
        keras_covid.build_model("resnet18", image_size=32)


def test_the_wrong_file_is_refused(vgg_file, tmp_path):
    (tmp_path / "notes.txt").write_text("not weights")
    for path, message in [
        (vgg_file, "not timm's weights for resnet18"),
        (tmp_path / "notes.txt", "not a safetensors file"),
        (tmp_path / "absent", "no such file"),
    ]:
        with pytest.raises(UserError, match=message):
            keras_covid.build_model("resnet18", weights=path, image_size=32)
