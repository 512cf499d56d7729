"""A spreadsheet with a row for each patient, joined to scans on patient ID or folder name."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from keras_covid.data.config import DataConfig
from keras_covid.data.dataset import SPLIT_NAMES, Dataset, Item, plain_name
from keras_covid.data.layouts.columns import is_blank, plain_id, read_manifest, whole_number
from keras_covid.data.layouts.tables import Row, Table
from keras_covid.errors import UserError
from keras_covid.imaging.files import walk
from keras_covid.imaging.reader import sort_files
from keras_covid.imaging.scan import LeftOut

log = logging.getLogger(__name__)

LAYOUT = "scans and a table of patients"
DICOM, FOLDER, NAME, LISTED = "DICOM's Patient ID", "its folder's name", "its file's name", "its ID"
KINDS = {"dicom": DICOM, "folder": FOLDER, "name": NAME}
MOST_LOGGED = 20
NO_LABELS = "no header names a label column; --label-column takes its heading"


@dataclass(frozen=True)
class Patient:
    number: int  # of its row
    cells: Row  # by our names
    columns: dict[str, str]  # by heading


def read_patient_table(config: DataConfig) -> Table:
    path = Path(config.labels or "")
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    for required in (("patient", "label"), ("patient",)):
        if table := read_manifest(path, config, required):
            return table
    wanted = config.patient_column or "Patient ID"
    raise UserError(
        f"{path}: no header row names a {wanted!r} column; --patient-column takes its heading"
    )


def unlabelled(path: Path, config: DataConfig) -> Dataset:
    found = sort_files(walk(str(path)), config.stack)
    return Dataset(LAYOUT, [Item(source, "") for source in found.sources], found.left_out)


def join(dataset: Dataset, table: Table, root: Path, config: DataConfig) -> Dataset:
    """What matches on neither side is left out. The log gives counts and rows, never IDs."""
    patients = defaultdict(list)
    for (number, cells), columns in zip(table.rows(), table.columns_of_rows(), strict=True):
        patients[plain_id(cells["patient"])].append(Patient(number, cells, columns))
    without_id = patients.pop("", [])
    named_after_patients = all(plain_id(name) in patients for name in dataset.classes)
    if (
        "label" not in table.places
        and named_after_patients
        and len(dataset.classes) > len(patients) / 2
    ):
        raise UserError(f"{config.labels}: {NO_LABELS}")
    rules, keys = _matched(dataset.items, set(patients), root, config, "site" in table.places)
    items, left_out, lost = [], list(dataset.left_out), Counter[str]()
    for item, key in zip(dataset.items, keys, strict=True):
        own = _of_site(patients.get(key, []), item)
        if reason := _fault(own, config):
            left_out.append(
                LeftOut(item.source.name, f"{reason} in {Path(config.labels or '').name}")
            )
            lost[reason.partition(" (")[0]] += 1
        else:
            items.append(_labelled(item, own[0], key, rules))
    used = set(keys)
    spare = sorted(
        without_id + [p for k, own in patients.items() if k not in used for p in own],
        key=lambda p: p.number,
    )
    for each in spare:
        left_out.append(
            LeftOut(
                f"{config.labels}, row {each.number}",
                f"no scan has the ID {each.cells['patient']!r}",
            )
        )
    for reason, count in lost.items():
        log.warning("Left out %d scans or slices: each %s in the table", count, reason)
    if spare:
        rows = ", ".join(str(each.number) for each in spare[:MOST_LOGGED])
        log.warning(
            "%d rows of the table match no scan: %s%s",
            len(spare),
            rows,
            "..." * (len(spare) > MOST_LOGGED),
        )
    headings = {name: f"the column {table.header[place]!r}" for name, place in table.places.items()}
    return replace(
        dataset,
        items=items,
        left_out=left_out,
        label_rule=headings.get("label", dataset.label_rule),
        split_rule=headings.get("split", dataset.split_rule),
    )


def _matched(
    items: Sequence[Item], ids: set[str], root: Path, config: DataConfig, by_site: bool
) -> tuple[str, list[str]]:
    """The rule, and each item's ID in the table or "".

    One kind of name is chosen for all, since a series' folder `2` is not patient 2. Others fill its
    gaps if they never contradict it.
    """
    found: dict[tuple[str, int], list[str]] = defaultdict(lambda: [""] * len(items))
    for index, item in enumerate(items):
        for kind, name in _names(item, root).items():
            if plain_id(name) in ids and KINDS.get(config.patient_from or "", kind[0]) == kind[0]:
                found[kind][index] = plain_id(name)
    found = {
        kind: keys
        for kind, keys in found.items()
        if (by_site and kind[0] == FOLDER) or not _counts_parts(kind, keys, items, root)
    }
    if not found:
        raise UserError(
            f"{config.labels}: none of its {len(ids)} IDs is a DICOM Patient ID, or the name of a "
            f"folder or file, in {config.path}; --patient-column chooses another column"
        )
    best, *others = sorted(found, key=lambda kind: -len(set(found[kind]) - {""}))
    keys, rules = found[best], [best[0]]
    for kind in others:
        both = [(a, b) for a, b in zip(keys, found[kind], strict=True) if a and b]
        if any(a != b for a, b in both):
            if len(set(found[kind]) - {""}) > len(set(keys) - {""}) / 2 and kind[0] != best[0]:
                raise UserError(
                    f"{config.labels}: {best[0]} and {kind[0]} give a scan different rows; "
                    "choose with --patient-from"
                )
        elif both or kind[0] != best[0]:
            filled = [a or b for a, b in zip(keys, found[kind], strict=True)]
            keys, rules = filled, rules + [kind[0]] * (filled != keys)
    return f"the table, by {' or '.join(dict.fromkeys(rules))}", keys


def _counts_parts(
    kind: tuple[str, int], keys: list[str], items: Sequence[Item], root: Path
) -> bool:
    """Whether the names come again in one folder after another, as slices' and series' do."""
    if kind[0] not in (FOLDER, NAME):
        return False
    depth = kind[1] if kind[0] == FOLDER else -1
    places = {
        (key, _parts(item, root)[:depth]) for key, item in zip(keys, items, strict=True) if key
    }
    return len(places) > 1.5 * len({key for key, _ in places})


def _parts(item: Item, root: Path) -> tuple[str, ...]:
    return Path(os.path.relpath(item.source.files[0].name, root)).parts


def _names(item: Item, root: Path) -> dict[tuple[str, int], str]:
    *folders, file = _parts(item, root)
    names = {(DICOM, 0): item.source.acquisition.patient, (LISTED, 0): item.shown_id}
    names |= {(FOLDER, depth): name.removesuffix(".zip") for depth, name in enumerate(folders)}
    if not item.source.acquisition.tags:  # a DICOM file is named after its slice
        names[NAME, 0] = os.path.splitext(file.removesuffix(".gz"))[0]
    return names


def _of_site(rows: list[Patient], item: Item) -> list[Patient]:
    """Two sites may use one ID. A folder or the header must then name the site."""
    places = {*map(plain_name, (*Path(item.source.name).parts, item.source.acquisition.site))} - {
        ""
    }
    return [each for each in rows if plain_name(each.cells.get("site", "")) in places] or rows


def _fault(rows: Sequence[Patient], config: DataConfig) -> str | None:
    if not rows:
        return "has no row"
    where = f"(row {', '.join(str(each.number) for each in rows[:5])})"
    for name in ("label", "site", "split"):
        if len({whole_number(each.cells.get(name, "")).casefold() for each in rows}) > 1:
            return f"has rows that differ in {name} {where}"
    split = rows[0].cells.get("split", "")
    if split and split.lower() not in SPLIT_NAMES:
        raise UserError(
            f"{config.labels}, row {rows[0].number}: the split {split!r} is not train, val or test"
        )
    return f"has an empty label {where}" if is_blank(rows[0].cells.get("label", "given")) else None


def _labelled(item: Item, row: Patient, key: str, rule: str) -> Item:
    site = row.cells.get("site", "").casefold()
    return replace(
        item,
        label=whole_number(row.cells.get("label", item.label)),
        patient=f"{site}/{key}" if site else key,
        typed_id=row.cells["patient"],
        patient_rule=rule,
        split=SPLIT_NAMES.get(row.cells.get("split", "").lower(), item.split),
        ties=(*item.ties, *filter(None, [item.patient])),
        columns={**(item.columns or {}), **row.columns},
    )
