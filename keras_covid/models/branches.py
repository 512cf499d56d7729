"""The branches that the two networks are made of. Alone, each is a baseline."""

from keras import layers, ops

from keras_covid.layers.attention import EncoderBlock
from keras_covid.layers.base import Tensor, TokenDense, layer_norm, transformer_initializer
from keras_covid.layers.tokens import SoftSplit, TokenPerformer, TokenSequence
from keras_covid.models.backbones import Stage, cnn_stages
from keras_covid.models.config import CNNConfig, T2TConfig, TransformerConfig, ViTConfig

PATCH = 16


def through(stages: list[Stage], x: Tensor) -> Tensor:
    for stage in stages:
        x = stage(x)
    return x


def logits(features: Tensor, num_classes: int, name: str = "logits") -> Tensor:
    """A linear classifier, in float32 under mixed precision too."""
    initializer = transformer_initializer()
    return layers.Dense(num_classes, kernel_initializer=initializer, dtype="float32", name=name)(
        features
    )


def cnn_features(images: Tensor, config: CNNConfig) -> Tensor:
    return layers.GlobalAveragePooling2D()(through(cnn_stages(config.cnn), images))


def encoders(config: TransformerConfig, post_norm: bool, keep_tokens: bool = False) -> list[Stage]:
    """The encoder blocks. Unless `keep_tokens`, the last one computes the class token alone."""
    return [
        EncoderBlock(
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


def patch_tokens(images: Tensor, config: ViTConfig, channels: int = 1) -> Tensor:
    spare = -config.image_size % PATCH
    if spare:  # so that no edge of the slice is left out
        images = layers.ZeroPadding2D(((0, spare), (0, spare)))(images)
    if channels > 1:
        images = ops.repeat(images, channels, axis=-1)
    # This is the strided convolution, whose gradient oneDNN computes a hundred times slower.
    grid = TokenDense(config.width, name="patches")(SoftSplit(PATCH, PATCH, 0)(images))
    return TokenSequence(learned_positions=True, name="tokens")(grid)


def vit_features(images: Tensor, config: ViTConfig) -> Tensor:
    tokens = through(encoders(config, config.post_norm), patch_tokens(images, config))
    return class_token(tokens, config.post_norm)


def t2t_features(images: Tensor, config: T2TConfig) -> Tensor:
    """T2T-ViT (Yuan et al. 2021)."""
    grid = TokenPerformer(name="performer_1")(SoftSplit(7, 4, 2)(images))
    grid = TokenPerformer(name="performer_2")(SoftSplit(3, 2, 1)(grid))
    grid = TokenDense(config.width, name="patches")(SoftSplit(3, 2, 1)(grid))
    tokens = TokenSequence(learned_positions=False, name="tokens")(grid)
    return class_token(through(encoders(config, post_norm=False), tokens), post_norm=False)
