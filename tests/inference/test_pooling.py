from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import ops
from numpy.testing import assert_allclose

from keras_covid.imaging.scan import Scan
from keras_covid.inference.pooling import pool, pool_scans
from keras_covid.inference.records import scan_record
from keras_covid.lungs.masks import LESION, LUNG, Lungs
from keras_covid.runs.card import ScanRule, Thresholds

RULE = ScanRule()


@given(st.integers(1, 60), st.integers(2, 4), st.sampled_from([None, 0, 1]))
def test_repeating_every_slice_changes_nothing(count, repeats, healthy):
    slices = np.random.default_rng(count).dirichlet([1, 1, 1], count).astype("float32")
    once = pool(slices, healthy, RULE)
    assert_allclose(pool(slices.repeat(repeats, axis=0), healthy, RULE), once, atol=1e-6)
    assert once.sum() == pytest.approx(1)
    assert_allclose(pool(ops.array(slices), healthy, RULE, ops), once, atol=1e-6)


@pytest.mark.parametrize(("ill", "label"), [(10, 2), (2, 0)])
def test_a_few_ill_slices_decide_but_a_stray_one_does_not(ill, label):
    slices = np.array([[0.96, 0.02, 0.02]] * (100 - ill) + [[0.05, 0.05, 0.9]] * ill)
    assert pool(slices, 0, RULE).argmax() == label


def test_each_scan_is_the_mean_of_its_own_least_healthy_tenth():
    healthy = np.r_[np.linspace(1, 0.05, 20), 0.7, np.linspace(0.5, 0.9, 15)]
    pooled = pool_scans(np.c_[healthy, 1 - healthy], np.array([20, 1, 15]), 0, RULE)
    assert pooled[:, 0] == pytest.approx([0.075, 0.7, (0.5 + healthy[22] / 2) / 1.5])


def record_of(classes, rows, flags):
    thresholds = Thresholds(min_confidence=0, sensitivity=1, by_class={})
    card = SimpleNamespace(classes=classes, healthy=0, labels="slices")
    vars(card).update(scan_rule=ScanRule(), thresholds=thresholds)
    masks = np.pad(np.full((len(rows), 4, 4), flags, "u1"), 1)
    scan, model = Scan("", masks, True, ("",) * len(masks)), SimpleNamespace(card=card, runtime="")
    return scan_record(scan, Lungs(masks, None), np.array(rows), model)


def test_ictcfs_non_informative_slices_do_not_decide_a_scan():
    rows = [[0.05, 0.9, 0.05]] * 2 + [[0.9, 0.05, 0.05]] * 10
    record = record_of(("nCT", "NiCT", "pCT"), rows, LUNG)
    assert (record["label"], record["most_suspicious"][0]) == ("nCT", 3)


def test_a_scan_with_opacities_is_never_ok_as_normal():
    def status(healthy, flags):
        return record_of((healthy, "covid"), [[0.9, 0.1]] * 12, flags)["status"]

    assert (status("Normal", LUNG), status("Normal", LUNG | LESION)) == ("ok", "uncertain")
    assert status("non_covid", LUNG | LESION) == "ok"
