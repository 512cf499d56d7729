"""What an export says about its OpenVINO model, and whether this machine may use it."""

import logging
import platform
from functools import cache
from pathlib import Path
from typing import Self

from keras_covid.runs.card import CARD, EXPORT_EXTRAS, FORMAT_VERSION, read_versioned
from keras_covid.settings import Settings

log = logging.getLogger(__name__)

OPENVINO = f"{EXPORT_EXTRAS}/fast"
NETWORK, PREPROCESS = "network.xml", "preprocess.xml"
INT8, FLOAT = "openvino-int8", "openvino-float32"


class Agreement(Settings):
    """Of an int8 network with the float32 one, on validation slices in one window."""

    slices: int
    labels: float  # the share that are the same
    difference: float  # the mean over slices of the largest difference in a probability


class OpenVINOCard(Settings):
    format_version: int = FORMAT_VERSION
    runtime: str
    quantised: str  # which parts of the network
    agreement: dict[str, Agreement]
    saturating: bool  # whether the CPU that it was checked on was
    versions: dict[str, str]

    @property
    def preprocess(self) -> str:
        """The graph whose first output is a slice's crop."""
        return "survey.xml" if self.format_version == 1 else PREPROCESS

    @classmethod
    def load(cls, export: Path) -> Self:
        path = export / OPENVINO / CARD
        return cls.parse(read_versioned(path), str(path))


def saturating() -> bool:
    """Whether this CPU adds int8 products in 16 bits, where they can overflow: x86 without VNNI."""
    flags = Path("/proc/cpuinfo")
    has_vnni = flags.exists() and "vnni" in flags.read_text()
    return platform.machine() in ("x86_64", "AMD64") and not has_vnni


def usable_openvino_card(export: Path) -> OpenVINOCard | None:
    """If the export has an OpenVINO model, and its check holds on this CPU."""
    if not (export / OPENVINO).is_dir():
        return None
    card = OpenVINOCard.load(export)
    if card.runtime == INT8 and saturating() and not card.saturating:
        _warn_once()
        return None
    return card


@cache
def _warn_once() -> None:
    log.warning("The int8 model was checked on a newer kind of CPU. To use it, export on this one")
