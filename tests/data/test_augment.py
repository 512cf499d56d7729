import numpy as np
import pytest
from numpy.testing import assert_allclose

from keras_covid.data.augment import augment, splice
from keras_covid.data.config import AugmentConfig
from keras_covid.data.sampling import draw_partners
from keras_covid.layers.window import windowed
from tests.helpers import volume

IMAGES = np.repeat(windowed(volume(slices=1)[:, :, 4:-4], True)[..., None], 24, axis=0)


def augmented(**options):
    rng = np.random.default_rng(0)
    return np.asarray(
        augment(
            IMAGES,
            AugmentConfig(**options),
            lambda shape: rng.uniform(-1, 1, shape).astype("float32"),
        )
    )


def test_nothing_changes_unless_asked():
    assert_allclose(augmented(), IMAGES)


@pytest.mark.parametrize("option", ["rotation", "flip", "zoom", "sharpness", "noise", "window"])
def test_each_change_differs_by_image_and_stays_in_range(option):
    result = augmented(**{option: True if option == "flip" else 0.5})
    assert result.shape == IMAGES.shape
    assert 0 <= result.min() <= result.max() <= 1
    assert result.std(axis=0).max() > 0.01


def test_gamma_reaches_its_factor_either_way():
    grey = IMAGES[0].ravel()[place := np.abs(IMAGES[0] - 0.5).argmin()]
    gammas = np.log(augmented(gamma=2).reshape(24, -1)[:, place]) / np.log(grey)
    assert 0.5 <= gammas.min() < 0.6 < 1.7 < gammas.max() <= 2


def test_the_papers_rotations_are_taken_from_its_list():
    turns = [
        [np.abs(image - np.rot90(IMAGES[0], k)).max() < 1e-3 for k in range(4)]
        for image in augmented(angles=(90, 180))
    ]
    assert np.sum(turns, axis=1).tolist() == [1] * 24
    assert np.any(turns, axis=0).sum() == 3


def test_splicing_takes_one_half_from_a_partner_of_the_same_class():
    rng, shape = np.random.default_rng(0), (200, 4, 4, 1)
    mixed = splice(np.zeros(shape), np.ones(shape), 0.5, lambda shape: rng.uniform(-1, 1, shape))
    rows, counts = np.unique(np.asarray(mixed).mean(axis=(1, 3)), axis=0, return_counts=True)
    assert rows.tolist() == [[0, 0, 0, 0], [0, 0, 1, 1], [1, 1, 0, 0]]
    assert counts / 200 == pytest.approx([0.5, 0.25, 0.25], abs=0.1)
    labels = rng.integers(3, size=50)
    partners = draw_partners(labels, rng)
    assert (labels[partners] == labels).all()
    assert np.mean(partners == np.arange(50)) < 0.2
