import gc
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from keras_covid import storage
from keras_covid.data import cache
from keras_covid.data.config import DataConfig
from keras_covid.data.layouts import open_dataset
from keras_covid.data.phantom import phantom_scan
from keras_covid.data.prepare import decode, prepare
from keras_covid.data.split import DROPPED
from keras_covid.errors import UserError
from keras_covid.imaging.scan import ScanSource
from keras_covid.layers.preprocessing import BodyCrop
from keras_covid.models.config import NetworkConfig
from keras_covid.runtimes.preprocess import cache_preprocess
from tests.helpers import neck, volume, write_png, write_series


@pytest.fixture(scope="module")
def preprocess():
    return cache_preprocess(NetworkConfig(name="", image_size=32))


@pytest.fixture
def data(phantoms, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SHARD_ITEMS", 4)
    return shutil.copytree(phantoms, tmp_path / "data")


@pytest.fixture
def reads(monkeypatch):
    names, real = [], ScanSource.read
    monkeypatch.setattr(
        ScanSource, "read", lambda self, offset: names.append(self.name) or real(self, offset)
    )
    return names


def load(step, path, preprocess=None, **options):
    config = DataConfig(path=str(path), **options)
    return step(open_dataset(config), config, preprocess)


def test_the_cache_holds_what_the_models_own_layer_makes(data, preprocess):
    store = load(decode, data, preprocess).store
    chosen = np.array([80, 0, 41, 89])
    files = np.stack([np.asarray(Image.open(store.items[index].source.name)) for index in chosen])
    assert (
        np.abs(store.pixels(chosen) / 255 - BodyCrop(32)(files[..., None] / np.float32(255))).max()
        < 0.51 / 255
    )


def test_dicom_and_ctset_style_tiff_give_the_same_input(tmp_path, preprocess):
    pixels = volume()
    pixels[:, :3, :3] = -2000  # padding, which the TIFF cannot hold
    write_series(tmp_path / "dicom" / "scan", pixels, signed=True)
    (tmp_path / "tiff" / "scan").mkdir(parents=True)
    for index, image in enumerate(pixels):
        Image.fromarray((image + 1024).clip(0).astype("u2")).save(
            tmp_path / "tiff" / "scan" / f"{index}.tif"
        )
    inputs = load(decode, tmp_path, preprocess, hu_offset=1024, stack=True).store.pixels(
        np.arange(8)
    )
    assert np.array_equal(inputs[:4], inputs[4:])


def test_files_are_decoded_once_until_they_change(data, reads):
    first = load(decode, data).store.digest
    assert len(reads) == 90
    reads.clear()
    assert (load(decode, data).store.digest, reads) == (first, [])

    changed = write_png(next(data.rglob("1.png")), volume(seed=77)[0])
    assert load(decode, data).store.digest != first
    assert str(changed) in reads
    assert len(reads) <= 16


def test_a_stopped_build_keeps_its_finished_shards(data, reads, monkeypatch):
    def stop_late(image, real=cache._statistics):
        if len(reads) > 60:
            raise KeyboardInterrupt
        return real(image)

    with monkeypatch.context() as patch:
        patch.setattr(cache, "_statistics", stop_late)
        with pytest.raises(KeyboardInterrupt):
            load(decode, data)
    reads.clear()
    assert len(load(decode, data).store.items) == 90
    assert 0 < len(reads) < 90


def test_unreadable_files_are_listed_before_training(data, preprocess):
    (data / "covid" / "synthetic-covid-0" / "0.png").write_bytes(b"")
    with pytest.raises(
        UserError, match=r"(?s)1 missing or unreadable.*--skip-unreadable.*covid-0/0.png"
    ):
        load(prepare, data, preprocess)
    assert len(load(prepare, data, preprocess, skip_unreadable=True).splits) == 89


def test_a_renamed_copy_of_a_test_patient_is_dropped_from_training(data, tmp_path, preprocess):
    root = tmp_path / "split"
    shutil.copytree(data, root / "train")
    shutil.copytree(data / "covid" / "synthetic-covid-3", root / "test" / "covid" / "p900")
    prepared = load(prepare, root, preprocess)
    items = prepared.corpus.store.items
    assert [items[index].patient for index in prepared.items_in(DROPPED)] == [
        "synthetic-covid-3"
    ] * 3


def test_without_ids_copies_stay_together_and_the_run_is_marked(tmp_path, preprocess):
    for label in ("normal", "covid"):
        for seed in range(6):
            image = volume(label, seed)[0]
            write_png(tmp_path / label / f"{seed}.png", image)
            write_png(tmp_path / label / f"{seed + 50}.png", image * 0.9 - 60)
    prepared = load(prepare, tmp_path, preprocess)
    assert not prepared.corpus.people.patient_level
    splits = prepared.splits.reshape(2, 2, 6)
    assert np.array_equal(splits[:, 0], splits[:, 1])
    assert set(splits.flat) == {0, 1, 2}


def test_patients_folders_are_not_taken_for_classes(data, preprocess):
    shutil.copytree(data / "normal", data / "covid", dirs_exist_ok=True)
    with pytest.raises(UserError, match="20 folders look like patients"):
        load(prepare, data / "covid", preprocess)


def test_one_patient_in_a_class_cannot_be_split(data, preprocess):
    shutil.rmtree(data / "pneumonia")
    for patient in sorted((data / "covid").iterdir())[1:]:
        shutil.rmtree(patient)
    for file in (data / "covid").rglob("*.png"):
        file.rename(data / "covid" / f"patient1_{file.name}")
    with pytest.raises(UserError, match="no patient of class 'covid' is left to validate on"):
        load(prepare, data, preprocess)


def test_what_predict_would_refuse_is_left_out_and_the_finder_runs_once(
    data, preprocess, monkeypatch
):
    patient = data / "covid" / "synthetic-covid-0"
    write_png(patient / "neck.png", neck()[0])
    Image.fromarray(np.uint8(255) * phantom_scan("covid", 0, 1).lung[0]).save(patient / "mask.png")
    write_series(data / "covid" / "neck", neck(4))
    for step, given in ((decode, None), (decode, None), (decode, preprocess)):
        corpus = load(step, data, given)
        reasons = {each.name.rsplit("/", 1)[1]: each.reason[:13] for each in corpus.left_out}
        assert reasons == {"mask.png": "does not look", "neck": "shows no lung"}
        assert (len(corpus.labels), corpus.labels_scans) == (91, False)
        monkeypatch.setattr(cache.screening, "verdict", None)
    assert len(load(decode, data, keep_refused=True).labels) == 93


def test_pixels_go_once_their_data_has_moved_or_they_are_long_unused(
    data, preprocess, tmp_path, monkeypatch
):
    monkeypatch.setenv("KERAS_COVID_CACHE", str(tmp_path / "cache"))

    def folders():
        return set(storage.cache_root().glob("slices-*"))

    (theirs := storage.cache_root() / "lungs-masks").mkdir()
    reading = load(decode, data, preprocess).store
    (first,), moved = folders(), data.rename(tmp_path / "moved")
    load(decode, moved, preprocess)
    assert reading.pixels(np.arange(90)).any()
    (second,) = folders() - {first}
    del reading
    gc.collect()
    load(decode, moved, cache_preprocess(NetworkConfig(name="", image_size=40)))
    (third,) = folders() - {second}
    assert folders() == {second, third}
    for path in second.iterdir():
        os.utime(path, (0, 0))
    load(decode, moved, cache_preprocess(NetworkConfig(name="", image_size=40)))
    assert folders() == {third}
    assert theirs.exists()


def test_a_person_has_one_code_whoever_else_is_listed(data):
    def codes():
        corpus = load(decode, data)
        return dict(
            zip((i.patient for i in corpus.store.items), corpus.person_codes(), strict=True)
        )

    every = codes()
    shutil.rmtree(data / "covid")
    assert len(set(every.values())) == 30
    assert codes().items() < every.items()
