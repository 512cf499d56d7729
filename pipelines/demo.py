"""What `make demo` runs: the phantom pipeline, a server, and a prediction over gRPC."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from keras_covid.data.phantom import phantom_scan
from keras_covid.layers.window import lung_window

COMMAND = [sys.executable, "-m", "keras_covid"]
FILE = str(Path(__file__).with_name("phantom_demo.toml"))

pipeline = subprocess.run([*COMMAND, "pipeline", FILE], stdout=subprocess.PIPE, text=True)
if pipeline.returncode:
    sys.exit(pipeline.returncode)
paths = dict(line.split(": ", 1) for line in pipeline.stdout.splitlines())
serve = [*COMMAND, "serve", str(Path(paths["Serving"]).parent), "--port=0", "--rest-port=0"]

with (
    tempfile.TemporaryDirectory() as folder,
    subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server,
):
    try:
        unseen = lung_window(phantom_scan("covid", seed=100)[0][2])
        Image.fromarray(np.round(255 * unseen).astype(np.uint8)).save(f"{folder}/covid-phantom.png")
        assert server.stdout
        predict = [*COMMAND, "predict", server.stdout.readline().strip(), "covid-phantom.png"]
        print(f"Calling {predict[-2]}", flush=True)
        subprocess.run(predict, cwd=folder, check=True)
    finally:
        server.terminate()
print(f"\nRun: {paths['Run']}\nExport: {paths['Serving']}\nReport: {paths['Report']}")
