"""Progress bars on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(*items: Any, **options: Any) -> tqdm:
    interval = 0.5 if sys.stderr.isatty() else 30  # a log file keeps every refresh
    return tqdm(*items, mininterval=interval, maxinterval=interval, leave=False, **options)
