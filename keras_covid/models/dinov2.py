"""DINOv2-small (Oquab et al. 2024) as the Transformer branch, from Meta's weights."""

from collections.abc import Iterator

import keras
import numpy as np
from safetensors.numpy import load_file

from keras_covid.layers.attention import DINOv2Block
from keras_covid.models.pretrained import download

REPOSITORY = "facebook/dinov2-small"
PATCH = 14
THEIR_LAYERS = {
    "attention/query": "attention.attention.query",
    "attention/key": "attention.attention.key",
    "attention/value": "attention.attention.value",
    "attention/project": "attention.output.dense",
    "attention_norm": "norm1",
    "mlp/expand": "mlp.fc1",
    "mlp/project": "mlp.fc2",
    "mlp_norm": "norm2",
}
THEIR_WEIGHTS = {"kernel": "weight", "gamma": "weight", "bias": "bias", "beta": "bias"}


def load_dinov2(network: keras.Model) -> None:
    """As many of its blocks as the network has. The patches' kernel is summed over its colours."""
    stored = load_file(download(REPOSITORY))
    for weight, value in _pairs(network, stored):
        weight.assign(value)


def _pairs(
    network: keras.Model, stored: dict[str, np.ndarray]
) -> Iterator[tuple[keras.Variable, np.ndarray]]:
    patches, tokens = network.get_layer("patches"), network.get_layer("tokens")
    projection = "embeddings.patch_embeddings.projection"
    kernel = np.zeros(patches.kernel.shape, np.float32)  # a lesion channel starts at zero
    grey = stored[f"{projection}.weight"].sum(axis=1).reshape(kernel.shape[1], -1).T
    kernel[:: len(kernel) // PATCH**2] = grey
    yield patches.kernel, kernel
    yield patches.bias, stored[f"{projection}.bias"]
    yield tokens.class_token, stored["embeddings.cls_token"]
    yield (
        tokens.positions,
        _positions(stored["embeddings.position_embeddings"][0], tokens.input.shape[1]),
    )
    for weight in network.get_layer("encoder_norm").weights:
        yield weight, stored[f"layernorm.{THEIR_WEIGHTS[weight.name]}"]
    blocks = (each for each in network.layers if isinstance(each, DINOv2Block))
    for number, block in enumerate(blocks):
        prefix = f"encoder.layer.{number}"
        for weight in block.weights:
            layer = weight.path.removeprefix(f"{block.name}/").rpartition("/")[0]
            if layer:
                yield (
                    weight,
                    stored[f"{prefix}.{THEIR_LAYERS[layer]}.{THEIR_WEIGHTS[weight.name]}"].T,
                )
            else:
                yield weight, stored[f"{prefix}.{weight.name}.lambda1"]


def _positions(positions: np.ndarray, side: int) -> np.ndarray:
    """Resized as the original does, by PyTorch's bicubic filter, which Keras's differs from."""
    theirs = round((len(positions) - 1) ** 0.5)
    centres = (np.arange(side) + 0.5) * theirs / side - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    x, a = np.abs(centres[:, None] - taps), -0.75
    weights = np.where(x <= 1, ((a + 2) * x - a - 3) * x * x + 1, a * (((x - 5) * x + 8) * x - 4))
    matrix = (weights[..., None] * np.eye(theirs)[taps.clip(0, theirs - 1)]).sum(axis=1)
    grid = positions[1:].reshape(theirs, theirs, -1)
    resized = np.einsum("ri,ijw,cj->rcw", matrix, grid, matrix, optimize=True)
    return np.concatenate([positions[:1], resized.reshape(side * side, -1)])
