"""The papers' equations in plain NumPy, an example and a head at a time."""

import numpy as np
from scipy.special import erf, softmax


def dense(x, layer):
    return x @ layer.kernel.numpy() + (layer.bias.numpy() if layer.use_bias else 0)


def norm(x, layer):
    scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    return scaled * layer.gamma.numpy() + layer.beta.numpy()


def gelu(x):
    return x * (1 + erf(x / np.sqrt(2))) / 2


def mlp(x, layer, activation=gelu):
    return dense(activation(dense(x, layer.expand)), layer.project)


def heads(q, k, v, count):
    parts = zip(*(np.split(each, count, axis=1) for each in (q, k, v)), strict=True)
    return np.hstack([softmax(q @ k.T / np.sqrt(k.shape[1]), axis=1) @ v for q, k, v in parts])


def self_attention(x, layer, count):
    q, k, v = (x @ each.kernel.numpy() for each in (layer.query, layer.key, layer.value))
    return dense(heads(q, k, v, count), layer.project)
