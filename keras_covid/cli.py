"""What the commands share: dispatch, logging, and exit statuses."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from keras_covid import __version__
from keras_covid.errors import ExportError, RefusedError, TrainingError, UserError

COMMANDS = {
    "audit": "check a data set for leaks and shortcuts",
    "train": "train a network, or resume its training",
    "crossval": "cross-validate a network, and make an ensemble of its folds",
    "calibrate": "refit a model's temperature, thresholds and familiarity on local patients",
    "train-finder": "train a lung finder on your own masks",
    "tune": "search for a network's best options",
    "experiment": "compare variants of a network over seeds or folds",
    "evaluate": "score models on unseen patients, and write a report",
    "segment": "find the lungs and their lesions",
    "predict": "classify slices and scans",
    "explain": "draw heat maps of what a model saw",
    "export": "write a run's model as a SavedModel for TF Serving",
    "serve": "serve exports over gRPC and REST, where TF Serving is not at hand",
    "listen": "receive DICOM series, and send their results to a PACS",
    "pipeline": "take data to a served model, if it is good enough",
    "check-machine": "check this machine's devices, precision, export and speed",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


class AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """`keras-covid NAME ...`. The status is 2 for a user's mistake and 1 for any other failure."""
    parser = Parser(
        prog="keras-covid",
        description="Chest-CT classifiers in Keras. Research software, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        module = importlib.import_module(f"keras_covid.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=purpose, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    options = parser.parse_args(arguments)

    log = logging.getLogger("keras_covid")
    log.handlers, log.propagate = [AboveProgressBars()], False
    log.setLevel(logging.INFO)
    try:
        return options.command(options) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except UserError as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except (TrainingError, ExportError, RefusedError) as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def run_module(name: str) -> NoReturn:
    """`python -m keras_covid.NAME ...`."""
    sys.exit(main([name, *sys.argv[1:]]))


def _fail(message: str, status: int) -> int:
    print(f"error: {message}", file=sys.stderr)
    return status
