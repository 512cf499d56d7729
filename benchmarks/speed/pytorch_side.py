"""PyTorch's entries. Each tries its settings, and competes with the fastest."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._inductor import config as inductor
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.speed.contender import Entry, Work, compete, rate
from benchmarks.speed.pytorch_masks import UNet, segment_scan
from benchmarks.speed.pytorch_networks import CLASSES, NETWORKS
from benchmarks.speed.pytorch_scan import BATCH, autocast, classify_scan


def _network(name: str) -> Any:
    return (NETWORKS | {"unet": UNet})[name]().eval().to(memory_format=torch.channels_last)


def _images(network: Any, count: int) -> torch.Tensor:
    return torch.rand(count, 1, network.size, network.size)


def _best(network: Any, works: dict[str, Work]) -> Entry:
    rates = {}
    for setting, work in works.items():
        work()
        rates[setting] = rate(work, 3)
    print(f"PyTorch's settings: {rates}", file=sys.stderr)
    with FlopCounterMode(display=False) as counter:
        network(_images(network, 1))
    with autocast():
        precision = "bfloat16" if torch.is_autocast_enabled("cpu") else "float32"
    best = max(rates, key=rates.__getitem__)
    facts = {
        "setting": f"{precision}, {best}",
        "flops": counter.get_total_flops(),
        "parameters": sum(each.numel() for each in network.parameters() if each.requires_grad),
    }
    return Entry(works[best], facts)


def _both(network: Any) -> dict[str, Callable]:
    return {"eager": network, "compiled": torch.compile(network, dynamic=False)}


def predict(name: str) -> Entry:
    inductor.freezing = True
    network = _network(name)

    def work(function: Callable, images: torch.Tensor) -> int:
        with torch.inference_mode(), autocast():
            return len(function(images)[0])

    works = {
        key: partial(work, each, _images(network, BATCH)) for key, each in _both(network).items()
    }
    return _best(network, {**works, "eager, 16": partial(work, network, _images(network, 16))})


def exported(name: str) -> Entry:
    """In our runtime and precision, by NNCF's recipe for Transformers."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import nncf
    import openvino as ov

    network = _network(name)
    samples = [_images(network, 1).numpy() for _ in range(8)]
    graph = ov.convert_model(network, example_input=samples[0], input=samples[0].shape)
    graph = nncf.quantize(graph, nncf.Dataset(samples), model_type=nncf.ModelType.TRANSFORMER)
    cores = torch.get_num_threads()
    queue = ov.AsyncInferQueue(ov.compile_model(graph, "CPU", {"NUM_STREAMS": cores}))

    def work() -> int:
        for image in samples * cores:
            queue.start_async(image)
        queue.wait_all()
        return len(samples) * cores

    return Entry(work, {"setting": "OpenVINO int8"})


def train(name: str, batch: str) -> Entry:
    network = _network(name).train()
    optimizer = torch.optim.Adam(network.parameters(), 1e-5, fused=True)
    images, labels = _images(network, int(batch)), torch.randint(CLASSES, (int(batch),))

    def work(function: Callable) -> int:
        optimizer.zero_grad()
        with autocast():
            outputs = function(images)
        network.loss(outputs, labels).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        return len(images)

    work_, facts = _best(
        network, {key: partial(work, each) for key, each in _both(network).items()}
    )
    return Entry(work_, facts | {"flops": 3 * facts["flops"]})


def scan(folder: str) -> Entry:
    return _on_folder("fcf_res", classify_scan, folder)


def masks(folder: str) -> Entry:
    return _on_folder("unet", segment_scan, folder)


def _on_folder(name: str, job: Callable, folder: str) -> Entry:
    network, (_, facts) = _network(name), predict(name)
    function = _both(network)["compiled" if "compiled" in facts["setting"] else "eager"]
    return Entry(lambda: bool(job(function, folder)), {"setting": facts["setting"]})


def command(folder: str, weights: str) -> Entry:
    torch.save(NETWORKS["fcf_res"]().state_dict(), weights)
    line = [sys.executable, "-m", "benchmarks.speed.pytorch_scan", weights, folder]
    return Entry(lambda: bool(subprocess.check_output(line)), {"setting": "eager"})


def peak() -> Entry:
    """Operations a second in large matrix products, in the precision that PyTorch runs in."""
    matrix = torch.rand(2048, 2048)

    def work() -> int:
        with autocast():
            return 2 * len(matrix @ matrix) ** 3

    return Entry(work, {})


if __name__ == "__main__":
    compete(
        {each.__name__: each for each in (predict, exported, train, scan, masks, command, peak)}
    )
