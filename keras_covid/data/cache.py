"""Each slice is decoded once, into shards on disk that are then read a record at a time.

A shard is named after its files' sizes and times of change, so a changed file renews its shard
alone, and a stopped build goes on from the shards that it finished.
"""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from keras_covid import storage
from keras_covid.data import fingerprints
from keras_covid.data.dataset import Dataset, Item
from keras_covid.errors import UserError
from keras_covid.imaging.scan import LeftOut
from keras_covid.layers.window import windowed, windowed_chunks
from keras_covid.progress import progress_bar
from keras_covid.threads import cores

VERSION = 2  # raise it with any change to what a record holds, preprocessing included
SHARD_ITEMS = 256  # on average
MAX_WORKERS = 8
STALE_SECONDS = 14 * 24 * 3600
STATISTICS = (
    "mean",
    "spread",
    "5th percentile",
    "median",
    "95th percentile",
    "share of black",
    "share of white",
)
SUMMARY = [
    ("fingerprint", "i1", fingerprints.LENGTH),
    ("unboxed", "i1", fingerprints.LENGTH),  # the whole slice's, if a box was cut from it
    ("statistics", "<f4", len(STATISTICS)),
    ("shape", "<i4", 2),
    ("lung", "<f4"),
]


@dataclass(frozen=True)
class Preprocess:
    """The model's own preprocessing, on arrays of (slices, rows, columns)."""

    size: int
    crop: Callable[[np.ndarray], np.ndarray]  # windowed slices to the network's size x size input
    lung_share: Callable[[np.ndarray], np.ndarray]  # of each such input


@dataclass(frozen=True)
class Shard:
    path: Path
    counts: list[int]  # of each item's slices; 0 if it could not be read
    left_out: list[LeftOut]
    digest: str


class SliceStore:
    """The slices of the readable `items`, numbered in order. Item i has starts[i]..starts[i+1]."""

    def __init__(self, items: list[Item], shards: list[Shard], record: np.dtype) -> None:
        counts = [count for shard in shards for count in shard.counts]
        self.items = [item for item, count in zip(items, counts, strict=True) if count]
        self.starts = np.cumsum([0, *filter(None, counts)])
        self.left_out = [problem for shard in shards for problem in shard.left_out]
        self.digest = _hash([shard.digest for shard in shards])
        self._paths = [shard.path for shard in shards]
        self._firsts = np.cumsum([0, *(sum(shard.counts) for shard in shards)])
        self._record = record

    def slices_of(self, item: int) -> np.ndarray:
        return np.arange(self.starts[item], self.starts[item + 1])

    def item_of_slice(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.items)), np.diff(self.starts))

    def column(self, name: str) -> np.ndarray:
        """One small field of every slice's record."""
        shape, dtype = self._record[name].shape, self._record[name].base
        column = np.empty((self.starts[-1], *shape), dtype)
        for path, first, last in zip(self._paths, self._firsts, self._firsts[1:], strict=False):
            if last > first:
                column[first:last] = np.memmap(path, self._record, "r")[name]
        return column

    def pixels(self, slices: np.ndarray) -> np.ndarray:
        """(slices, size, size, 1), 8-bit."""
        shards = np.searchsorted(self._firsts, slices, side="right") - 1
        offsets = (slices - self._firsts[shards]) * self._record.itemsize
        records = [
            np.fromfile(self._paths[shard], self._record, count=1, offset=offset)
            for shard, offset in zip(shards, offsets, strict=True)
        ]
        return np.concatenate([record["pixels"] for record in records])[..., None]


def build_store(dataset: Dataset, name: str, preprocess: Preprocess | None = None) -> SliceStore:
    """Without `preprocess`, records hold only what `audit` needs. `name` tells data sets apart."""
    size = preprocess.size if preprocess else 0
    record = np.dtype([*SUMMARY, ("pixels", "u1", (size, size))])
    folder = storage.cache_root() / f"slices-{_hash([VERSION, name, size, dataset.hu_offset])}"
    folder.mkdir(mode=0o700, exist_ok=True)
    progress = progress_bar(total=len(dataset.items), desc="Reading", unit=" items", delay=2)

    def load(items: list[Item]) -> Shard:
        shard = _shard(
            folder, items, lambda: _records(items, dataset.hu_offset, preprocess, record)
        )
        progress.update(len(items))
        return shard

    with FileLock(folder / ".lock"), progress:
        with ThreadPoolExecutor(min(cores(), MAX_WORKERS)) as pool:
            shards = list(pool.map(load, _cut(dataset.items)))
        _prune(folder, {".lock", *(shard.path.stem for shard in shards)})
    return SliceStore(dataset.items, shards, record)


