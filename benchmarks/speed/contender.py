"""A process that warms up once, and then does its work each time that it is asked."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Work = Callable[[], float]  # returns how much it did: slices, or scans


class Entry(NamedTuple):
    work: Work
    facts: dict[str, Any]  # `setting`, and perhaps `parameters` and the `flops` of a slice


def rate(work: Work, seconds: float) -> float:
    started, done = time.perf_counter(), 0.0
    while not done or time.perf_counter() - started < seconds:
        done += work()
    return done / (time.perf_counter() - started)


def compete(entries: dict[str, Callable[..., Entry]]) -> None:
    """The contender's side. The command line names the entry and its arguments."""
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # libraries print too
    work, facts = entries[sys.argv[1]](*sys.argv[2:])
    work()
    print(json.dumps(facts), file=replies)
    for seconds in sys.stdin:
        print(rate(work, float(seconds)), file=replies)


class Contender:
    """The driver's side."""

    def __init__(self, command: Sequence[object]) -> None:
        self._process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.facts = self._reply()

    def rate(self, seconds: float) -> float:
        print(seconds, file=self._process.stdin, flush=True)
        return self._reply()

    def close(self) -> None:
        self._process.communicate()

    def _reply(self) -> Any:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"failed: {self._process.args!r}")
        return json.loads(line)
