"""What an export says about its fast model, and whether this machine may use it."""

import logging
import platform
from functools import cache
from pathlib import Path
from typing import Self

from keras_covid.inference.card import CARD, EXPORT_EXTRAS, FORMAT_VERSION, read_versioned
from keras_covid.settings import Settings

log = logging.getLogger(__name__)

FAST = f"{EXPORT_EXTRAS}/fast"
INT8, FLOAT = "openvino-int8", "openvino-float32"


class Agreement(Settings):
    """Of a fast model with the float one, on validation slices in one window."""

    slices: int
    labels: float  # the share that are the same
    difference: float  # the mean over slices of the largest difference in a probability


class FastCard(Settings):
    format_version: int = FORMAT_VERSION
    runtime: str
    quantised: str  # which parts of the network
    agreement: dict[str, Agreement]
    saturating: bool  # whether the CPU that it was checked on was
    versions: dict[str, str]

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.parse(read_versioned(folder / CARD), str(folder / CARD))


def saturating() -> bool:
    """Whether this CPU adds int8 products in 16 bits, where they can overflow: x86 without VNNI."""
    flags = Path("/proc/cpuinfo")
    has_vnni = flags.exists() and "vnni" in flags.read_text()
    return platform.machine() in ("x86_64", "AMD64") and not has_vnni


def has_fast_model(export: Path) -> bool:
    """One whose check holds on this CPU."""
    if not (export / FAST).is_dir():
        return False
    card = FastCard.load(export / FAST)
    if card.runtime == INT8 and saturating() and not card.saturating:
        _say_so()
        return False
    return True


@cache  # once
def _say_so() -> None:
    log.warning("The int8 model was checked on a newer kind of CPU. To use it, export on this one")
