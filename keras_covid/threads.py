"""Work on several cores."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import joblib

Item = TypeVar("Item")


@cache
def cores() -> int:
    """Those that this process may use, which in a container are fewer than the machine's."""
    return joblib.cpu_count()


def ahead(items: Iterator[Item], depth: int) -> Iterator[Item]:
    """The same items, of which another thread makes up to `depth` in advance. None ends them."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, items, None) for _ in range(depth))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item


def once(make: Callable[[], Item]) -> Callable[[], Item]:
    """Makes its value at the first call, also if several threads call at once."""
    lock, remembered = threading.Lock(), cache(make)

    def get() -> Item:
        with lock:
            return remembered()

    return get
