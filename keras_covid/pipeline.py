"""Runs ingest, audit, tune, train, evaluate, bless, validate and push, skipping what is unchanged.

The exit status is 1 if the candidate is not good enough to be served.
"""

import argparse
import os
from functools import partial
from pathlib import Path

from keras_covid import cli
from keras_covid.options import given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.toml", help="a training config with a [pipeline] table")
    add("--data", metavar="PATH", help="in place of the file's")
    add("--workspace", metavar="DIR", help="for the stages' results; default: runs/FILE")
    add("--base", metavar="BASE", help="where versions are pushed; default: exports/FILE")
    add("--rollback", action="store_true", help="only go back to the version before the served one")


def run(options: argparse.Namespace) -> None:
    from keras_covid.backend import start_tensorflow
    from keras_covid.stages.config import PipelineConfig

    config = PipelineConfig.read(options.file, **given(options, "data", "workspace", "base"))
    data = None if options.rollback else config.data(str(options.file))
    os.environ.setdefault(
        "TF_FORCE_GPU_ALLOW_GROWTH", "true"
    )  # the training process needs the GPUs
    start_tensorflow()
    from keras_covid.exporting.versions import roll_back
    from keras_covid.stages.sequence import run_pipeline

    say = partial(print, flush=True)
    version = run_pipeline(config, data, say).version if data else roll_back(config.plan.base)
    print(f"Serving: {version}")


if __name__ == "__main__":
    cli.run_module("pipeline")
