"""Wrote format-1.tar.xz. Run it in an empty folder, with commit ca1d139 on the PYTHONPATH.

The networks are real, but all channels past the first few start at zero. ReLU keeps them there, so
the archive is small.
"""

import json
import shutil
import tarfile
from pathlib import Path
from unittest import mock

import numpy as np
import tomli_w

from keras_covid.backend import start_tensorflow

LIVE = 6
SMALL = {"width": 16, "num_layers": 2, "num_heads": 2}
FAMILIES = {
    "fcf_res": {"name": "fcf_res", "cnn": "resnet10", **SMALL},
    "trans_cnn": {"name": "trans_cnn", "cnn": "vgg16", **SMALL},
    "transformer": {"name": "transformer", **SMALL},
    "student": {"name": "resnet10"},
}


def thinned(network):
    rng = np.random.default_rng(0)
    for weight in network.trainable_weights:
        layer, values = weight.path.split("/")[0], np.zeros(weight.shape, "float32")
        inputs = 2 * LIVE if layer == "logits" else LIVE
        if weight.name != "kernel":
            continue
        if layer.startswith(("backbone_", "fc_", "bridge")):
            live = values[..., :LIVE, :LIVE]
        elif layer in ("local_feature", "logits"):
            live = values[:inputs]
        else:
            continue
        live[...] = rng.normal(0.03, (2 / np.prod(live.shape[:-1])) ** 0.5, live.shape)
        weight.assign(values)
    return network


def main():
    start_tensorflow()
    import keras_covid
    from keras_covid.cli import main as command
    from keras_covid.data.phantom import write_phantoms
    from keras_covid.training import job
    from keras_covid.training.trainer import Trainer

    write_phantoms(Path("data"), patients=4, slices=2, size=96)
    build, update = job.new_network, Trainer.update
    job.new_network = lambda *arguments, **named: thinned(build(*arguments, **named))

    def stopping(self, passes, rate, number, loss_scale):
        if number == 5:  # in the second epoch
            raise KeyboardInterrupt
        return update(self, passes, rate, number, loss_scale)

    for name, model in FAMILIES.items():
        training = {"epochs": 2, "batch_size": 4, "learning_rate": 3e-3, "checkpoint_minutes": 0}
        training |= {"precision": "float32"}
        training |= {"teacher": "fcf_res/finished"} if name == "student" else {}
        model = model | {"image_size": 32, "weights": "none"}
        config = {"data": {"path": "data"}, "model": model, "training": training}
        Path(name).mkdir()
        Path(name, "config.toml").write_text(tomli_w.dumps(config))
        train = ["train", "--config", f"{name}/config.toml", "--out"]
        with mock.patch.object(Trainer, "update", stopping):
            assert command([*train, f"{name}/stopped"]) == 130
        shutil.copytree(f"{name}/stopped", f"{name}/finished")
        assert command([*train, f"{name}/finished"]) == 0
        for kind, flags in {"float": [], "int8": ["--int8"]}.items():
            assert command(["export", f"{name}/finished", "--out", f"{name}/{kind}", *flags]) == 0
        answers = {
            kind: keras_covid.load(f"{name}/{kind}").predict("data")
            for kind in ("finished", "float", "int8")
        }
        Path(name, "answers.json").write_text(json.dumps(answers))
        for events in Path(name).glob("*/tensorboard"):  # their names hold the machine's
            shutil.rmtree(events)
    pack()


def pack():
    files = [each for name in ("data", *FAMILIES) for each in Path(name).rglob("*.*")]
    files += Path().rglob("tf_serving_warmup_requests")
    with tarfile.open("format-1.tar.xz", "w:xz", preset=9) as archive:
        for file in sorted(filter(Path.is_file, files), key=lambda each: each.stat().st_size):
            archive.add(file)  # by size, so that copies lie together


if __name__ == "__main__":
    main()
