"""A network's size, counted as in FCF's Table 4."""

import math

import keras
import tensorflow as tf


def parameters(network: keras.Model) -> int:
    return sum(math.prod(weight.shape) for weight in network.trainable_weights)


def flops(network: keras.Model) -> int:
    """Twice the multiply-adds of convolutions and dense layers in a slice, without attention's."""
    spec = tf.TensorSpec((1, *network.input.shape[1:]))
    graph = tf.function(network, autograph=False).get_concrete_function(spec).graph
    return sum(
        2 * op.outputs[0].shape.num_elements() * op.inputs[1].shape[:-1].num_elements()
        for op in graph.get_operations()
        if op.type in ("Conv2D", "MatMul")
    )
