import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import ops
from numpy.testing import assert_allclose

from keras_covid.inference.card import ScanRule
from keras_covid.inference.scan_rule import lung_span, pooling_weights, scan_probabilities

RULE = ScanRule()


@given(st.integers(1, 60), st.integers(2, 4), st.sampled_from([None, 0, 1]))
def test_repeating_every_slice_changes_nothing(count, repeats, healthy):
    rng = np.random.default_rng(count)
    slices, lung = rng.dirichlet([1, 1, 1], count), rng.random(count) ** 4 + np.eye(count)[0] / 10

    def result(times):
        counted = slices.repeat(times, axis=0)[lung_span(lung.repeat(times), RULE)]
        return scan_probabilities(counted, healthy, RULE)

    assert_allclose(result(repeats), result(1), atol=1e-6)
    assert result(1).sum() == pytest.approx(1)
    assert_allclose(
        pooling_weights(slices, healthy, RULE, ops), pooling_weights(slices, healthy, RULE)
    )


@pytest.mark.parametrize(("ill", "label"), [(10, 2), (2, 0)])
def test_a_few_ill_slices_decide_but_a_stray_one_does_not(ill, label):
    slices = np.array([[0.96, 0.02, 0.02]] * (100 - ill) + [[0.05, 0.05, 0.9]] * ill)
    assert scan_probabilities(slices, 0, RULE).argmax() == label


def test_the_span_keeps_airless_lung_and_drops_bowel_gas():
    shares = np.array([0, 0, 0.05, 0.3, 0, 0, 0.25, 0.04, 0, 0.06, 0])
    assert lung_span(shares, RULE) == slice(2, 8)
    assert not shares[lung_span(np.zeros(11), RULE)].size
