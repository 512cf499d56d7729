import csv

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage

from keras_covid.cli import main
from keras_covid.data.phantom import phantom_scan
from keras_covid.layers.lesions import LesionPooling
from keras_covid.layers.window import windowed
from keras_covid.models.build import build_network, build_stored, build_trained
from keras_covid.models.config import network_config
from keras_covid.models.weights import weights_by_path
from keras_covid.runtimes.classifier import Slice
from keras_covid.runtimes.opening import open_classifier
from keras_covid.runtimes.preprocess import first_crop
from keras_covid.saliency import gradcam
from keras_covid.saliency.attention import attention_maps
from keras_covid.saliency.methods import saliency
from keras_covid.saliency.overlay import placed
from tests.helpers import randomise, volume, write_series

METHODS = ("gradcam", "gradcam++", "scorecam")
POOLED = network_config("vgg16")  # for toys, whose cells are centred as VGG's are


def test_gradcam_equals_the_map_worked_out_by_hand():
    images = keras.Input((4, 4, 1))
    features = keras.layers.Conv2D(3, 1, activation="tanh")(images)
    logits = keras.layers.Dense(2)(keras.layers.GlobalAveragePooling2D()(features))
    toy = keras.Model(images, {"logits": logits, "cnn_map": features})
    randomise(toy, scale=1)
    kernel, bias, head, _ = toy.get_weights()
    crop = np.random.default_rng(0).normal(size=(4, 4, 1)).astype("float32")
    activations = np.tanh(crop * kernel.ravel() + bias)
    for target in (0, 1):
        by_hand = np.maximum(activations @ (head[:, target] - head.mean(axis=1)), 0)
        enlarged = np.asarray(Image.fromarray(by_hand).resize((64, 64), Image.Resampling.BICUBIC))
        expected = enlarged.clip(0) / enlarged.max()
        for heat in saliency(toy, POOLED, crop, target, ["gradcam"])["gradcam"].values():
            assert_allclose(heat, expected, atol=1e-4)


def test_gradcam_equals_tf_keras_vis_on_both_branches(model):
    from tf_keras_vis.gradcam import Gradcam

    network, config = model.classifier.local.network, model.card.config
    crop, _ = model.classifier.local.crop.one(windowed(volume("pneumonia", 100)[1], True))
    plain = keras.Model(network.input, network.output["logits"])
    averaged = config.model_copy(update={"lungs": False})
    ours = saliency(network, averaged, crop, 1, ["gradcam"])["gradcam"]
    for branch in gradcam.BRANCHES:
        (layer,) = (each for each in plain.layers if each.output is network.output[f"{branch}_map"])
        cells = Gradcam(plain)(
            lambda logits: logits[:, 1] - keras.ops.mean(logits, axis=1),
            crop[None],
            penultimate_layer=layer.name,
            seek_penultimate_conv_layer=False,
            expand_cam=False,
            normalize_cam=False,
        )
        assert ours[branch].max() == 1
        assert_allclose(ours[branch], gradcam.spread(cells, corner_centred=True)[0], atol=1e-3)


def test_under_lesion_pooling_only_the_cells_that_were_pooled_get_heat():
    crops = keras.Input((16, 16, 2))
    features = keras.layers.AveragePooling2D(2)(crops[:, :, :, :1])
    pooled = LesionPooling()(features, crops[:, :, :, 1:])[:, :1]
    logits = keras.ops.concatenate([0 * pooled, pooled], axis=1)
    toy = keras.Model(crops, {"logits": logits, "cnn_map": features})
    crop = np.zeros((16, 16, 2), "float32")
    crop[..., 0], crop[4:6, 10:12, 1] = 1, 1
    config = network_config("resnet10", lungs=True)
    heat = saliency(toy, config, crop, 1, ["gradcam"])["gradcam"]["cnn"]
    assert ndimage.center_of_mass(heat) == pytest.approx((19.5, 43.5), abs=0.1)


def test_a_cornered_cell_is_drawn_on_the_pixel_that_it_is_centred_on():
    cells = np.zeros((1, 8, 8), "float32")
    cells[0, 2, 5] = 1
    for cornered, centre in [(True, (15.5, 39.5)), (False, (19.5, 43.5))]:
        heat = gradcam.spread(cells, cornered)[0].numpy()
        assert ndimage.center_of_mass(heat) == pytest.approx(centre, abs=0.1)


