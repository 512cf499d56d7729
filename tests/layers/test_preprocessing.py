import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image

from keras_covid.data.phantom import phantom_scan
from keras_covid.layers.geometry import resample
from keras_covid.layers.preprocessing import BodyCrop, TissueWhite
from keras_covid.layers.window import lung_window, windowed
from tests.helpers import volume


def chest(label="covid", size=256):
    return windowed(phantom_scan(label, 3, 1, size)[0], hounsfield=True)[..., None]


def test_the_window_is_covidx_cts_and_padding_looks_like_air():
    assert_allclose(lung_window(np.array([-600, 150, 3000])), [0.5, 1, 1])
    assert lung_window(np.array(-3024)) == lung_window(np.array(-1024))


@given(st.integers(20, 90), st.integers(20, 90), st.integers(8, 64), st.booleans())
def test_resampling_equals_pillows(rows, columns, size, cubic):
    image = np.random.default_rng(0).random((rows, columns), "float32")
    box = np.array([[0.125, 0.25, 1, 0.75]], "float32")
    kind = Image.Resampling.BICUBIC if cubic else Image.Resampling.BILINEAR
    expected = Image.fromarray(image).resize(
        (size, size), kind, (columns / 4, rows / 8, columns * 0.75, rows)
    )
    assert_allclose(resample(image[None], size, box, cubic)[0], np.asarray(expected), atol=1e-4)


def test_the_crop_holds_the_body_but_not_the_table():
    cropped = BodyCrop(64)(chest()).numpy()[0, ..., 0]
    for line in (cropped[32], cropped[:, 32]):
        tissue = np.flatnonzero(line > 0.6)
        assert 0 < tissue[0] <= 4
        assert 59 <= tissue[-1] < 63


def test_the_field_of_view_and_the_window_hardly_move_the_crop():
    image, crop = chest(), BodyCrop(32)
    wider = np.pad(image, ((0, 0), (60, 10), (20, 50), (0, 0)), constant_values=image[0, 0, 0, 0])
    assert np.abs(crop(wider) - crop(image)).mean() < 0.04
    assert_allclose(crop(0.1 + 0.7 * image), 0.1 + 0.7 * crop(image), atol=0.01)


def test_slices_in_a_batch_do_not_affect_one_another():
    first, second, crop = chest(), chest("normal")[:, ::-1], BodyCrop(32)
    assert_allclose(crop(np.concatenate([first, second]))[1:], crop(second), atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (40, 7)])
def test_a_blank_stays_blank(shape):
    assert_allclose(BodyCrop(32)(np.full((1, *shape, 1), 0.3, "float32")), 0.3, atol=1e-5)


def test_tissue_is_white_in_any_width_of_window():
    image = windowed(volume(), hounsfield=True)[..., None]
    levelled = np.asarray(TissueWhite()(image))
    assert np.median(levelled[image > 0.85]) > 0.99 > 0.95 > np.median(image[image > 0.85])
    assert np.abs(TissueWhite()(0.7 * image) - levelled).max() < 1e-4
