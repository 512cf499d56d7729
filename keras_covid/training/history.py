"""A run's curves, as CSV and for TensorBoard."""

from pathlib import Path

import tensorflow as tf

from keras_covid import storage
from keras_covid.runs.folders import HISTORY


def write_history(run: Path, history: list[dict[str, float]]) -> None:
    """Records the newest epoch. The table is rewritten whole, so no resumption repeats a row."""
    columns = list(history[0])
    rows = [[f"{row[column]:.6g}" for column in columns] for row in history]
    storage.save_csv(run / HISTORY, [columns, *rows])

    writer = tf.summary.create_file_writer(str(run / "tensorboard"))
    with writer.as_default(step=len(history)):
        for name, value in history[-1].items():
            if name != "epoch":
                tf.summary.scalar(name, value)
    writer.close()
