"""What every layer must do."""

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from keras_covid.layers.attention import DINOv2Block, EncoderBlock, FeedForward, SelfAttention
from keras_covid.layers.base import TokenDense
from keras_covid.layers.batch_norm import BatchNorm
from keras_covid.layers.bridge import Bridge
from keras_covid.layers.convolution import Conv2D
from keras_covid.layers.fct import FeatureComplementTransformer
from keras_covid.layers.lesions import LesionPooling
from keras_covid.layers.preprocessing import BodyCrop, TissueWhite
from keras_covid.layers.tokens import SoftSplit, TokenPerformer, TokenSequence
from keras_covid.models.build import dtype_policy
from keras_covid.models.foreign import ForeignBackbone
from keras_covid.models.losses import TrainingModel
from keras_covid.models.lung_crop import LungCrop
from tests.helpers import randomise

GRID, TOKENS = (4, 4, 8), (5, 8)
LAYERS = {
    TokenDense: ({"units": 3, "use_bias": False}, [TOKENS]),
    BatchNorm: ({"momentum": 0.5, "epsilon": 0.1}, [GRID]),
    Conv2D: ({"filters": 2, "kernel_size": 3, "padding": "same"}, [GRID]),
    SelfAttention: ({"num_heads": 2}, [TOKENS]),
    FeedForward: ({"ratio": 2, "activation": "relu"}, [TOKENS]),
    EncoderBlock: ({"num_heads": 4, "mlp_ratio": 3, "post_norm": True}, [TOKENS]),
    TokenSequence: ({"learned_positions": True}, [GRID]),
    SoftSplit: ({"kernel": 3, "stride": 2, "padding": 1}, [GRID]),
    TokenPerformer: ({"width": 16, "num_features": 8}, [GRID]),
    Bridge: ({"num_heads": 4}, [GRID, TOKENS]),
    FeatureComplementTransformer: ({"num_tokens": 4, "num_heads": 2}, [(16,)]),
    BodyCrop: ({"size": 8}, [(20, 30, 1)]),
    TissueWhite: ({}, [(20, 20, 1)]),
    LesionPooling: ({}, [GRID, (20, 20, 1)]),
    DINOv2Block: ({"num_heads": 4, "mlp_ratio": 3}, [TOKENS]),
}


def test_every_registered_layer_is_listed():
    registered = keras.saving.get_custom_objects()
    own = {kind for name, kind in registered.items() if name.startswith("keras_covid>")}
    assert own == {*LAYERS, LungCrop, ForeignBackbone, TrainingModel}  # these are saved in models/


@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16", "mixed_float16"])
@pytest.mark.parametrize("kind", LAYERS)
def test_layer_survives_saving_and_follows_the_policy(kind, policy, tmp_path):
    options, shapes = LAYERS[kind]
    with dtype_policy(policy):
        layer, inputs = kind(**options), [keras.Input(shape) for shape in shapes]
        model = keras.Model(inputs, layer(*inputs))
    randomise(model)
    model.save(tmp_path / "layer.keras")
    loaded = keras.saving.load_model(tmp_path / "layer.keras")

    batch = [np.random.default_rng(0).random((2, *shape), "float32") for shape in shapes]
    before, after = (keras.tree.flatten(each(batch)) for each in (model, loaded))
    dtype = (
        "float32"
        if kind in (BodyCrop, TissueWhite, LesionPooling)
        else policy.removeprefix("mixed_")
    )
    for old, new in zip(before, after, strict=True):
        assert new.dtype == dtype
        assert_allclose(np.float32(new), np.float32(old), equal_nan=False)
    assert all(weight.dtype == "float32" for weight in loaded.weights)
