"""The DICOM node: receives series, answers them once they are quiet, and sends the results."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import prometheus_client as prometheus
import pynetdicom

from keras_covid.errors import UserError
from keras_covid.inference.predictor import Predictor
from keras_covid.pacs.answering import answer
from keras_covid.pacs.config import NodeConfig
from keras_covid.pacs.receiving import start_receiving
from keras_covid.pacs.sending import DeliveryError, deliver
from keras_covid.pacs.sources import safe_reason
from keras_covid.pacs.spool import Spool

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
MAX_PAUSE = 30  # seconds between tries at a PACS, or at a series
MAX_TRIES = 3  # at a series that fails for a reason of its own
DAY = 24 * 3600

# Its log quotes headers and UIDs.
pynetdicom._config.LOG_HANDLER_LEVEL = "none"
logging.getLogger("pynetdicom").propagate = False


class Node:
    def __init__(self, config: NodeConfig, spool: Spool, predictor: Predictor) -> None:
        self.config, self.spool, self.predictor = config, spool, predictor
        self._stopping = threading.Event()
        self._undelivered: str | None = None  # why
        self._refused: dict[Path, float] = {}  # with the time of their next try
        self._failures: Counter[str] = Counter()
        self._next_try: dict[str, float] = {}
        self._next_cleaning = self._next_warning = 0.0
        self.metrics = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.metrics)
        shared: dict[str, Any] = {"namespace": "keras_covid", "registry": self.metrics}
        self._instances = prometheus.Counter("instances", "Received", ("outcome",), **shared)
        self._series = prometheus.Counter("series", "Gone quiet", ("outcome",), **shared)
        self._seconds = prometheus.Histogram("series_seconds", "Time to answer", **shared)
        self._failed_sends = prometheus.Counter("failed_deliveries", "Tries", **shared)
        for name in ("spool_bytes", "series_waiting", "results_waiting"):
            gauge = prometheus.Gauge(name, name.replace("_", " ").capitalize(), **shared)
            gauge.set_function(lambda name=name: self.health()[name])  # type: ignore[misc]

    def health(self) -> dict[str, Any]:
        """A PACS that is down is no reason to restart the node, so the status stays `ok`."""
        return {
            "status": "ok",
            "runtime": self.predictor.classifier.runtime,
            "spool_bytes": self.spool.bytes,
            "series_waiting": self.spool.waiting,
            "results_waiting": len(self.spool.results()),
            "delivery_error": self._undelivered,
        }

    @contextmanager
    def running(self) -> Iterator[int]:
        """Gives the port. Work that is cut short by the end is taken up at the next start."""
        server = start_receiving(self.config, self.spool, self._received)
        steps = (self._answer_one, self._deliver)
        threads = [threading.Thread(target=self._repeat, args=(step,)) for step in steps]
        for thread in threads:
            thread.start()
        try:
            yield server.server_address[1]
        finally:
            self._stopping.set()
            server.ae.shutdown()
            for thread in threads:
                thread.join()

    def _received(self, outcome: str) -> None:
        self._instances.labels(outcome).inc()
        if outcome == "out_of_resources" and time.monotonic() > self._next_warning:
            self._next_warning = time.monotonic() + 60
            log.warning("The spool or its disk is full, so instances are refused")

    def _repeat(self, step: Callable[[], None]) -> None:
        """A failing step is tried ever more seldom."""
        pause = POLL_SECONDS
        while not self._stopping.wait(pause):
            try:
                step()
                pause = POLL_SECONDS
            except Exception as error:
                pause = min(max(2 * pause, 0.5), MAX_PAUSE)
                if not isinstance(error, DeliveryError):
                    log.error("A step failed, and is tried again: %s", safe_reason(error))

    def _answer_one(self) -> None:
        self.spool.tidy()
        if (now := time.monotonic()) > self._next_cleaning:
            self._next_cleaning = now + DAY
            self.spool.forget_old_history()
        ready = (key for key in self.spool.quiet_series() if self._next_try.get(key, 0) <= now)
        if (key := next(ready, None)) is None:
            return
        try:
            with self._seconds.time():
                outcome, whole = answer(key, self.spool, self.predictor, self.config.hu_offset)
        except Exception as error:
            log.warning("Series %s failed: %s", key[:8], safe_reason(error))
            # The model's server and the disk come back.
            self._failures[key] += not isinstance(error, UserError | OSError)
            if self._failures[key] < MAX_TRIES:
                self._next_try[key] = time.monotonic() + MAX_PAUSE
                return
            outcome, whole = "failed", False
        self._failures.pop(key, None)
        self._next_try.pop(key, None)
        self.spool.settle(key, whole, now)
        self._series.labels(outcome).inc()

    def _deliver(self) -> None:
        """Results that the PACS refused wait by themselves, and hold back no others."""
        now, waiting = time.monotonic(), self.spool.results()
        self._refused = {each: self._refused[each] for each in waiting if each in self._refused}
        if not (due := [each for each in waiting if self._refused.get(each, 0) <= now]):
            return
        try:
            refusals = deliver(self.config, self.spool, due)
        except DeliveryError as error:
            self._failed_delivery(str(error))
            raise
        for results, reason in refusals.items():
            self._refused[results] = time.monotonic() + MAX_PAUSE
            self._failed_delivery(reason)
        if not refusals and due == waiting:
            self._undelivered = None

    def _failed_delivery(self, reason: str) -> None:
        self._failed_sends.inc()
        if self._undelivered != reason:
            log.warning("Results wait for %s: %s", self.config.send_to.title, reason)
        self._undelivered = reason
