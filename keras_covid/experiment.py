"""Runs an experiment file's variants over seeds or folds, and prints their table with intervals.

If it is stopped, the same command resumes it. Options are laid under the file's rows.
"""

import argparse
from pathlib import Path

from keras_covid import cli
from keras_covid.options import add_training_options, given, training_choices

TABLE, CURVES = "table.md", "convergence.svg"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_training_options(parser, "DIR", config="config")
    parser.add_argument("--seeds", type=int, nargs="+", metavar="N", help="in place of the file's")
    parser.add_argument("--rows", nargs="+", metavar="TITLE", help="run only these")


def run(options: argparse.Namespace) -> None:
    from keras_covid import storage
    from keras_covid.backend import start_tensorflow
    from keras_covid.errors import UserError
    from keras_covid.studies.design import Design, plan_rows

    choices, where = training_choices(options, "seeds", "rows"), str(options.config)
    values = choices["experiment"] | given(options, "seeds", "folds")
    values |= {} if options.seed is None else {"seeds": [options.seed]}
    design = Design.parse(values, f"{where} [experiment]")
    rows = plan_rows(choices, design, where)
    if options.rows:
        titles = [row.title for row in rows]
        if unknown := set(options.rows) - set(titles):
            raise UserError(f"--rows {unknown.pop()}: the rows are {'; '.join(titles)}")
        rows = [row for row in rows if row.title in options.rows]
        design = design.model_copy(update={"grid": {}})  # part of a grid is no matrix
    out: Path = options.out
    storage.require_output_folder(
        out, TABLE, "balanced accuracy less the first's", starts_empty=True
    )
    out.mkdir(parents=True, exist_ok=True)
    (out / TABLE).touch()
    start_tensorflow(training=True)
    from keras_covid.evaluation.plots import svg
    from keras_covid.studies.grid import require_test_patients, run_row
    from keras_covid.studies.tables import convergence, markdown

    require_test_patients(rows)
    outcomes = [run_row(row, out) for row in rows]
    storage.write_text(out / TABLE, table := markdown(outcomes, design))
    storage.write_text(out / CURVES, svg(convergence, outcomes, size=(7, 3.6)).decode())
    print(table, end="")


if __name__ == "__main__":
    cli.run_module("experiment")
