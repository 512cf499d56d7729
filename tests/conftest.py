import os
from pathlib import Path

import pytest
from hypothesis import settings

from keras_covid.backend import start_tensorflow

os.environ["CUDA_VISIBLE_DEVICES"] = ""
start_tensorflow()

import tensorflow as tf

import keras_covid
import keras_covid.openvino.engine  # before KerasHub, which would load OpenVINO with telemetry
from keras_covid.data.phantom import write_phantoms
from keras_covid.exporting.saved_model import export
from tests.helpers import PLANTED_NAME, tiny_config, train_tiny

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each process builds its own fixtures, so tests that need the trained `run` share one.

    Tests that need that run, an export or real data are slow.
    """
    for item in items:
        group = "run" if "run" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
        if {"run", "small_export", "real_data"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["KERAS_COVID_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("KERAS_COVID_DATA"):
        pytest.skip("KERAS_COVID_DATA does not name a folder of real CT")
    return Path(os.environ["KERAS_COVID_DATA"])


@pytest.fixture(scope="session")
def phantoms(tmp_path_factory):
    """Class folders, inside a folder that is named after a patient."""
    folder = tmp_path_factory.mktemp("data") / PLANTED_NAME
    write_phantoms(folder, patients=10, slices=3, size=96)
    return folder


@pytest.fixture(scope="session")
def run(phantoms, tmp_path_factory):
    """A finished run of a small FCF-Net that has learnt the phantoms."""
    out = tmp_path_factory.mktemp("runs") / "fcf"
    model = {"name": "fcf_res", "cnn": "resnet18", "width": 32, "image_size": 64, "lungs": True}
    training = {"epochs": 12, "learning_rate": 1e-3, "batch_size": 16, "keep": "best"}
    train_tiny(tiny_config(phantoms, model=model, training=training, augment={"window": 0.2}), out)
    return out


@pytest.fixture(scope="session")
def exported(run, tmp_path_factory):
    return export(run, tmp_path_factory.mktemp("exports") / "fcf")


@pytest.fixture(scope="session")
def model(run):
    return keras_covid.load(run)


@pytest.fixture(scope="session")
def small_run(phantoms, tmp_path_factory):
    """Quick to load, and it has learnt next to nothing."""
    out = tmp_path_factory.mktemp("small")
    train_tiny(tiny_config(phantoms, training={"epochs": 1}), out)
    return out


@pytest.fixture(scope="session")
def small_export(small_run, tmp_path_factory):
    return export(small_run, tmp_path_factory.mktemp("exports") / "small")
