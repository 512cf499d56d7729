"""An evaluation's tables, as rows for CSV and as LaTeX."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from keras_covid.data.columns import is_identifying
from keras_covid.evaluation.assessment import Assessment
from keras_covid.evaluation.comparison import COMPARED
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.subgroups import SHOWN
from keras_covid.inference.verdict import Verdict

LEVELS = ("slice", "patient")
OF_A_CLASS = ("sensitivity", "specificity", "precision", "f1", "auc")
OVERALL = ("accuracy", "balanced_accuracy", *OF_A_CLASS[1:], "ece", "coverage")
TITLES = {"auc": "AUC", "f1": "F1", "ece": "ECE", "coverage": "answered"}
Row = dict[str, Any]  # a cell is text, a number, or an interval


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row]

    def flat(self) -> list[Row]:
        """An interval becomes three columns."""
        return [dict(pair for cell in row.items() for pair in _spread(*cell)) for row in self.rows]

    def text(self, form: str) -> str:
        """In one of `tabulate`'s forms, which escape what they must."""
        header = [TITLES.get(name, name.replace("_", " ")) for name in self.rows[0]]
        cells = [[shown(cell) for cell in row.values()] for row in self.rows]
        return tabulate(cells, header, form, disable_numparse=True)


def tables(metrics: Mapping[str, Any]) -> dict[str, Table]:
    """Those that have rows."""
    runs = {
        f"{n}. {e['model']['name']}": e for n, e in enumerate([metrics, *metrics["comparison"]], 1)
    }
    levels = [level for level in LEVELS if metrics[level]["count"]]

    def picked(values: Mapping[str, Any], *names: str) -> Row:
        return {name: values[name] for name in names}

    found = {
        "summary": [
            {"model": name, "by": level} | picked(run[level], "count", *OVERALL)
            for name, run in runs.items()
            for level in levels
        ],
        "classes": [
            {"by": level, "class": name} | picked(own, *OF_A_CLASS)
            for level in levels
            for name, own in metrics[level]["per_class"].items()
        ],
        "subgroups": [
            {"column": column, "value": name, "by": level} | picked(own[level], "count", *SHOWN)
            for column, groups in metrics["subgroups"].items()
            for level in levels
            for name, own in groups.items()
        ],
        "stress": [
            {"stress": name} | picked(own, "balanced_accuracy", "change", "auc")
            for name, own in metrics["stress"].items()
        ],
        "comparison": [
            {"model": name, "by": level, "measure": TITLES.get(key, key.replace("_", " "))}
            | {"less_the_first": picked(own, "value", "low", "high"), "p": own["p"]}
            for name, run in list(runs.items())[1:]
            for level in levels
            for key in COMPARED
            for own in [run["minus_first"][level][key]]
        ],
    }
    return {name: Table(rows) for name, rows in found.items() if rows}


def shown(cell: Any) -> str:
    if isinstance(cell, Mapping):
        value, low, high = map(shown, cell.values())
        return value if cell["low"] is None else f"{value} ({low} to {high})"
    return "undefined" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)


def prediction_rows(slices: Slices, found: Assessment) -> Iterator[Row]:
    items, labels = slices.held.corpus.store.items, found.classes.of_data[slices.labels]
    for row, verdict in enumerate(found.verdicts["slice"]):
        item = items[slices.items[row]]
        own = {"row": row + 1, "input": item.source.name, "slice": int(slices.places[row])}
        own |= {"patient": item.shown_id} | _answer(found, labels[row], verdict)
        yield own | {"counted": int(slices.counted[row])} | _scores(found, verdict)


def patient_rows(
    slices: Slices, found: Assessment, columns: Mapping[str, Sequence[str]]
) -> Iterator[Row]:
    """`columns` has a value for each row of `slices`. A table's own cells come last, as typed."""
    items, scored = slices.held.corpus.store.items, found.levels["patient"].scored
    for number, (row, verdict) in enumerate(
        zip(found.rows["patient"], found.verdicts["patient"], strict=True)
    ):
        item, flags = items[slices.items[row]], scored.flagged[number]
        own = {"patient": item.shown_id or item.source.name} | _answer(
            found, scored.labels[number], verdict
        )
        own["flagged"] = " ".join(
            n for n, flag in zip(found.classes.names, flags, strict=True) if flag > 0
        )
        own |= _scores(found, verdict) | {name: values[row] for name, values in columns.items()}
        facts = ((name, value) for name, value in item.facts.items() if not is_identifying(name))
        yield own | {f"{name} (given)" if name in own else name: value for name, value in facts}


def as_lists(rows: Sequence[Row]) -> list[list[Any]]:
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name) for name in header] for row in rows)]


def _answer(found: Assessment, label: int, verdict: Verdict) -> Row:
    names, guess = found.classes.names, found.classes.merge(verdict.probabilities).argmax()
    return {
        "label": names[label],
        "predicted": names[guess],
        "status": "ok" if verdict.ok else "uncertain",
    }


def _scores(found: Assessment, verdict: Verdict) -> Row:
    pairs = zip(found.card.classes, verdict.probabilities, strict=True)
    familiar = None if verdict.familiar is None else int(verdict.familiar)
    return {f"p_{name}": float(f"{each:.8g}") for name, each in pairs} | {"familiar": familiar}


def _spread(name: str, cell: Any) -> list[tuple[str, Any]]:
    if not isinstance(cell, Mapping):
        return [(name, cell)]
    return [(name, cell["value"]), (f"{name}_low", cell["low"]), (f"{name}_high", cell["high"])]
