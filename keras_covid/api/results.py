"""Results that show well in a notebook and go into pandas in one call."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from keras_covid.inference.records import Record

if TYPE_CHECKING:
    import pandas

    from keras_covid.evaluation.files import Evaluation

MOST_SHOWN = 30  # records


class Records(list[Record]):
    """A list of `predict`'s records."""

    def to_pandas(self, slices: bool = False) -> "pandas.DataFrame":
        """A row for each scan, or for each classified slice."""
        import pandas

        parts = (
            {"input": r["input"]} | e for r in self for e in r.get("slices", ()) if "label" in e
        )
        return pandas.DataFrame(map(_flat, parts if slices else self))

    def _repr_html_(self) -> str:
        from tabulate import tabulate

        more = f"<p>and {len(self) - MOST_SHOWN} more</p>" * (len(self) > MOST_SHOWN)
        return tabulate([*map(_flat, self[:MOST_SHOWN])], "keys", "html", floatfmt=".3f") + more


class Scores(Mapping[str, Any]):
    """What `metrics.json` holds, with the evaluation's tables and figures."""

    def __init__(self, evaluation: "Evaluation") -> None:
        self._evaluation = evaluation
        self.figures = evaluation.figures

    def to_pandas(self, table: str = "summary") -> "pandas.DataFrame":
        """summary, classes, subgroups, stress, comparison, patients or predictions."""
        import pandas

        from keras_covid.errors import UserError
        from keras_covid.evaluation.tables import tables

        own = self._evaluation
        rows = {name: each.flat() for name, each in tables(own.metrics).items()}
        rows |= {"patients": list(own.patients[0]), "predictions": list(own.predictions[0])}
        if table not in rows:
            raise UserError(f"no table {table!r}: this evaluation has {', '.join(rows)}")
        return pandas.DataFrame(rows[table])

    def __getitem__(self, name: str) -> Any:
        return self._evaluation.metrics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluation.metrics)

    def __len__(self) -> int:
        return len(self._evaluation.metrics)

    def __repr__(self) -> str:
        return str(self._evaluation)

    def _repr_html_(self) -> str:
        return self._evaluation.summary("html")


def _flat(record: Record) -> dict[str, Any]:
    own = {k: v for k, v in record.items() if not isinstance(v, dict | list)}
    own |= {f"p_{name}": value for name, value in record.get("probabilities", {}).items()}
    if "lungs" in record:
        own |= {
            "flagged": " ".join(record["flagged"]),
            "involvement": record["lungs"]["involvement"],
        }
    return own
