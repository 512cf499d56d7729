"""Each slice is decoded once, into shards on disk that are then read a record at a time.

A shard is named after its files' sizes and times of change, so a changed file renews its shard
alone, and a stopped build goes on from the shards that it finished.
"""

import hashlib
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock

from keras_covid import storage
from keras_covid.data import fingerprints, screening
from keras_covid.data.cache_folders import CacheFolder, file_state, short_hash, sweep
from keras_covid.data.config import PHANTOM, DataConfig
from keras_covid.data.dataset import Dataset, Item
from keras_covid.errors import UserError
from keras_covid.imaging.files import ITK_SUFFIXES
from keras_covid.imaging.scan import LeftOut, NotAScanError
from keras_covid.layers.window import windowed, windowed_chunks
from keras_covid.lungs.finder import Network, open_finder
from keras_covid.lungs.findings import APPEARANCE, Findings
from keras_covid.progress import progress_bar
from keras_covid.threads import cores

VERSION = 5  # raise it with any change to what a record holds, preprocessing included
SHARD_ITEMS = 256  # on average
MAX_WORKERS = 8
LONE_BATCH = 16
Waiting = dict[tuple[int, ...], list[tuple[np.ndarray, np.ndarray]]]  # by shape: records, image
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
    ("saturated", "i1", fingerprints.LENGTH),
    ("statistics", "<f4", len(STATISTICS)),
    ("shape", "<i4", 2),
    ("counted", "?"),  # a lone slice always is, and a scan's if it shows lung
    ("lung", "<i4"),
    ("lesion", "<i4"),
    ("appearance", "<f4", len(APPEARANCE)),  # its item's
]


@dataclass(frozen=True)
class Preprocess:
    """The model's own preprocessing, on arrays of (slices, rows, columns)."""

    shape: tuple[int, int, int]  # of the network's input
    crop: Callable[[np.ndarray], np.ndarray]  # from windowed slices to that
    finder: Network | None = None  # the lung finder's, if it runs on an accelerator


@dataclass(frozen=True)
class Shard:
    path: Path
    counts: list[int]  # of each item's slices; 0 if it is left out
    left_out: list[LeftOut]
    digest: str


class SliceStore:
    """The slices of the usable `items`, numbered in order. Item i has starts[i]..starts[i+1]."""

    def __init__(
        self, items: list[Item], shards: list[Shard], record: np.dtype, folder: CacheFolder
    ) -> None:
        counts = [count for shard in shards for count in shard.counts]
        self.items = [item for item, count in zip(items, counts, strict=True) if count]
        self.starts = np.cumsum([0, *filter(None, counts)])
        self.left_out = [problem for shard in shards for problem in shard.left_out]
        self.digest = short_hash([shard.digest for shard in shards])
        self._paths = [shard.path for shard in shards]
        self._firsts = np.cumsum([0, *(sum(shard.counts) for shard in shards)])
        self._record = record
        self._folder = folder  # keeps the shards from being swept

    def slices_of(self, item: int) -> np.ndarray:
        return np.arange(self.starts[item], self.starts[item + 1])

    def item_of_slice(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.items)), np.diff(self.starts))

    def findings(self, item: int) -> Findings:
        own = slice(self.starts[item], self.starts[item + 1])
        return Findings(self.found.lung[own], self.found.lesion[own], self.found.appearance[own][0])

    @cached_property
    def found(self) -> Findings:
        """With a row for each slice."""
        return Findings(*map(self.column, Findings._fields))

    def column(self, name: str) -> np.ndarray:
        """One small field of every slice's record."""
        shape, dtype = self._record[name].shape, self._record[name].base
        column = np.empty((self.starts[-1], *shape), dtype)
        for path, first, last in zip(self._paths, self._firsts, self._firsts[1:], strict=False):
            if last > first:
                column[first:last] = np.memmap(path, self._record, "r")[name]
        return column

    def pixels(self, slices: np.ndarray) -> np.ndarray:
        """(slices, size, size, channels), 8-bit."""
        shards = np.searchsorted(self._firsts, slices, side="right") - 1
        offsets = (slices - self._firsts[shards]) * self._record.itemsize
        field, start = self._record["pixels"], np.dtype(SUMMARY).itemsize
        pixels = np.empty((len(slices), *field.shape), np.uint8)
        for own, shard, offset in zip(pixels, shards, offsets, strict=True):
            with self._paths[shard].open("rb", buffering=0) as stream:
                stream.seek(offset + start)
                if stream.readinto(own) < own.size:
                    raise UserError(f"{stream.name}: cut short; delete it and start again")
        return pixels


def build_store(
    dataset: Dataset, config: DataConfig, preprocess: Preprocess | None = None
) -> SliceStore:
    """Without `preprocess`, records hold only what `audit` and `evaluate` need."""
    builder = _Builder(dataset.hu_offset, config, preprocess)
    sweep()
    progress = progress_bar(total=len(dataset.items), desc="Reading", unit=" items", delay=2)

    def load(items: list[Item]) -> Shard:
        shard = builder.shard(items)
        progress.update(len(items))
        return shard

    with FileLock(builder.verdicts.path / ".lock"), progress:
        with ThreadPoolExecutor(min(cores(), MAX_WORKERS)) as pool:
            shards = list(pool.map(load, _cut(dataset.items)))
        for folder in (builder.folder, builder.verdicts):
            folder.prune({shard.path.stem for shard in shards})
    return SliceStore(dataset.items, shards, builder.record, builder.folder)


