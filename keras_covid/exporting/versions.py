"""The numbered versions under a model's base path, and TF Serving's configs beside them."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from filelock import FileLock

from keras_covid import storage
from keras_covid.errors import UserError
from keras_covid.exporting.servable import warmed
from keras_covid.runs.folders import export_versions

log = logging.getLogger(__name__)

RETIRED = "retired-"
CONFIGS = {
    "models.config": """\
model_config_list {
  config {
    name: "keras_covid"
    base_path: "/models/keras_covid"
    model_platform: "tensorflow"
    model_version_policy { latest { num_versions: 1 } }
    # That unloads older versions, even labelled ones. To use labels, put these in its place:
    # model_version_policy { specific { versions: 1 versions: 2 } }
    # version_labels { key: "stable" value: 1 }
  }
}
""",
    "batching.config": """\
max_batch_size { value: 256 }
enable_large_batch_splitting { value: true }
max_execution_batch_size { value: 32 }
batch_timeout_micros { value: 2000 }
max_enqueued_batches { value: 64 }
num_batch_threads { value: 2 }
# Padding would add pixels to a slice, and change its answer.
pad_variable_length_inputs: false
""",
}


def lock(base: Path) -> FileLock:
    """Held while the set of versions changes, or is relied on. One thread may take it twice."""
    if base.is_file():
        raise UserError(f"{base}: is a file; a model's base path is a folder")
    base.mkdir(parents=True, exist_ok=True)
    return FileLock(base.resolve() / ".lock", is_singleton=True)


def publish(whole: Path, base: Path) -> Path:
    """Renames an export inside `base` to the next number. No number is ever used twice."""
    storage.flush(whole)
    with lock(base):
        for name, text in CONFIGS.items():
            if not (base / name).exists():  # the user may have edited it
                storage.write_text(base / name, text)
        used = [*export_versions(base), *export_versions(base, RETIRED)]
        return whole.rename(base / str(max(used, default=0) + 1))


def working(base: Path) -> Iterator[tuple[int, Path]]:
    """The versions that a server could load, newest first."""
    for version, folder in sorted(export_versions(base).items(), reverse=True):
        try:
            warmed(folder)
        except Exception as error:
            log.warning("Version %d does not load: %s", version, str(error).split("\n")[0])
        else:
            yield version, folder


def roll_back(base: Path) -> Path:
    """Hides the served version, and returns the one that servers fall back to.

    Broken versions above that are hidden too, since TF Serving tries only the highest number.
    """
    if not base.is_dir():
        raise UserError(f"{base}: no such folder")
    with lock(base):
        if (earlier := next(islice(working(base), 1, None), None)) is None:
            raise UserError(f"{base}: holds no earlier version to go back to")
        for version, folder in sorted(export_versions(base).items()):
            if version > earlier[0]:
                folder.rename(base / f"{RETIRED}{version}")
                log.info("Retired version %d", version)
        return earlier[1]
