import numpy as np
import pytest
from numpy.testing import assert_allclose

from keras_covid.layers.attention import EncoderBlock
from keras_covid.layers.bridge import Bridge
from keras_covid.layers.fct import FeatureComplementTransformer
from keras_covid.layers.tokens import SoftSplit, TokenPerformer, TokenSequence
from tests.helpers import randomise
from tests.layers.equations import dense, heads, mlp, norm, self_attention


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def randomised(layer, *inputs, scale=0.3):
    layer(*inputs)
    randomise(layer, scale=scale)
    return layer(*inputs)


def test_bridge_follows_equations_6_to_9():
    features, tokens, bridge = noise(2, 3, 4, 6), noise(2, 5, 8), Bridge()
    new_features, new_tokens = randomised(bridge, features, tokens)
    for n in range(2):
        x, y = features[n].reshape(12, 6), tokens[n]
        y = y + heads(y @ bridge.query.kernel.numpy(), x, x, 2) @ bridge.project.kernel.numpy()
        x = x + heads(x, y @ bridge.key.kernel.numpy(), y @ bridge.value.kernel.numpy(), 2)
        assert_allclose(new_tokens[n], y, atol=1e-5)
        assert_allclose(new_features[n], x.reshape(3, 4, 6), atol=1e-5)


def test_a_closed_bridge_leaves_the_cnn_alone():
    features = noise(2, 3, 4, 6)
    assert_allclose(Bridge(start_closed=True)(features, noise(2, 5, 8))[0], features)


@pytest.mark.parametrize("num_tokens", [1, 2])
def test_fct_attends_over_tokens_then_feeds_forward(num_tokens):
    features, fct = noise(3, 32), FeatureComplementTransformer(num_tokens)
    for row, result in zip(features, randomised(fct, features), strict=True):
        x = row.reshape(num_tokens, -1)
        x = (x + self_attention(norm(x, fct.attention_norm), fct.attention, 8)).ravel()
        assert_allclose(result, x + mlp(norm(x, fct.mlp_norm), fct.mlp), atol=1e-4)


def test_fct_on_scalar_tokens_still_attends():
    features, fct = noise(2, 16), FeatureComplementTransformer(16)
    for row, result in zip(features, randomised(fct, features, scale=1), strict=True):
        x = row + self_attention(norm(row, fct.attention_norm)[:, None], fct.attention, 1).ravel()
        assert_allclose(result, x + mlp(norm(x, fct.mlp_norm), fct.mlp), atol=1e-3)


def test_performer_equals_quadratic_attention_with_its_kernel():
    grid, layer = noise(2, 3, 3, 10), TokenPerformer()
    results = randomised(layer, grid, scale=0.15)
    w = layer.random_features.numpy().astype("float64")
    assert_allclose(w @ w.T, 32 * np.eye(32), atol=1e-4)
    assert not layer.random_features.trainable

    def phi(x):
        return np.exp(x @ w.T - (x**2).sum(1, keepdims=True) / 2) / np.sqrt(32)

    for image, result in zip(grid, results, strict=True):
        k, q, v = np.split(dense(norm(image.reshape(9, 10), layer.attention_norm), layer.kqv), 3, 1)
        affinity = phi(q) @ phi(k).T
        x = v + dense(affinity / affinity.sum(1, keepdims=True) @ v, layer.project)
        x = x + mlp(norm(x, layer.mlp_norm), layer.mlp)
        assert_allclose(result, x.reshape(3, 3, 64), atol=1e-4)


@pytest.mark.parametrize("post_norm", [False, True])
@pytest.mark.parametrize("first_only", [False, True])
def test_encoder_block(post_norm, first_only):
    tokens, block = noise(2, 5, 8), EncoderBlock(2, 4, post_norm, first_only)
    for x, result in zip(tokens, randomised(block, tokens), strict=True):
        if post_norm:
            x = norm(x + self_attention(x, block.attention, 2), block.attention_norm)
            x = norm(x + mlp(x, block.mlp, lambda z: np.maximum(z, 0)), block.mlp_norm)
        else:
            x = x + self_attention(norm(x, block.attention_norm), block.attention, 2)
            x = x + mlp(norm(x, block.mlp_norm), block.mlp)
        assert_allclose(result, x[:1] if first_only else x, atol=1e-5)


@pytest.mark.parametrize(("kernel", "stride", "padding"), [(7, 4, 2), (3, 2, 1)])
@pytest.mark.parametrize("size", [16, 19])
def test_soft_split_cuts_the_patches_of_an_unfold(kernel, stride, padding, size):
    grid = noise(1, size, size, 2)
    padded = np.pad(grid[0], ((padding,) * 2, (padding,) * 2, (0, 0)))
    starts = range(0, len(padded) - kernel + 1, stride)
    patches = [[padded[y : y + kernel, x : x + kernel].ravel() for x in starts] for y in starts]
    assert_allclose(SoftSplit(kernel, stride, padding)(grid)[0], patches)


def test_fixed_positions_are_sinusoids():
    layer = TokenSequence(learned_positions=False)
    tokens = layer(np.zeros((1, 2, 2, 4), "float32"))[0]
    assert_allclose(tokens[3], [np.sin(3), np.cos(3), np.sin(0.03), np.cos(0.03)], atol=1e-6)
    assert_allclose(tokens[0], layer.class_token.numpy()[0, 0] + [0, 1, 0, 1], atol=1e-6)
