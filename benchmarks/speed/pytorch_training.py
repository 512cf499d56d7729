"""What a PyTorch user would write to train FCF-Res: ImageNet weights and random windows.

    python -m benchmarks.speed.pytorch_training SLICES.npz STEPS OUT.npy

It prints the seconds that training took, and writes the logits of the `validation` slices.
"""

import sys
import time

import numpy as np
import torch
from torch import Tensor

from benchmarks.speed.pytorch_networks import FCFRes
from benchmarks.speed.pytorch_scan import autocast

BATCH = 16
RATE = 3e-4


def in_random_windows(images: Tensor) -> Tensor:
    """As wide as our default recipe's, and flipped at random."""
    strength, (black, white, gamma, flip) = (
        torch.rand(len(images), 1, 1, 1),
        2 * torch.rand(4, len(images), 1, 1, 1) - 1,
    )
    black, white = strength * 0.2 * black, 1 + strength * (0.375 * white - 0.175)
    images = ((images - black) / (white - black)).clamp(0, 1) ** torch.exp(strength * gamma / 2)
    return torch.where(flip < 0, images.flip(3), images)


def main(slices: str, steps: str, out: str) -> None:
    started = time.perf_counter()
    torch.manual_seed(0)
    data = {name: torch.from_numpy(each) for name, each in np.load(slices).items()}
    images, validation = (data[name][:, None] for name in ("training", "validation"))
    network = FCFRes(images.shape[-1], pretrained=True).to(memory_format=torch.channels_last)
    cnn = set(network.cnn.parameters())
    groups = [{"params": [e for e in network.parameters() if (e in cnn) == own]} for own in (1, 0)]
    optimizer = torch.optim.Adam(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [RATE, RATE / 3], int(steps), pct_start=0.1, cycle_momentum=False
    )
    for rows in torch.multinomial(data["weights"], int(steps) * BATCH, True).split(BATCH):
        optimizer.zero_grad()
        with autocast():
            outputs = network((in_random_windows(images[rows]) - 0.449) / 0.226)
        network.loss(outputs, data["labels"][rows]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    print(time.perf_counter() - started)
    with torch.inference_mode(), autocast():
        network.eval()
        logits = [network((each - 0.449) / 0.226)[0] for each in validation.split(BATCH)]
    np.save(out, torch.cat(logits).float().numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])
