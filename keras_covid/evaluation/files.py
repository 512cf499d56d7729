"""A finished evaluation, and its folder."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from keras_covid import storage
from keras_covid.errors import UserError
from keras_covid.evaluation.plots import encoded
from keras_covid.evaluation.tables import Row, Table, as_lists, tables
from keras_covid.imaging.scan import LeftOut
from keras_covid.runs.folders import RUN_STATE

METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"
PATIENTS, LEFT_OUT = "patients.csv", "left_out.csv"
BRIEF = ("model", "by", "count", "balanced_accuracy", "auc", "ece", "coverage")
# What an evaluation may write, by path within its folder.
OWN = re.compile(
    r"metrics\.json|report\.html|left_out\.csv|(predictions|patients)(-run\d+)?\.csv"
    r"|tables/(summary|classes|subgroups|stress|comparison)\.(csv|tex)"
    r"|figures/(roc_slice|roc_patient|reliability|coverage|loss|accuracy)\.(svg|pdf)"
)


@dataclass(frozen=True, repr=False)
class Evaluation:
    metrics: dict[str, Any]  # the first model in full, and the others beside it
    predictions: Sequence[Sequence[Row]]  # for each model
    patients: Sequence[Sequence[Row]]
    figures: Mapping[str, Figure]
    page: str
    left_out: Sequence[LeftOut]

    def save(self, out: Path) -> None:
        """`out` must have been claimed."""
        metrics = json.dumps(self.metrics, indent=2, allow_nan=False)
        storage.write_text(out / METRICS, metrics + "\n")
        rows = {LEFT_OUT: [{"input": each.name, "reason": each.reason} for each in self.left_out]}
        for name, by_model in (("predictions", self.predictions), ("patients", self.patients)):
            for number, own in enumerate(by_model, start=1):
                rows[name + f"-run{number}" * (number > 1) + ".csv"] = list(own)
        if (out / RUN_STATE).exists():
            del rows[LEFT_OUT]
        files = {REPORT: self.page.encode()}
        for name, table in tables(self.metrics).items():
            rows[f"tables/{name}.csv"] = table.flat()
            files[f"tables/{name}.tex"] = table.text("latex_booktabs").encode() + b"\n"
        for name, figure in self.figures.items():
            files |= {f"figures/{name}.{kind}": encoded(figure, kind) for kind in ("svg", "pdf")}
        for folder in ("tables", "figures"):
            (out / folder).mkdir(exist_ok=True)
        for name, own in rows.items():
            if own:
                storage.save_csv(out / name, as_lists(own))
        for name, content in files.items():
            with storage.atomic(out / name) as partial:
                partial.write_bytes(content)
        for name in _own_files(out):
            if name != METRICS and name not in files and not rows.get(name):
                (out / name).unlink()

    def summary(self, form: str) -> str:
        """The main tables and the caveats, in `simple` text or in `html`."""
        found = tables(self.metrics)
        found["summary"] = Table([{n: row[n] for n in BRIEF} for row in found["summary"].rows])
        parts = [found[n].text(form) for n in ("summary", "subgroups", "comparison") if n in found]
        caveats = [f"{each['kind']}: {each['text']}" for each in self.metrics["caveats"]]
        if form == "html":
            caveats = [f"<p>{html.escape(each)}</p>" for each in caveats]
        return "\n\n".join([*parts, "\n".join(caveats)]).strip()

    def __str__(self) -> str:
        return self.summary("simple")


def claim(out: Path) -> None:
    """An earlier evaluation is replaced, but no one else's files of the same names."""
    out.mkdir(parents=True, exist_ok=True)
    if not storage.is_marked(out / METRICS, '"skipped_as_seen"'):
        for name in _own_files(out):
            raise UserError(f"{out / name}: is not from `evaluate`; choose another --out")


def _own_files(out: Path) -> list[str]:
    paths = (each for folder in (".", "tables", "figures") for each in (out / folder).glob("*"))
    names = [name for each in paths if OWN.fullmatch(name := each.relative_to(out).as_posix())]
    return [name for name in names if name != LEFT_OUT or not (out / RUN_STATE).exists()]  # a run's
