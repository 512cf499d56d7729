"""A U-Net in the shape of lungmask's (Hofmanninger et al. 2020), with random weights.

It is spared lungmask's search for the body and its clean-up of the masks.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.speed.pytorch_scan import autocast, batches

WIDTHS = (64, 128, 256, 512, 1024)


def _level(inputs: int, width: int) -> nn.Module:
    steps = (
        (nn.Conv2d(n, width, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(width))
        for n in (inputs, width)
    )
    return nn.Sequential(*(layer for step in steps for layer in step))


class UNet(nn.Module):
    size = 256

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(map(_level, (1, *WIDTHS), WIDTHS))
        self.narrow = nn.ModuleList(nn.Conv2d(2 * width, width, 1) for width in WIDTHS[-2::-1])
        self.decoder = nn.ModuleList(_level(2 * width, width) for width in WIDTHS[-2::-1])
        self.head = nn.Conv2d(WIDTHS[0], 3, 1)

    def forward(self, images: Tensor) -> tuple[Tensor]:
        skips = [self.encoder[0](images)]
        for level in self.encoder[1:]:
            skips.append(level(functional.avg_pool2d(skips[-1], 2)))
        x = skips.pop()
        for narrow, level in zip(self.narrow, self.decoder, strict=True):
            x = narrow(functional.interpolate(x, scale_factor=2, mode="bilinear"))
            x = level(torch.cat([x, skips.pop()], 1))
        return (self.head(x),)


def segment_scan(network: Callable, folder: str) -> list[Tensor]:
    with torch.inference_mode(), autocast():
        return [network(images)[0].argmax(1) for images, _ in batches(folder, UNet.size)]
