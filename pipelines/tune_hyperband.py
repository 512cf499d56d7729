"""Tunes Trans-CNN's bridge with KerasTuner's own Hyperband, on all GPUs.

python pipelines/tune_hyperband.py DATA
"""

import sys

import keras_tuner
import tensorflow as tf

import keras_covid

tuner = keras_tuner.Hyperband(
    keras_covid.CTHyperModel(data=sys.argv[1], model="trans_cnn", space={"zoom": 0.25}),
    objective=keras_tuner.Objective("val_balanced_accuracy", "max"),
    max_epochs=9,
    distribution_strategy=tf.distribute.MirroredStrategy(),
    directory="runs/hyperband",
)
tuner.search()
tuner.results_summary()