def _prune(folder: Path, current: set[str]) -> None:
    """Another run may still be reading an outdated shard, so it stays for a while."""
    now = time.time()
    for path in folder.iterdir():
        if path.stem in current:
            path.touch()
        elif path.name.startswith(storage.PARTIAL) or now - path.stat().st_mtime > STALE_SECONDS:
            storage.remove(path)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def _cut(items: list[Item]) -> Iterator[list[Item]]:
    """Shards end at names with a certain hash, so that adding a file moves no other's shard."""
    shard: list[Item] = []
    for item in items:
        shard.append(item)
        name = item.source.name
        whole_scan = len(item.source.files) > 1 or ".nii" in name.lower()
        ends = zlib.crc32(os.fsencode(os.path.basename(name))) % SHARD_ITEMS == 0
        if whole_scan or ends or len(shard) == 4 * SHARD_ITEMS:
            yield shard
            shard = []
    if shard:
        yield shard


def file_state(path: str) -> tuple[int, ...]:
    try:
        stat = os.stat(path)
    except OSError:
        return ()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _shard(
    folder: Path, items: list[Item], decode: Callable[[], Iterator[np.ndarray | LeftOut]]
) -> Shard:
    key = _hash(
        [[item.box, [(f, file_state(f.path)) for f in item.source.files]] for item in items]
    )
    path, index = folder / f"{key}.records", folder / f"{key}.json"
    if index.exists() and path.exists():
        return Shard(path, left_out=[], **json.loads(index.read_text()))
    counts, left_out, digest = [], [], hashlib.sha256()
    with storage.atomic(path) as partial, partial.open("wb") as stream:
        for result in decode():
            if isinstance(result, LeftOut):
                left_out.append(result)
                counts.append(0)
            else:
                stream.write(result.tobytes())
                digest.update(result["fingerprint"].tobytes() + result["statistics"].tobytes())
                counts.append(len(result))
    if not left_out:  # a file that failed is tried again next time
        storage.write_text(index, json.dumps({"counts": counts, "digest": digest.hexdigest()}))
    return Shard(path, counts, left_out, digest.hexdigest())


def _records(
    items: list[Item], hu_offset: float | None, preprocess: Preprocess | None, record: np.dtype
) -> Iterator[np.ndarray | LeftOut]:
    for item in items:
        try:
            scan = item.source.read(hu_offset)
            pixels = item.inside_box(scan.pixels)
        except UserError as error:
            yield LeftOut.because(item.source.name, error)
            continue
        records = np.zeros(len(pixels), record)
        records["shape"] = scan.pixels.shape[1:]
        if item.box:
            whole = (windowed(each, scan.hounsfield) for each in scan.pixels)
            records["unboxed"] = [fingerprints.fingerprint(image) for image in whole]
        for place, images in windowed_chunks(pixels, scan.hounsfield):
            chunk = records[place]
            chunk["fingerprint"] = [fingerprints.fingerprint(image) for image in images]
            chunk["statistics"] = [_statistics(image) for image in images]
            if preprocess:
                inputs = preprocess.crop(images)
                chunk["pixels"] = np.round(inputs * 255)
                if len(pixels) > 1:  # a lone slice is used whatever it shows
                    chunk["lung"] = preprocess.lung_share(inputs)
        yield records


def _statistics(image: np.ndarray) -> list[float]:
    step = max(1, min(image.shape) // 64)
    values = np.sort(image[::step, ::step], axis=None)
    quantiles = values[[len(values) * percent // 100 for percent in (5, 50, 95)]]
    black, white = np.mean(values < 1.5 / 255), np.mean(values > 253.5 / 255)
    return [values.mean(), values.std(), *quantiles, float(black), float(white)]
