"""A network's size, counted as in FCF's Table 4."""

import math
from typing import NamedTuple

import keras
import tensorflow as tf

from keras_covid.models.build import build_network, member_networks
from keras_covid.runtimes.classifier import Classifier


class Cost(NamedTuple):
    parameters: int
    flops: int  # twice the multiply-adds of convolutions and dense layers, without attention's


def cost_of(classifier: Classifier) -> Cost:
    card = classifier.card
    network = (
        member_networks(classifier.local.network)[0]
        if classifier.local
        else build_network(card.config)
    )
    one = count(keras.Model(network.input, network.output["logits"]))
    return Cost(*(each * len(card.members or (1,)) for each in one))


def count(network: keras.Model) -> Cost:
    spec = tf.TensorSpec((1, *network.input.shape[1:]))
    graph = tf.function(network, autograph=False).get_concrete_function(spec).graph
    flops = sum(
        2 * op.outputs[0].shape.num_elements() * op.inputs[1].shape[:-1].num_elements()
        for op in graph.get_operations()
        if op.type in ("Conv2D", "MatMul")
    )
    return Cost(sum(math.prod(weight.shape) for weight in network.trainable_weights), flops)
