"""The shipped finder on phantoms of known size, and on real scans that it was not trained on."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import keras_covid
from keras_covid.data.phantom import phantom_scan
from keras_covid.imaging.geometry import Geometry
from keras_covid.imaging.scan import NotAScanError, Scan
from keras_covid.layers.window import windowed
from keras_covid.lungs import finder
from keras_covid.lungs.coverage import missing_lung
from keras_covid.lungs.masks import LEFT, LESION, LUNG, Lungs
from tests.helpers import neck, whole_chest


def geometry(depths, pixel=2.5):
    origins = np.outer(depths, (0, 0, -1))
    return Geometry(origins, np.array([0, pixel, 0]), np.array([pixel, 0, 0]))


def scan_of(pixels, depths=None):
    placed = None if depths is None else geometry(depths)
    return Scan("", pixels, pixels.dtype != np.uint8, ("",) * len(pixels), geometry=placed)


def dice(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


@pytest.fixture(scope="module")
def p002(real_data):
    return keras_covid.read_scans(real_data / "series" / "covid")[0]


def test_volumes_sides_and_involvement_of_a_phantom_of_known_size():
    pixels, right, left, lesion = whole_chest(lesion=0.2)
    lungs = keras_covid.find_lungs(scan_of(pixels, 6 * np.arange(40)))
    assert (lungs.lung.dtype, lungs.lung.shape) == (bool, pixels.shape)
    assert min(dice(lungs.right, right), dice(lungs.left, left)) > 0.96
    assert dice(lungs.lesion, lesion) > 0.85
    found, voxel = lungs.summary(), 6 * 2.5**2 / 1000
    # An ellipsoid's own formula, with the half axes in mm.
    expected = [4 / 3 * np.pi * w * 0.45 * 158.75**2 * 0.85 * 117 / 1000 for w in (0.3, 0.25)]
    assert [found[side]["volume_ml"] for side in ("right", "left")] == pytest.approx(expected, 0.04)
    assert found["volume_ml"] == pytest.approx(voxel * lungs.lung.sum(), abs=0.06)
    assert found["left"]["involvement"] == pytest.approx(lesion.sum() / left.sum(), rel=0.2)
    assert (found["involved"], found["right"]["involvement"] < 0.002) == (True, True)
    assert missing_lung(lungs) is None


@pytest.mark.parametrize("label", ["normal", "pneumonia", "covid"])
def test_our_phantoms_keep_working_as_pictures_of_any_size(label):
    for size in (64, 300):
        pixels, lesion, lung = phantom_scan(label, 7, 1, size)
        lungs = keras_covid.find_lungs(scan_of(np.uint8(255 * windowed(pixels, True))))
        assert dice(lungs.lung, lung) > 0.93
        assert (lungs.summary()["involved"], lungs.summary()["volume_ml"]) == (lesion.any(), None)


def test_a_neck_has_no_lung():
    with pytest.raises(keras_covid.UserError, match="shows no lung"):
        keras_covid.find_lungs(scan_of(neck(5)))


def test_a_small_patch_apart_from_the_lungs_is_dropped_but_not_the_smaller_lung():
    logits = np.full((20, 30, 30, 3), -50, np.int8)
    logits[2:15, 5:25, 2:12, 0] = logits[4:10, 5:15, 18:24, 0] = logits[17, 5:9, 18:22, 0] = 50
    kept = finder._cleaned(logits)[..., 0] > 0
    assert (kept.sum(), kept[17].any()) == (2600 + 360, False)


@given(st.integers(0, 999))
def test_the_sides_add_up_and_repeated_or_missing_slices_add_no_volume(seed):
    rng = np.random.default_rng(seed)
    flags = rng.choice([0, LUNG, LUNG | LEFT, LUNG | LESION, LUNG | LEFT | LESION], (9, 8, 8))
    depths = np.r_[0:10:2, 60:68:2]
    lungs = Lungs(flags, geometry(depths, 10))
    found = lungs.summary()
    assert np.array_equal(lungs.left ^ lungs.right, lungs.lung)
    assert found["volume_ml"] == pytest.approx(0.2 * lungs.lung.sum())
    assert found["left"]["involvement"] == pytest.approx(lungs.lesion[lungs.left].mean())
    twice = Lungs(flags.repeat(2, axis=0), geometry(depths.repeat(2), 10))
    assert twice.summary()["volume_ml"] == pytest.approx(found["volume_ml"])


@pytest.mark.parametrize(
    ("kept", "placed", "reason"),
    [
        (np.r_[:40], True, None),
        (np.r_[:40], False, None),
        (np.r_[:20, 21:40], True, None),  # 4 mm
        (np.r_[0, 4:40], True, "gap of 8 mm after slice 0"),
        (np.r_[:13, 26:40], True, "gap of 28 mm after slice 12"),
        (np.r_[:40:9], True, "18 mm apart"),
        (np.r_[:40:5, 39], False, "only 7 slices"),
        (np.r_[:8], True, "most of the lungs are missing"),
        (np.r_[:33], True, "part of the lungs is missing: they reach beyond the scan's last"),
        (np.r_[20], True, None),
    ],
)
def test_what_is_missing_is_named(kept, placed, reason):
    _, right, left, _ = whole_chest(size=32)
    lungs = Lungs(np.uint8(right | left)[kept], geometry(2 * kept) if placed else None)
    assert missing_lung(lungs) is None if reason is None else reason in missing_lung(lungs)


def test_blank_slices_in_the_middle_are_a_gap():
    _, right, left, _ = whole_chest(size=32)
    flags = np.uint8(right | left)
    flags[18:22] = 0
    assert "slice 18 shows no lung" in missing_lung(Lungs(flags, geometry(np.arange(40))))


def test_lungs_that_leave_the_field_of_view_are_named():
    _, right, left, _ = whole_chest(size=32)
    assert "field of view" in missing_lung(Lungs(np.uint8(right | left)[..., 8:], None))


def test_a_real_scan_is_whole_ill_on_the_left_and_alike_as_pictures(p002):
    lungs = keras_covid.find_lungs(p002)
    found = lungs.summary()
    assert (missing_lung(lungs), p002.spacing[0]) == (None, 2)
    assert found["left"]["involvement"] > 2 * found["right"]["involvement"]
    assert not lungs.areas[:6].any()
    assert not lungs.areas[-4:].any()
    narrow = np.clip((windowed(p002.pixels[::8, 90:420, 40:480], True) - 0.15) / 0.7, 0, 1)
    pictures = keras_covid.find_lungs(scan_of(np.uint8(255 * narrow)))
    assert dice(pictures.lung, lungs.lung[::8, 90:420, 40:480]) > 0.97


def test_turned_inverted_and_masked_copies_of_a_real_scan_are_refused(p002):
    grey = np.uint8(255 * windowed(p002.pixels[::12], True))
    for turned in (grey[:, ::-1], np.rot90(grey, 1, (1, 2)), np.rot90(grey, 2, (1, 2))):
        for pixels in (turned, turned[5:6]):
            with pytest.raises(NotAScanError, match="upside down or on its side"):
                keras_covid.find_lungs(scan_of(pixels))
    mask = np.uint8(keras_covid.find_lungs(scan_of(grey)).lung)
    coronal = np.uint8(255 * windowed(p002.pixels[:, 270], True))
    for pixels in (255 - grey, mask, 255 * mask, ndimage.zoom(coronal, (3, 1))[None]):
        with pytest.raises(NotAScanError, match="does not look like"):
            keras_covid.find_lungs(scan_of(pixels))
    for end in (p002.pixels[:6], p002.pixels[-4:]):
        with pytest.raises(NotAScanError, match="no lung"):
            keras_covid.find_lungs(replace(p002, pixels=end, geometry=None))


def test_photographs_that_it_was_not_trained_on_are_refused():
    from sklearn.datasets import load_sample_images

    for picture in load_sample_images().images:
        with pytest.raises(NotAScanError):
            keras_covid.find_lungs(scan_of(np.asarray(Image.fromarray(picture).convert("L"))[None]))
