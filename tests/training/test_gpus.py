"""What can be known of GPUs without one: TensorFlow lists their kernels on any machine."""

import os

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import kernels, op_def_registry

from keras_covid import diagnostics
from keras_covid.cli import main
from keras_covid.data.layouts import open_dataset
from keras_covid.imaging.scan import Scan
from keras_covid.lungs.finder import open_finder
from keras_covid.models.build import build_network, dtype_policy
from keras_covid.runtimes.preprocess import cache_preprocess
from keras_covid.training import devices, job
from keras_covid.training.batches import Batches
from keras_covid.training.trainer import Trainer
from tests.helpers import TINY_MODEL, tiny_config, whole_chest

FLOATS = {each.as_datatype_enum for each in (tf.float16, tf.bfloat16, tf.float32)}
# Those for which TensorFlow 2.22 raises UnimplementedError on a GPU under op determinism.
NOT_DETERMINISTIC = {
    "AdjustContrast", "AdjustContrastv2", "Bincount", "CropAndResizeGradBoxes",
    "CropAndResizeGradImage", "DenseBincount", "Dilation2DBackpropFilter",
    "Dilation2DBackpropInput", "FakeQuantWithMinMaxVarsGradient",
    "FakeQuantWithMinMaxVarsPerChannelGradient", "MaxPoolGradWithArgmax",
    "ResizeNearestNeighborGrad", "SparseTensorDenseMatMul", "Svd", "Timestamp",
}  # fmt: skip


def nodes(graph):
    return [*graph.node, *(node for each in graph.library.function for node in each.node_def)]


def without_gpu_kernel(graph):
    """Of the ops on floats. Each would copy its tensors to the host and back."""
    lacking = set()
    for node in nodes(graph):
        types = {
            each.name: (node.attr.get(each.name) or each.default_value).type
            for each in op_def_registry.get(node.op).attr
            if each.type == "type"
        }
        if FLOATS & {*types.values()} and not any(
            all(types[each.name] in each.allowed_values.list.type for each in kernel.constraint)
            for kernel in kernels.get_registered_kernels_for_op(node.op).kernel
            if kernel.device_type in ("GPU", "DEFAULT")
        ):
            lacking.add((node.op, *(tf.as_dtype(each).name for each in types.values())))
    return lacking


def not_deterministic(graph):
    return {
        node.op
        for node in nodes(graph)
        if node.op in NOT_DETERMINISTIC
        or (node.op.startswith("FusedBatchNormGrad") and _at_inference(node))
    }


def _at_inference(node):
    return "is_training" in node.attr and not node.attr["is_training"].b


@pytest.fixture
def a_gpu(monkeypatch):
    if not tf.test.is_built_with_cuda():
        pytest.skip("this build of TensorFlow has no GPU kernels")
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: ["GPU"])


def test_the_check_finds_an_op_that_only_cpus_have(a_gpu):
    graph = tf.function(lambda x: tf.raw_ops.NthElement(input=x, n=0) + 1, autograph=False)
    traced = graph.get_concrete_function(tf.TensorSpec((2,))).graph.as_graph_def()
    assert without_gpu_kernel(traced) == {("NthElement", "float32")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "replicas", "precision"),
    [
        ({"name": "fcf_res", "cnn": "resnet10", "lungs": True}, 2, "mixed_bfloat16"),
        ({"name": "fcf_res", "cnn": "resnet10"}, 1, "mixed_float16"),
        ({"name": "fcf_res", "cnn": "resnet10"}, 1, "mixed_bfloat16"),
        ({"name": "trans_cnn", "cnn": "vgg16"}, 1, "mixed_bfloat16"),
    ],
)
def test_training_has_deterministic_gpu_kernels(model, replicas, precision, a_gpu):
    config = tiny_config("unused", model=model | {"num_classes": 3}, training={"weight_decay": 0.1})
    strategy = devices.default_strategy() if replicas == 2 else tf.distribute.get_strategy()
    with strategy.scope(), dtype_policy(precision):
        trainer = Trainer(build_network(config.model), config, strategy, healthy=0)
    bags = tf.zeros((4, *config.model.input_shape)), tf.zeros(2, tf.int32)
    graph = trainer._step.get_concrete_function(*bags, *tf.ones(3)).graph.as_graph_def()
    assert (without_gpu_kernel(graph), not_deterministic(graph)) == (set(), set())


def test_augmentation_has_them_too(phantoms, a_gpu):
    config = tiny_config(phantoms, augment={"rotation": 5, "gamma": 1.5})
    strategy = tf.distribute.get_strategy()
    data = job.prepared(open_dataset(config.data), config)
    batches = Batches(data, job.fitted(config, data, strategy), strategy)
    graph = batches._augment.get_concrete_function(next(batches.passes(1))).graph.as_graph_def()
    assert (without_gpu_kernel(graph), not_deterministic(graph)) == (set(), set())


def test_an_export_runs_on_a_gpu_but_its_heat_maps_need_determinism_off(exported, a_gpu):
    stored = saved_model_pb2.SavedModel.FromString((exported / "saved_model.pb").read_bytes())
    graph = stored.meta_graphs[0].graph_def
    assert without_gpu_kernel(graph) == {("DecodeRaw", "float32")}  # a request arrives on the host
    assert not_deterministic(graph) == {"FusedBatchNormGradV3"}


def test_with_a_gpu_the_cache_is_screened_by_tensorflow_alike(phantoms, a_gpu):
    network = cache_preprocess(tiny_config(phantoms).model).finder
    assert network
    pixels = whole_chest(lesion=0.2)[0]
    scan = Scan("scan", pixels, True, ("",) * len(pixels))
    ours, expected = (open_finder(network=each).find(scan) for each in (network, None))
    assert expected.lesion_areas.sum() > 1000
    assert_allclose(ours.areas, expected.areas, atol=5)
    assert_allclose(ours.lesion_areas, expected.lesion_areas, atol=5)


@pytest.mark.parametrize(
    ("script", "visible", "cure"),
    [
        ("echo 'GPU 0: A100 (UUID: GPU-1)'", "0", "tensorflow[and-cuda]"),
        ("exit 9", "0", "reinstall NVIDIA's driver"),
        ("echo 'GPU 0: A100 (UUID: GPU-1)'", "", None),
        (None, "0", None),
    ],
)
def test_a_card_that_tensorflow_cannot_use_is_named(script, visible, cure, tmp_path, monkeypatch):
    if script:
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        os.chmod(tmp_path / "nvidia-smi", 0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert cure in devices.cuda_trouble() if cure else devices.cuda_trouble() is None


@pytest.mark.slow
def test_check_machine_compares_replicas_and_precisions_and_outlives_a_failure(monkeypatch, capsys):
    def broken(_):
        raise RuntimeError("out of\nmemory")

    monkeypatch.setattr(devices, "precision_for", lambda e: e.replace("auto", "mixed_float16"))
    monkeypatch.setattr(diagnostics, "SMALL", TINY_MODEL | {"optimizer": "sgd"})
    monkeypatch.setattr(diagnostics, "TIMED", TINY_MODEL)
    monkeypatch.setattr(diagnostics, "TIMED_SECONDS", 0.1)
    monkeypatch.setattr(diagnostics.Machine, "export", broken)
    assert main(["check-machine"]) == 1
    lines = [each.split(maxsplit=2) for each in capsys.readouterr().out.splitlines()]
    assert [each[1] for each in lines] == ["ok", "ok", "ok", "FAILED", "ok"], lines
    assert lines[3][2] == "out of memory"
    assert np.isfinite(float(lines[4][2].split()[3]))
