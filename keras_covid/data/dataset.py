"""A labelled data set, before any pixel is read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from keras_covid.errors import UserError
from keras_covid.imaging.files import natural_order
from keras_covid.imaging.scan import LeftOut, Scan, ScanSource

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
COVIDX_CLASSES = ("normal", "pneumonia", "covid")
# From the surest to the least sure: a set may hold both `normal` and `non_covid`.
HEALTHY_NAMES = ("normal", "healthy", "nofinding", "control", "ct0", "nct", "negative", "noncovid")
CLEAR_LUNGS = ("normal", "healthy", "nofinding", "ct0")  # the others may have another disease
UNINFORMATIVE = "nict"  # iCTCF's class of slices with too little lung to judge
FILE_NAME = "its file's name"


@dataclass(slots=True)
class Item:
    """One labelled slice, or one labelled scan."""

    source: ScanSource
    label: str
    patient: str = ""  # empty if unknown
    split: Split | None = None
    box: tuple[int, int, int, int] | None = None  # xmin, ymin, xmax, ymax
    ties: tuple[str, ...] = ()  # items that share one stay in one split, whatever their IDs
    typed_id: str = ""  # `patient` as the user spelt it, if that differs
    patient_rule: str = FILE_NAME  # what gave `patient`
    columns: Mapping[str, str] | None = None  # a table's other cells, by heading

    @property
    def facts(self) -> dict[str, str]:
        """Its columns, and what its DICOM header says where they do not."""
        own, tags = dict(self.columns or {}), self.source.acquisition.facts()
        return own | {name: value for name, value in tags.items() if name not in own}

    @property
    def shown_id(self) -> str:
        return self.typed_id or self.patient

    def inside_box(self, scan: Scan) -> Scan:
        if self.box is None:
            return scan
        left, top, right, bottom = self.box
        _, rows, columns = scan.pixels.shape
        if right > columns + 1 or bottom > rows + 1 or left >= columns or top >= rows:
            raise UserError(f"its box {self.box} does not fit its {columns}x{rows} pixels")
        return replace(scan, pixels=scan.pixels[:, top:bottom, left:right], geometry=None)


@dataclass
class Dataset:
    layout: str
    items: list[Item]
    left_out: list[LeftOut] = field(default_factory=list)
    hu_offset: float | None = None
    classes: tuple[str, ...] = ()
    label_rule: str = "the data set's lists"
    split_rule: str = "the data set's lists"  # for the items that have a split
    unread_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Makes `COVID` and `covid` one class, spelt as it first comes, and orders the classes."""
        spellings: dict[str, str] = {}
        for item in self.items:
            key = unicodedata.normalize("NFC", item.label).casefold()
            item.label = spellings.setdefault(key, item.label)
        known = [spellings[name] for name in COVIDX_CLASSES if name in spellings]
        by_name = sorted(spellings.values(), key=natural_order)
        self.classes = tuple(known if len(known) == len(spellings) else by_name)

    def rules(self) -> dict[str, str]:
        """What gave the items their label, patient and split. It names no patient."""
        patients = Counter(item.patient_rule if item.patient else "unknown" for item in self.items)
        splits = Counter(self.split_rule if item.split else "drawn" for item in self.items)
        rules = {"label": self.label_rule, "patient": _tally(patients), "split": _tally(splits)}
        unread = ", ".join(map(repr, self.unread_columns))
        return rules | ({"columns not read": unread} if unread else {})

    def mapped(self, meanings: Mapping[str, str]) -> "Dataset":
        """With classes renamed, and merged where they get one name."""
        require_known(meanings, self.classes)
        new = {plain_name(name): meaning for name, meaning in meanings.items()}
        labels = {name: new.get(plain_name(name), name) for name in self.classes}
        items = [replace(item, label=labels[item.label]) for item in self.items]
        return replace(self, items=items, label_rule=f"{self.label_rule}, through --map")


def require_known(mapped: Iterable[str], classes: Sequence[str]) -> None:
    for name in mapped:
        if plain_name(name) not in map(plain_name, classes):
            raise UserError(f"--map {name}: the data's classes are {', '.join(classes)}")


def _tally(rules: Counter[str]) -> str:
    if len(rules) == 1:
        return next(iter(rules))
    return ", ".join(f"{rule} ({count:,} items)" for rule, count in rules.most_common())


def plain_name(name: str) -> str:
    """What is left of a class's name however it is typed."""
    return re.sub(r"[\W_]", "", name.casefold())


def class_key(name: str) -> str:
    """Equal for the names that two data sets give one class."""
    return plain_name(name).replace("covid19", "covid")


def healthy_class(classes: Iterable[str], chosen: str | None) -> str | None:
    """The class that shows no disease, if the user chose one or a name gives it away."""
    plain = {plain_name(name): name for name in classes}
    if chosen is None:
        return next((plain[name] for name in HEALTHY_NAMES if name in plain), None)
    for name in plain.values():
        if name.casefold() == chosen.casefold():
            return name
    raise UserError(f"--healthy-class {chosen}: the classes are {', '.join(plain.values())}")
