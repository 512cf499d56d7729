"""`serve` under concurrent clients on loopback, with malformed requests and a version swap.

    python benchmarks/load.py BASE/VERSION [--clients 32] [--seconds 60]

Each request is one 512 or 768 px phantom in Hounsfield units, and one in ten is malformed.
The status is 1 if a good request is lost, or gets another's answer, or if the new version was not
up in time. It needs Linux.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np

from keras_covid.backend import start_tensorflow
from keras_covid.data.dataset import COVIDX_CLASSES
from keras_covid.data.phantom import phantom_scan

start_tensorflow()

from tensorflow_serving.apis import prediction_service_pb2_grpc  # noqa: E402

from keras_covid.runtimes.classifier import Slice  # noqa: E402
from keras_covid.runtimes.opening import open_classifier  # noqa: E402
from keras_covid.runtimes.protos import DEFAULT_NAME, arrays, predict_request  # noqa: E402
from keras_covid.runtimes.signatures import pack  # noqa: E402

SLICES = [phantom_scan(COVIDX_CLASSES[n % 3], n, 1, (512, 768)[n % 2])[0][0] for n in range(16)]
TOLERANCE = 0.02  # of a log-probability; int8 turns a difference in the last bit into up to 0.01
Outcome = tuple[str, float, int]  # what became of a request, its seconds, and the version


def client(address: str, seed: int, expected: np.ndarray, until: float) -> list[Outcome]:
    stub = prediction_service_pb2_grpc.PredictionServiceStub(grpc.insecure_channel(address))
    rng, outcomes = np.random.default_rng(seed), list[Outcome]()
    while (started := time.monotonic()) < until:
        index, malformed = rng.integers(len(SLICES)), rng.random() < 0.1
        signature, inputs = pack([Slice(SLICES[index], hounsfield=True)])
        inputs["shape"] += malformed  # this shows only once its batch is running
        try:
            reply = stub.Predict(predict_request(DEFAULT_NAME, signature, inputs), timeout=60)
        except grpc.RpcError as error:
            refused = malformed and error.code() == grpc.StatusCode.INVALID_ARGUMENT
            outcomes.append(("refused" if refused else "lost", 0, 0))
            continue
        distances = np.abs(np.log(arrays(reply.outputs)["probabilities"] / expected)).max(axis=1)
        kind = (
            "right" if distances.argmin() == index and distances[index] < TOLERANCE else "crossed"
        )
        outcomes.append((kind, time.monotonic() - started, reply.model_spec.version.value))
    return outcomes


def resident_mib(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10


def in_process(export: Path) -> tuple[np.ndarray, float]:
    """The right answers, and slices a second without a server."""
    model, slices = open_classifier(export), [Slice(each, hounsfield=True) for each in SLICES]
    expected, started = model.classify(slices), time.monotonic()
    for _ in range(6):
        model.classify(slices)
    return expected, 6 * len(SLICES) / (time.monotonic() - started)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    expected, own_rate = in_process(options.export)
    with tempfile.TemporaryDirectory() as base, ThreadPoolExecutor(options.clients) as pool:
        shutil.copytree(options.export, f"{base}/1")
        successor = Path(shutil.copytree(options.export, f"{base}/next"))
        command = [sys.executable, "-m", "keras_covid.serve", base, "--port=0", "--rest-port=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split("/")[2]  # type: ignore[union-attr]
                started, memory = time.monotonic(), []
                work = (expected, started + options.seconds)
                clients = [pool.submit(client, address, n, *work) for n in range(options.clients)]
                for tenth in range(10):
                    if tenth == 2:
                        successor.rename(f"{base}/2")
                    time.sleep(options.seconds / 10)
                    memory.append(resident_mib(server.pid))
                outcomes = [outcome for each in clients for outcome in each.result()]
                seconds = time.monotonic() - started
            finally:
                server.terminate()
    counts, right = Counter(kind for kind, *_ in outcomes), [o for o in outcomes if o[0] == "right"]
    median, slowest = np.percentile([taken for _, taken, _ in right], (50, 99))
    print(f"requests: {dict(counts)}; by version: {dict(Counter(v for *_, v in right))}")
    print(f"{len(right) / seconds:.1f} slices a second, against {own_rate:.1f} in process")
    print(f"p50 {median:.2f} s, p99 {slowest:.2f} s")
    print(f"the server's MiB after each tenth of the time: {memory}")
    return int(bool(counts["lost"] or counts["crossed"] or len({v for *_, v in right}) < 2))


if __name__ == "__main__":
    sys.exit(main())
