"""Classifies one 8-bit lung-window slice with an export, using nothing but TensorFlow.

python serving/call_saved_model.py BASE/VERSION slice.png
"""

import json
import sys
from pathlib import Path

import tensorflow as tf

export, picture = map(Path, sys.argv[1:])
classes = json.loads((export / "assets.extra" / "card.json").read_bytes())["classes"]
model = tf.saved_model.load(str(export))

grey = tf.io.decode_image(picture.read_bytes(), channels=1, dtype=tf.float32)  # 0..1, any size
probabilities = model.signatures["serving_default"](images=grey[None])["probabilities"][0]
for name, probability in zip(classes, probabilities, strict=True):
    print(f"{name} {probability:.4f}")