def test_maps_land_on_the_lesion_wherever_the_body_lies():
    """This network's answer depends on haze alone, though its other channel sees air."""
    crops = keras.Input((64, 64, 1))
    haze = keras.ops.relu(1 - keras.ops.abs(crops - 0.6) / 0.2)
    cells = keras.layers.AveragePooling2D(4)(
        keras.ops.concatenate([haze, keras.ops.relu(4 - 13 * crops)], axis=-1)
    )
    features = keras.layers.ReLU()(cells - 0.25)
    head = keras.layers.Dense(2)
    logits = head(keras.layers.GlobalAveragePooling2D()(features))
    network = keras.Model(crops, {"logits": logits, "cnn_map": features})
    head.set_weights([np.array([[0, 300], [0, 0]]), np.array([8, 0])])

    ratios = {method: [] for method in METHODS}
    for seed in range(100, 103):
        pixels, lesions, _ = (each[0] for each in phantom_scan("covid", seed, 1, 96))
        margins = ((50, 0), (0, 90))
        image = windowed(np.pad(pixels, margins, constant_values=-1000), hounsfield=True)
        (crop, box), lesion = (
            first_crop(POOLED.model_copy(update={"image_size": 64})).one(image),
            np.pad(lesions, margins),
        )
        body = placed(np.ones((2, 2)), box, image.shape) > 0
        elsewhere = body & ~ndimage.binary_dilation(lesion, iterations=4)
        for method, maps in saliency(network, POOLED, crop, 1, METHODS).items():
            heat = placed(maps["combined"], box, image.shape)
            ratios[method].append(heat[lesion].mean() / heat[elsewhere].mean())
    assert min(ratios["gradcam"] + ratios["gradcam++"]) > 20, ratios
    assert min(ratios["scorecam"]) > 1.5, ratios


def test_maps_depend_on_the_weights_and_the_signature_draws_the_same(run, exported, model):
    one, config = Slice(volume("pneumonia", 100)[1], True), model.card.config
    crop, box = model.classifier.local.crop.one(one.windowed())
    trained = saliency(model.classifier.local.network, config, crop, 1, METHODS)
    for classifier in (model.classifier, open_classifier(exported)):
        heat, covered = classifier.gradcam(one, 1)
        assert_allclose(heat, trained["gradcam"]["combined"], atol=1e-3)
        assert_allclose(covered, box)
    scrambled = open_classifier(run).local.network
    rng = np.random.default_rng(0)
    for weight in scrambled.trainable_weights:
        weight.assign(rng.permutation(weight.numpy().ravel()).reshape(weight.shape))
    for method, maps in saliency(scrambled, config, crop, 1, METHODS).items():
        for branch, heat in maps.items():
            assert np.abs(heat - trained[method][branch]).max() > 0.3, (method, branch)


@pytest.mark.parametrize("bridge_encoder", [1, 2])
def test_trans_cnn_shows_each_encoder_and_its_bridge(bridge_encoder):
    small = {"cnn": "resnet10", "weights": "none", "image_size": 32, "num_layers": 2}
    config = network_config("trans_cnn", bridge_encoder=bridge_encoder, **small)
    weights = weights_by_path(build_network(config))
    network, image = build_trained(config, 2, weights), windowed(volume()[1], hounsfield=True)
    crop, _ = first_crop(config).one(image)
    maps = attention_maps(network, config, crop).maps
    assert sorted(maps) == [
        *("bridge: CNN to tokens", "bridge: class token to CNN"),
        *("tokens after encoder 1", "tokens after encoder 2"),
    ]
    assert all(each.min() < 0.1 and each.max() == 1 for each in maps.values())
    outputs = network(crop[None])
    shapes = {name: outputs[name].shape[1:] for name in ("features", "cnn_map", "transformer_map")}
    assert shapes == {"features": (512,), "cnn_map": (8, 8, 64), "transformer_map": (2, 2, 128)}
    stored = build_stored(config, 2, weights)(image[None, ..., None])
    assert_allclose(keras.ops.softmax(outputs["logits"]), stored, atol=1e-5)


def test_the_command_draws_each_scan_and_survives_a_bad_one(run, tmp_path):
    pixels = volume("covid", 100, 5)
    scan, out = write_series(tmp_path / "scan", pixels), tmp_path / "out"
    (out / "scan-001").mkdir(parents=True)
    assert main(["explain", str(run), "absent", str(scan), "--out", str(out), "--slices", "2"]) == 2
    rows = list(csv.DictReader((out / "index.csv").read_text().splitlines()))
    assert [row["folder"] for row in rows] == ["", "scan-002"]
    overlays = list(out.glob("scan-002/*-overlay.png"))
    assert [Image.open(each).size[::-1] for each in overlays] == [pixels.shape[1:]] * 2
    assert len([*out.glob("scan-002/*-attention.png"), *out.glob("scan-002/overview.png")]) == 2
    arrays = np.load(next(out.glob("scan-002/*.npz")))
    assert set(arrays) == {"gradcam_combined", "gradcam_cnn", "gradcam_transformer"}


def test_a_branch_weighs_by_what_it_adds_to_the_logit_whatever_its_grid():
    crops = keras.Input((8, 8, 1))
    maps = [keras.layers.AveragePooling2D(size)(crops) for size in (1, 4)]
    fine, coarse = map(keras.layers.GlobalAveragePooling2D(), maps)
    logits = keras.ops.concatenate([0 * fine, 2 * fine + 6 * coarse], axis=1)
    toy = keras.Model(crops, {"logits": logits, "cnn_map": maps[0], "transformer_map": maps[1]})
    found = gradcam.gradcam(toy, POOLED, keras.ops.ones((1, 8, 8, 1)), np.int32([1]))
    assert [each.numpy().item() for each in found.strengths.values()] == pytest.approx([1, 3])