class _Builder:
    def __init__(
        self, hu_offset: float | None, config: DataConfig, preprocess: Preprocess | None
    ) -> None:
        self.hu_offset, self.preprocess = hu_offset, preprocess
        self.finder = open_finder(config.finder, preprocess.finder if preprocess else None)
        self.keep_refused = bool(config.keep_refused)
        shape = preprocess.shape if preprocess else (0,)
        self.record = np.dtype([*SUMMARY, ("pixels", "u1", shape)])
        source = [VERSION, config.whole_path, config.stack, hu_offset, self.finder.digest]
        data = str(storage.cache_root()) if config.path == PHANTOM else config.whole_path
        self.verdicts = CacheFolder(f"lungs-{short_hash(source)}", data)
        self.folder = CacheFolder(f"slices-{short_hash([*source, shape, self.keep_refused])}", data)

    def shard(self, items: list[Item]) -> Shard:
        key = short_hash(
            [[item.box, [(f, file_state(f.path)) for f in item.source.files]] for item in items]
        )
        path, index = self.folder.path / f"{key}.records", self.folder.path / f"{key}.json"
        if index.exists() and path.exists():
            stored = json.loads(index.read_text())
            return Shard(path, **stored | {"left_out": [LeftOut(*e) for e in stored["left_out"]]})
        counts, left_out, digest = [], [], hashlib.sha256()
        with (
            screening.remembered(self.verdicts.path / index.name) as verdicts,
            storage.atomic(path) as partial,
            partial.open("wb") as stream,
        ):
            for first in range(0, len(items), LONE_BATCH):
                lone: Waiting = defaultdict(list)
                batch = []
                for number, item in enumerate(items[first : first + LONE_BATCH], start=first):
                    try:
                        batch.append(self._records(item, verdicts, str(number), lone))
                    except UserError as error:
                        left_out.append(LeftOut.because(item.source.name, error))
                        batch.append(np.zeros(0, self.record))
                for alike in lone.values():
                    owners, images = zip(*alike, strict=True)
                    for records, crop in zip(
                        owners, self._crops(np.concatenate(images)), strict=True
                    ):
                        records["pixels"] = crop
                for records in batch:
                    stream.write(records.tobytes())
                    digest.update(
                        records["fingerprint"].tobytes() + records["statistics"].tobytes()
                    )
                    counts.append(len(records))
        if not any(each.damaged for each in left_out):  # those are tried again next time
            facts = {"counts": counts, "digest": digest.hexdigest()}
            storage.write_text(index, json.dumps(facts | {"left_out": [*map(astuple, left_out)]}))
        return Shard(path, counts, left_out, digest.hexdigest())

    def _records(
        self, item: Item, verdicts: dict[str, screening.Verdict], key: str, lone: Waiting
    ) -> np.ndarray:
        """A small lone slice is left in `lone`, to be cropped with others of its size."""
        whole = item.source.read(self.hu_offset)
        scan = item.inside_box(whole)
        if key not in verdicts:
            verdicts[key] = screening.verdict(self.finder, scan, whole.pixels.shape[1:])
        if isinstance(verdict := verdicts[key], str) and not self.keep_refused:
            raise NotAScanError(verdict)
        records = np.zeros(len(scan.pixels), self.record)
        if not isinstance(verdict, str):
            records["lung"], records["lesion"], records["appearance"] = verdict
        records["counted"] = (records["lung"] > 0) | (not records["lung"].any())
        records["shape"] = whole.pixels.shape[1:]
        if item.box:
            unboxed = (windowed(each, scan.hounsfield) for each in whole.pixels)
            records["unboxed"] = [fingerprints.fingerprint(image) for image in unboxed]
        for place, images in windowed_chunks(scan.pixels, scan.hounsfield):
            chunk = records[place]
            chunk["fingerprint"] = [fingerprints.fingerprint(image) for image in images]
            chunk["saturated"] = [fingerprints.saturated(image) for image in images]
            chunk["statistics"] = [_statistics(image) for image in images]
            if self.preprocess and len(records) == 1 and images.size <= 512 * 512:
                lone[images.shape].append((records, images))
            elif self.preprocess:
                chunk["pixels"] = self._crops(images)
        return records

    def _crops(self, images: np.ndarray) -> np.ndarray:
        assert self.preprocess
        return np.round(self.preprocess.crop(images) * 255)


def _cut(items: list[Item]) -> Iterator[list[Item]]:
    """Shards end at names with a certain hash, so that adding a file moves no other's shard."""
    shard: list[Item] = []
    for item in items:
        shard.append(item)
        name = item.source.name
        volume = ".nii" in name.lower() or name.lower().endswith(ITK_SUFFIXES)
        ends = zlib.crc32(os.fsencode(os.path.basename(name))) % SHARD_ITEMS == 0
        if len(item.source.files) > 1 or volume or ends or len(shard) == 4 * SHARD_ITEMS:
            yield shard
            shard = []
    if shard:
        yield shard


def _statistics(image: np.ndarray) -> list[float]:
    step = max(1, min(image.shape) // 64)
    values = np.sort(image[::step, ::step], axis=None)
    quantiles = values[[len(values) * percent // 100 for percent in (5, 50, 95)]]
    black, white = np.mean(values < 1.5 / 255), np.mean(values > 253.5 / 255)
    return [values.mean(), values.std(), *quantiles, float(black), float(white)]
