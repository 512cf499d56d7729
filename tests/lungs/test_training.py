from types import SimpleNamespace

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage

import keras_covid
from keras_covid.cli import main
from keras_covid.data.phantom import phantom_scan
from keras_covid.layers.window import windowed
from keras_covid.lungs.finder import GRAPH, SHIPPED, SIZE, open_finder
from keras_covid.lungs.masks import Lungs
from keras_covid.openvino.engine import Compiled
from keras_covid.training.finder import examples, job
from keras_covid.training.finder.augment import augmented, with_raised_diaphragm
from keras_covid.training.finder.examples import UNKNOWN
from tests.helpers import whole_chest, write_png


@pytest.fixture
def masks(tmp_path):
    """A folder of pictures, of which one lacks its lung mask, and a volume."""
    pixels, right, left, lesion = whole_chest(6, 96, 0.2)
    for kind, values in {"images": pixels, "lung": right | left, "lesion": lesion}.items():
        (tmp_path / kind / "a").mkdir(parents=True)
        affine = np.array([[0, 0, -1, 0], [0, -1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
        nibabel.Nifti1Image(values.astype("i2"), affine).to_filename(tmp_path / kind / "b.nii.gz")
        for index, plane in enumerate(values):
            if kind == "images":
                write_png(tmp_path / kind / "a" / f"{index}.png", plane)
            elif (kind, index) != ("lung", 2):
                Image.fromarray(plane).save(tmp_path / kind / "a" / f"{index}.png")
    return tmp_path


def test_the_shipped_graph_is_the_shipped_keras_network_within_8_mb():
    image = windowed(phantom_scan("covid", 0, 1, SIZE).pixels, True)[..., None]
    expected = job.new_network(str(SHIPPED), 0)(image)
    masks, view = Compiled(SHIPPED / GRAPH)(image)
    assert np.mean((masks > 0) == (expected["masks"].numpy() > 0)) > 0.999
    assert_allclose(view, expected["view"], atol=0.1)
    assert sum(each.stat().st_size for each in SHIPPED.iterdir()) < 8e6


def test_a_missing_mask_is_unknown_until_the_finder_labels_it(masks):
    pictures, volume = examples.read_masks(masks)
    assert [each.given_lung for each in pictures.examples] == [True, True, False, True, True, True]
    own, truth = pictures.examples[2], volume.examples[2].lung
    assert set(own.lung[own.lesion == 0]) == {UNKNOWN}
    examples.label_missing_lungs([pictures], open_finder())
    assert np.mean(own.lung == truth) > 0.93
    assert np.array_equal(pictures.examples[3].lung, volume.examples[3].lung)


def test_masks_follow_the_image_and_left_stays_on_its_right(masks):
    example = examples.read_masks(masks)[1].examples[3]
    for seed in range(20):
        image, found = augmented(np.random.default_rng(seed), example, example.lung == 1, False)
        lung, lesion, left = np.moveaxis(found, -1, 0)
        assert image[(lung == 1) & (lesion == 0)].mean() < np.percentile(image[lung == 0], 97) - 0.2
        assert np.argwhere(left == 1)[:, 1].mean() > np.argwhere(left == 0)[:, 1].mean()


def test_unknown_pixels_teach_nothing():
    rng = np.random.default_rng(0)
    masks = rng.integers(-1, 2, (2, SIZE, SIZE, 3)).astype("float32")
    targets = {"masks": masks, "view": np.array([0, 2]), "ill": np.zeros(2, "float32")}

    def loss(logits):
        return float(
            job.finder_loss(targets, {"masks": logits, "view": 20 * np.eye(3, dtype="f")[[0, 2]]})
        )

    right = 40 * masks - 20
    assert loss(right) == loss(np.where(masks == UNKNOWN, 20, right)) == pytest.approx(0, abs=1e-4)
    assert loss(-right) > 50


@pytest.mark.slow
def test_the_command_trains_scores_and_its_finder_is_used(masks, capsys):
    out = masks / "finder"
    command = f"train-finder --masks {masks} --out {out} --steps 3 --hold-out b.nii.gz".split()
    assert main([*command, "--weights=none"]) == 0
    name, slices, lung, _ = capsys.readouterr().out.splitlines()[2].split()
    assert (name, slices, float(lung) < 0.9) == ("b.nii.gz", "6", True)
    assert open_finder(out).digest != open_finder().digest
    assert main(command) == 2
    scan = keras_covid.read_scans(masks / "images" / "b.nii.gz")[0]
    untrained, shipped = (open_finder(each).screen(scan) for each in (out, None))
    assert not isinstance(untrained, tuple) or (untrained[1].lung != shipped[1].lung).mean() > 0.05
    assert main(["segment", scan.name, "--out", str(masks / "x"), "--finder", str(out)]) == 0
    assert "ok" not in capsys.readouterr().out.split()


def test_a_raised_diaphragm_is_filled_from_the_abdomen_and_is_neither_lung_nor_lesion(masks):
    slices = examples.read_masks(masks)[1].examples
    chest, abdomen = slices[3], slices[0]
    for seed in range(10):
        made = with_raised_diaphragm(np.random.default_rng(seed), chest, abdomen)
        lost = (chest.lung == 1) & (made.lung == 0)
        assert lost.any()
        assert np.median(made.image[lost]) > 200
        assert not made.lesion[lost].any()


def test_model_labels_leave_out_the_trachea():
    pixels, right, left, _ = whole_chest(3, 128)
    trachea = np.s_[36:42, 57:63]
    pixels[1][trachea] = -1000
    image = np.uint8(255 * windowed(pixels[1], True))
    example = examples.Example(image, *np.full((2, *image.shape), UNKNOWN, np.int8))
    too_much = Lungs(np.uint8(pixels[1:2] < -500), None)
    finder = SimpleNamespace(find=lambda scan: too_much)
    examples.label_missing_lungs([examples.Series("", [example], False)], finder)
    assert (example.lung[trachea] == 0).all()
    assert (example.lung[right[1] | left[1]] == 1).all()


def test_an_ill_slices_label_sheds_a_mask_that_has_spread_into_the_chest_wall():
    pixels, right, left, opacity = (each[1] for each in whole_chest(3, 128, lesion=0.15))
    lung = right | left
    image = np.uint8(255 * windowed(pixels, True))
    example = examples.Example(image, *np.full((2, *image.shape), UNKNOWN, np.int8), ill=True)
    spread = Lungs(np.uint8(ndimage.binary_dilation(lung, iterations=7) + 2 * opacity)[None], None)
    finder = SimpleNamespace(find=lambda scan: spread)
    examples.label_missing_lungs([examples.Series("", [example], False)], finder)
    assert (example.lung[lung] != 0).all()
    assert (example.lung[~ndimage.binary_dilation(lung, iterations=2)] == 0).all()


def test_the_shipped_finder_keeps_to_the_lungs_of_small_ill_slices(real_data):
    """White soft tissue that is no lesion is no lung either."""
    names = (real_data / "covidx_ct_128").rglob("NCP_*.png")
    shares = []
    for name in sorted(names)[::25]:
        (scan,) = keras_covid.read_scans(name)
        if isinstance(found := open_finder().screen(scan), tuple):
            shares.append(np.mean(scan.pixels[found[1].lung & ~found[1].lesion] > 250))
    assert len(shares) > 30
    assert np.median(shares) < 0.1
