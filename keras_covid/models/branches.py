"""The branches that the two networks are made of. Alone, each is a baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from keras import layers, ops

from keras_covid.layers.attention import DINOv2Block, EncoderBlock
from keras_covid.layers.base import Tensor, TokenDense, layer_norm, transformer_initializer
from keras_covid.layers.lesions import LesionPooling
from keras_covid.layers.tokens import SoftSplit, TokenPerformer, TokenSequence
from keras_covid.models import dinov2
from keras_covid.models.backbones import Stage, cnn_stages
from keras_covid.models.config import CNNConfig, T2TConfig, TransformerConfig, ViTConfig

PATCH = 16
MIN_MAP_SIDE = 7  # as at 224 px; in a coarser map each cell has seen the whole slice


@dataclass
class Parts:
    """Collects a network's named outputs while it is built."""

    # Checkpoints list weights in the graph's order, so the graph that trains has no token grid.
    with_token_grid: bool = False
    heads: dict[str, Tensor] = field(default_factory=dict)  # logits
    inner: dict[str, Tensor] = field(default_factory=dict)  # features, maps and layers' inputs
    lesions: Tensor = None  # the lung finder's map, at the images' size

    def with_lesion_channel(self, images: Tensor) -> Tensor:
        """A Transformer's input."""
        return images if self.lesions is None else ops.concatenate([images, 2 * self.lesions], -1)

    def with_lesion_features(self, features: Tensor) -> Tensor:
        """A CNN's pooled features, beside those of its map under the lesions."""
        if self.lesions is None:
            return features
        pooled = LesionPooling(name="lesion_pooling")(self.inner["cnn_map"], self.lesions)
        return layers.Concatenate()([features, pooled])

    def cnn(self, stages: Sequence[Stage], features: Tensor) -> Tensor:
        for stage in stages:
            features = stage(features)
            if features.shape[1] >= MIN_MAP_SIDE:
                self.inner["cnn_map"] = features
        return features

    def transformer(self, blocks: Sequence[EncoderBlock], tokens: Tensor, last: bool) -> Tensor:
        """The map is what enters the `last` block, after which only the class token counts."""
        for block in blocks:
            if self.with_token_grid and last and block is blocks[-1]:
                tokens = self._through_grid(tokens)
            self.inner[f"{block.name}_input"] = tokens
            tokens = block(tokens)
        return tokens

    def head(self, features: Tensor, num_classes: int) -> None:
        self.inner["features"] = features
        self.heads["logits"] = logits(features, num_classes)

    def _through_grid(self, tokens: Tensor) -> Tensor:
        """Gradients reach a map only if it lies on the way to the logits."""
        _, count, width = tokens.shape
        side = math.isqrt(count - 1)
        grid = layers.Reshape((side, side, width))(layers.Cropping1D((1, 0))(tokens))
        self.inner["transformer_map"] = grid
        first = layers.Cropping1D((0, count - 1))(tokens)
        return layers.Concatenate(axis=1)([first, layers.Reshape((count - 1, width))(grid)])


def logits(features: Tensor, num_classes: int, name: str = "logits") -> Tensor:
    """A linear classifier, in float32 under mixed precision too."""
    initializer = transformer_initializer()
    return layers.Dense(num_classes, kernel_initializer=initializer, dtype="float32", name=name)(
        features
    )


def cnn_features(images: Tensor, config: CNNConfig, parts: Parts) -> Tensor:
    features = (
        parts.cnn(cnn_stages(config.cnn), images) if config.own_cnn else parts.inner["cnn_map"]
    )
    return parts.with_lesion_features(layers.GlobalAveragePooling2D()(features))


def encoders(
    config: TransformerConfig, post_norm: bool, keep_tokens: bool = False
) -> list[EncoderBlock]:
    """The encoder blocks. Unless `keep_tokens`, the last one computes the class token alone."""
    block = DINOv2Block if getattr(config, "transformer", None) else EncoderBlock
    return [
        block(
            config.num_heads,
            config.mlp_ratio,
            post_norm,
            first_only=number == config.num_layers and not keep_tokens,
            name=f"encoder_{number}",
        )
        for number in range(1, config.num_layers + 1)
    ]


def class_token(tokens: Tensor, post_norm: bool) -> Tensor:
    return tokens[:, 0] if post_norm else layer_norm(name="encoder_norm")(tokens[:, 0])


def patch_tokens(
    images: Tensor, config: TransformerConfig, parts: Parts, channels: int = 1
) -> Tensor:
    patch, channels = (
        (dinov2.PATCH, 1) if getattr(config, "transformer", None) else (PATCH, channels)
    )
    if channels > 1:
        images = ops.repeat(images, channels, axis=-1)
    images = parts.with_lesion_channel(images)
    if spare := -config.image_size % patch:  # so that no edge of the slice is left out
        images = layers.ZeroPadding2D(((0, spare), (0, spare)))(images)
    # This is the strided convolution, whose gradient oneDNN computes a hundred times slower.
    grid = TokenDense(config.width, name="patches")(SoftSplit(patch, patch, 0)(images))
    return TokenSequence(learned_positions=True, name="tokens")(grid)


def vit_features(images: Tensor, config: TransformerConfig, parts: Parts) -> Tensor:
    post_norm = isinstance(config, ViTConfig) and config.post_norm
    tokens = patch_tokens(images, config, parts)
    return class_token(parts.transformer(encoders(config, post_norm), tokens, last=True), post_norm)


def t2t_features(images: Tensor, config: T2TConfig, parts: Parts) -> Tensor:
    """T2T-ViT (Yuan et al. 2021)."""
    grid = TokenPerformer(name="performer_1")(SoftSplit(7, 4, 2)(parts.with_lesion_channel(images)))
    grid = TokenPerformer(name="performer_2")(SoftSplit(3, 2, 1)(grid))
    grid = TokenDense(config.width, name="patches")(SoftSplit(3, 2, 1)(grid))
    tokens = TokenSequence(learned_positions=False, name="tokens")(grid)
    tokens = parts.transformer(encoders(config, post_norm=False), tokens, last=True)
    return class_token(tokens, post_norm=False)
