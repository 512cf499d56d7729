"""Starts a server on loopback: ours, or a real `tensorflow_model_server` if there is one."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

import grpc
from tensorflow_serving.apis import get_model_status_pb2, model_service_pb2_grpc

NAME = "keras_covid"
KINDS = ["embedded", *["tensorflow_model_server"] * bool(shutil.which("tensorflow_model_server"))]


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    rest_port: int

    def __post_init__(self):
        self.channel = grpc.insecure_channel(f"127.0.0.1:{self.port}")
        self.address = f"grpc://127.0.0.1:{self.port}/{NAME}"

    def states(self):
        request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": NAME})
        stub = model_service_pb2_grpc.ModelServiceStub(self.channel)
        try:
            versions = stub.GetModelStatus(request, timeout=30).model_version_status
        except grpc.RpcError:
            return {}
        return {each.version: each.State.Name(each.state) for each in versions}

    def wait_for(self, version, state="AVAILABLE"):
        deadline = time.monotonic() + 120
        while self.states().get(version) != state:
            assert time.monotonic() < deadline
            assert self.process.poll() is None
            time.sleep(0.1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(kind, base, env=None):
    if kind == "embedded":
        command = [sys.executable, "-m", "keras_covid.serve", base, "--port=0", "--rest-port=0"]
    else:
        ports = [free_port(), free_port()]
        command = [
            *(kind, f"--port={ports[0]}", f"--rest_api_port={ports[1]}", f"--model_name={NAME}"),
            *(f"--model_base_path={base}", "--max_num_load_retries=0", "--enable_batching"),
            f"--batching_parameters_file={base}/batching.config",
        ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            if kind == "embedded":
                lines = (process.stdout.readline() for _ in range(2))
                ports = [int(re.search(r"//127\.0\.0\.1:(\d+)/", line)[1]) for line in lines]
            server = Server(process, *ports)
            server.wait_for(1)
            yield server
        finally:
            process.kill()
