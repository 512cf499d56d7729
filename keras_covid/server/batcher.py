"""Runs rows of unrelated requests together, from a bounded queue."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np
from grpc import StatusCode

from keras_covid.exporting.servable import Servable
from keras_covid.runtimes.signatures import Arrays
from keras_covid.server.status import StatusError

BATCH_ROWS = 16
WORKERS = 2  # with one, cores would idle while the last rows of a batch finish
QUEUE_ROWS = 2048
QUEUE_BYTES = 2**30


@dataclass(eq=False)
class Piece:
    """Up to BATCH_ROWS rows of one request."""

    model: Servable
    signature: str
    inputs: Arrays
    result: Future[Arrays] = field(default_factory=Future)

    def __post_init__(self) -> None:
        arrays = self.inputs.values()
        self.rows = len(next(iter(arrays)))
        self.bytes = sum(sum(map(len, a.flat)) if a.dtype == object else a.nbytes for a in arrays)
        shapes = frozenset((name, array.shape[1:]) for name, array in self.inputs.items())
        self.kind: Hashable = (id(self.model), self.signature, shapes)


class Batcher:
    """A request is not delayed to fill a batch, which is whatever queued up meanwhile."""

    def __init__(self, observe_rows: Callable[[float], None], workers: int = WORKERS) -> None:
        self._queue: list[Piece] = []
        self._changed = threading.Condition()
        self._observe_rows = observe_rows
        for _ in range(workers):
            threading.Thread(target=self._work, daemon=True).start()

    @property
    def waiting(self) -> int:
        return sum(piece.rows for piece in list(self._queue))

    def submit(self, model: Servable, signature: str, inputs: Arrays) -> list[Future[Arrays]]:
        """The results of the request's pieces, in order. A cancelled one is not run."""
        starts = range(0, len(next(iter(inputs.values()))), BATCH_ROWS)
        pieces = [
            Piece(model, signature, {k: v[start : start + BATCH_ROWS] for k, v in inputs.items()})
            for start in starts
        ]
        with self._changed:
            queue = [piece for piece in self._queue + pieces if not piece.result.cancelled()]
            if sum(p.rows for p in queue) > QUEUE_ROWS or sum(p.bytes for p in queue) > QUEUE_BYTES:
                raise StatusError(StatusCode.UNAVAILABLE, "the queue is full")
            self._queue = queue
            self._changed.notify_all()
        return [piece.result for piece in pieces]

    def _work(self) -> None:
        while True:
            self._run([p for p in self._take() if p.result.set_running_or_notify_cancel()])

    def _take(self) -> list[Piece]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue)
            batch, room = [], BATCH_ROWS
            for piece in self._queue:
                if piece.kind == self._queue[0].kind and piece.rows <= room:
                    batch.append(piece)
                    room -= piece.rows
            self._queue = [piece for piece in self._queue if piece not in batch]
            return batch

    def _run(self, batch: list[Piece]) -> None:
        if not batch:
            return
        first, ends = batch[0], np.cumsum([piece.rows for piece in batch])
        try:
            inputs = {key: np.concatenate([p.inputs[key] for p in batch]) for key in first.inputs}
            outputs = first.model.call(first.signature, inputs)
        except Exception as error:
            if len(batch) == 1:
                first.result.set_exception(error.with_traceback(None))
            else:  # one request's bad row must not fail the others
                self._run(batch[: len(batch) // 2])
                self._run(batch[len(batch) // 2 :])
            return
        self._observe_rows(ends[-1])
        for piece, end in zip(batch, ends, strict=True):
            piece.result.set_result({k: v[end - piece.rows : end] for k, v in outputs.items()})
