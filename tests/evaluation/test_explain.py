import csv

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage

from keras_covid.cli import main
from keras_covid.data.phantom import phantom_scan
from keras_covid.evaluation.overlay import placed
from keras_covid.inference import gradcam
from keras_covid.inference.attention_maps import attention_maps
from keras_covid.inference.preprocess import body_box, compile_preprocess
from keras_covid.inference.saliency import saliency
from keras_covid.inference.stored import load_classifier
from keras_covid.inference.taps import TAPS, tapped
from keras_covid.layers.window import windowed
from keras_covid.models.build import build_classifier, build_network
from keras_covid.models.config import network_config
from tests.helpers import randomise, volume, write_series

METHODS = ("gradcam", "gradcam++", "scorecam")


def cropped(image):
    return compile_preprocess(64).crop(image[None])[0]


def test_gradcam_equals_the_map_worked_out_by_hand():
    images = keras.Input((4, 4, 1))
    features = keras.layers.Conv2D(3, 1, activation="tanh")(images)
    pooled = keras.layers.GlobalAveragePooling2D()(
        keras.layers.Identity(name=TAPS["cnn"])(features)
    )
    toy = keras.Model(images, keras.layers.Dense(2)(pooled))
    randomise(toy, scale=1)
    kernel, bias, head, _ = toy.get_weights()
    crop = np.random.default_rng(0).normal(size=(4, 4)).astype("float32")
    activations = np.tanh(crop[..., None] * kernel.ravel() + bias)
    for target in (0, 1):
        by_hand = np.maximum(activations @ (head[:, target] - head.mean(axis=1)), 0)
        enlarged = np.asarray(Image.fromarray(by_hand).resize((64, 64), Image.Resampling.BICUBIC))
        expected = enlarged.clip(0) / enlarged.max()
        assert_allclose(saliency(toy, crop, target)["gradcam"]["cnn"], expected, atol=1e-4)
        in_graph = gradcam.gradcam(toy, keras.ops.array(crop[None, ..., None]), np.int32([target]))
        assert_allclose(in_graph[1][0], expected, atol=1e-4)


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
    features = keras.layers.Identity(name=TAPS["cnn"])(keras.ops.relu(cells - 0.25))
    head = keras.layers.Dense(2)
    network = keras.Model(crops, head(keras.layers.GlobalAveragePooling2D()(features)))
    head.set_weights([np.array([[0, 300], [0, 0]]), np.array([8, 0])])

    ratios = {method: [] for method in METHODS}
    for seed in range(100, 103):
        pixels, lesions = (each[0] for each in phantom_scan("covid", seed, 1, 96))
        margins = ((50, 0), (0, 90))
        image = windowed(np.pad(pixels, margins, constant_values=-1000), hounsfield=True)
        box, lesion = body_box(image), np.pad(lesions, margins)
        body = placed(np.ones((2, 2)), box, image.shape) > 0
        elsewhere = body & ~ndimage.binary_dilation(lesion, iterations=4)
        for method, maps in saliency(network, cropped(image), 1, METHODS).items():
            heat = placed(maps["combined"], box, image.shape)
            ratios[method].append(heat[lesion].mean() / heat[elsewhere].mean())
    assert min(ratios["gradcam"] + ratios["gradcam++"]) > 20, ratios
    assert min(ratios["scorecam"]) > 1.5, ratios


def test_maps_depend_on_the_weights_and_the_signature_draws_the_same(run, model):
    pixels = volume("pneumonia", 100)[1]
    crop = cropped(windowed(pixels, hounsfield=True))
    trained = saliency(tapped(model.model.classifier), crop, 1, METHODS)
    served = model.model.heat_maps([pixels], True, 1)
    assert_allclose(served["heat_map"][0], trained["gradcam"]["combined"], atol=1e-3)
    scrambled = load_classifier(run)
    rng = np.random.default_rng(0)
    for weight in scrambled.trainable_weights:
        weight.assign(rng.permutation(weight.numpy().ravel()).reshape(weight.shape))
    for method, maps in saliency(tapped(scrambled), crop, 1, METHODS).items():
        for branch, heat in maps.items():
            assert np.abs(heat - trained[method][branch]).max() > 0.3, (method, branch)


def test_trans_cnn_shows_each_encoder_and_its_bridge():
    config = network_config("trans_cnn", cnn="vgg16", weights="none", image_size=32, num_layers=2)
    classifier = build_classifier(config, build_network(config), 1)
    image = windowed(volume()[1], hounsfield=True)
    maps = attention_maps(classifier, image).maps
    assert sorted(maps) == [
        *("bridge: CNN to tokens", "bridge: class token to CNN"),
        *("tokens after encoder 1", "tokens after encoder 2"),
    ]
    assert all(each.min() < 0.1 and each.max() == 1 for each in maps.values())
    logits = tapped(classifier)(compile_preprocess(32).crop(image[None])[..., None])
    assert_allclose(keras.ops.softmax(logits), classifier(image[None, ..., None]), atol=1e-5)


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
