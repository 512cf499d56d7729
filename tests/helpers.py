import subprocess
import sys
import time
from collections import defaultdict

import numpy as np
import pydicom
import tensorflow as tf
from PIL import Image
from pydicom import uid
from scipy import ndimage

from keras_covid.data.phantom import phantom_scan
from keras_covid.layers.window import lung_window
from keras_covid.training.config import RunConfig
from keras_covid.training.job import train

PLANTED_NAME = "Quirinal_Zzyzx"
TINY_MODEL = {"name": "transformer", "image_size": 32, "width": 16, "num_layers": 1, "lungs": False}
UPRIGHT = (1, 0, 0, 0, 1, 0)


def tiny_config(path, **sections):
    values = {
        "data": {"path": str(path)},
        "model": TINY_MODEL | {"weights": "none"},
        "training": {"epochs": 2, "batch_size": 8, "precision": "float32"},
    }
    for name, given in sections.items():
        values[name] = values.get(name, {}) | given if isinstance(given, dict) else given
    return RunConfig.resolve(values)


def train_tiny(config, out):
    """On one device, although the tests set up two."""
    return train(config, out, tf.distribute.get_strategy())


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def randomise(layer, seed=0, scale=0.3):
    """Biases start at 0 and norms at 1, where a mistake in them would not show."""
    rng = np.random.default_rng(seed)
    for weight in layer.trainable_weights:
        weight.assign(rng.normal(0, scale, weight.shape))


def volume(label="covid", seed=0, slices=4, size=96):
    """Rows and columns differ in number, so that a transposition shows."""
    return phantom_scan(label, seed, slices, size)[0][:, 4:-4]


def neck(slices=1, size=96):
    """Slices in `volume`'s shape, with a body and a spine but no lung."""
    pixels, _, lung = phantom_scan("normal", 0, slices, size)
    return np.where(ndimage.binary_dilation(lung, np.ones((1, 5, 5))), 40, pixels)[:, 4:-4]


def whole_chest(slices=40, size=128, lesion=0.0):
    """Two ellipsoid lungs that end within the scan. The left one is the smaller, and has `lesion`.

    Returns the pixels, and the masks of the right lung, the left lung and the lesion.
    """
    z, y, x = np.mgrid[-1 : 1 : slices * 1j, -1 : 1 : size * 1j, -1 : 1 : size * 1j]
    right, left = (
        ((x - centre) / width) ** 2 + (y / 0.45) ** 2 + (z / 0.85) ** 2 < 1
        for centre, width in ((-0.4, 0.3), (0.42, 0.25))
    )
    opacity = left & ((x - 0.45) ** 2 + (y - 0.25) ** 2 + (z / 2) ** 2 < lesion**2)
    spine, body = np.hypot(x, y - 0.45) < 0.08, np.hypot(x / 0.9, y / 0.68) < 1
    pixels = np.select([opacity, right | left, spine, body], [-350, -850, 500, 40], -1000)
    pixels = pixels + np.random.default_rng(0).normal(0, 10, x.shape)
    return tuple(each[:, 4:-4] for each in (pixels.clip(-1024).astype("i2"), right, left, opacity))


def write_png(path, hounsfield):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.round(lung_window(hounsfield) * 255).astype(np.uint8)).save(path, "PNG")
    return path


def dicom_slice(hounsfield, z=0.0, signed=False, **tags):
    data = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = uid.CTImageStorage, uid.generate_uid()
    data.StudyInstanceUID, data.SeriesInstanceUID = "1.2.3", "1.2.3.4"
    data.Modality, data.ImageType = "CT", ["ORIGINAL", "PRIMARY", "AXIAL"]
    data.PatientName, data.PatientID = PLANTED_NAME, PLANTED_NAME
    data.ImagePositionPatient, data.ImageOrientationPatient = [0, 0, z], list(UPRIGHT)
    data.PixelSpacing, data.SliceThickness = [1, 1], 2
    data.RescaleSlope, data.RescaleIntercept = 1, 0 if signed else -1024
    stored = hounsfield.astype(np.int16) if signed else (hounsfield + 1024).astype(np.uint16)
    data.set_pixel_data(stored, "MONOCHROME2", 13 if signed else 12)
    for keyword, value in tags.items():
        setattr(data, keyword, value)
    return data


def save_dicom(data, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def write_series(folder, pixels, signed=False, **tags):
    """File names and instance numbers are shuffled, so only positions give the order."""
    names = np.random.default_rng(0).permutation(len(pixels)) + 1
    for index, (name, image) in enumerate(zip(names, pixels, strict=True)):
        data = dicom_slice(image, -2.0 * index, signed, InstanceNumber=int(name), **tags)
        save_dicom(data, folder / f"IM{name}")
    return folder


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def report_values(report):
    """A structured report's numbers, texts and UIDs, by name."""
    values = defaultdict(list)
    for item in report.iterall():
        for each in item.value if item.keyword == "ContentSequence" else ():
            number = each.get("MeasuredValueSequence")
            value = (
                float(number[0].NumericValue) if number else each.get("TextValue", each.get("UID"))
            )
            values[each.ConceptNameCodeSequence[0].CodeMeaning].append(value)
    return values
