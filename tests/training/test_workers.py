"""Two worker processes on loopback."""

import json
import os
import subprocess
import sys

import pytest
import tomli_w
from numpy.testing import assert_allclose

from keras_covid.runtimes.keras import load_stored_model
from tests.helpers import tiny_config, train_tiny
from tests.serving.servers import free_port

pytestmark = pytest.mark.slow

WORKER = """
import os, signal, sys
from keras_covid.backend import start_tensorflow
start_tensorflow()
from keras_covid.cli import main
from keras_covid.data.cache import SliceStore
from keras_covid.training.trainer import Trainer
update, pixels, fatal = Trainer.update, SliceStore.pixels, int(sys.argv[1])
def mortal(self, passes, rate, number, scale):
    if number == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return update(self, passes, rate, number, scale)
def own_half(self, slices):
    assert len(slices) == 4
    return pixels(self, slices)
Trainer.update, SliceStore.pixels = mortal, own_half
sys.exit(main(sys.argv[2:]))
"""


def launch(config, out, fatal_step):
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    processes = [
        subprocess.Popen(
            [
                sys.executable,
                "-c",
                WORKER,
                str(index * fatal_step),
                "train",
                "--config",
                config,
                "--out",
                out,
            ],
            env=os.environ
            | {
                "TF_CONFIG": json.dumps(
                    {"cluster": cluster, "task": {"type": "worker", "index": index}}
                )
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for index in range(2)
    ]
    try:
        return [(each.communicate(timeout=240)[0], each.returncode) for each in processes]
    finally:
        for each in processes:
            each.kill()


def test_two_workers_resume_after_a_kill_and_match_one_process(phantoms, tmp_path):
    config = tiny_config(
        phantoms, training={"checkpoint_minutes": 0, "optimizer": "sgd", "learning_rate": 0.05}
    )
    (tmp_path / "config.toml").write_text(tomli_w.dumps(config.as_dict()))
    job = (tmp_path / "config.toml", tmp_path / "run")

    (chief, status), (_, killed) = launch(*job, fatal_step=12)
    assert (status != 0, killed) == (True, -9), chief
    for output, status in launch(*job, fatal_step=0):
        assert status == 0, output
        assert "MultiWorkerMirroredStrategy" in output
        assert "Resuming after step 11 of 18" in output

    alone = train_tiny(config, tmp_path / "alone")
    pairs = zip(
        *(load_stored_model(tmp_path / run).weights for run in ("run", "alone")), strict=True
    )
    for shared, single in pairs:
        assert_allclose(shared, single, atol=1e-5)
    card = json.loads((tmp_path / "run" / "card.json").read_text())
    assert card["validation"] == pytest.approx(alone.validation, rel=1e-4)
