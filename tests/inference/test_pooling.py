from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import ops
from numpy.testing import assert_allclose

from keras_covid.inference.calibration import Validation, fit_pooling
from keras_covid.inference.familiarity import fit_familiarity, strangeness
from keras_covid.inference.pooling import Pooling
from keras_covid.inference.verdict import judge
from keras_covid.lungs.findings import APPEARANCE, Findings, draw
from keras_covid.runs.card import ModelCard, Opacities, Thresholds

COVIDX = ("normal", "pneumonia", "covid")
UNITS = np.array(list(APPEARANCE.values()))
HOME = fit_familiarity(np.random.default_rng(0).normal(size=(60, 8)) * UNITS, np.arange(60))
NORMAL, PNEUMONIA, COVID = 0.9 * np.eye(3) + 0.1 / 3


def card_of(classes=COVIDX, opaque=None, weight=1, **more):
    opaque = classes[1:] if opaque is None else opaque
    values = {"classes": classes, "healthy_class": classes[0], "labels": "slices"}
    values["opacities"] = Opacities(classes=opaque, involved=0.005, weight=weight)
    values["thresholds"] = Thresholds(min_confidence=0.6, sensitivity=1, by_class={})
    return ModelCard.model_construct(**values | {"familiarity": HOME} | more)


def scan_of(lesion, strange=False):
    lesion = np.asarray(lesion)
    return Findings(np.full(len(lesion), 1000), lesion, UNITS * 20 * strange)


def verdict(card, rows, findings):
    return judge(card, np.asarray(rows)[Pooling.of(card).choose(findings)], findings)


def doubts(found):
    return {name for name, holds in found.doubts.items() if holds}


@given(st.lists(st.integers(0, 500), min_size=1, max_size=300).filter(any), st.integers(1, 40))
def test_slices_are_drawn_as_often_as_their_share_and_never_without_one(amounts, count):
    amounts = np.array(amounts)
    times = np.bincount(draw(amounts, count), minlength=len(amounts))
    assert np.abs(times - count * amounts / amounts.sum()).max() <= 1.001
    assert not times[amounts == 0].any()


@given(st.integers(2, 90), st.integers(2, 4), st.sampled_from([(), ("covid",), COVIDX[1:]]))
def test_thinner_slices_and_the_graph_give_the_same_verdict(count, repeats, opaque):
    rng, card = np.random.default_rng(count), card_of(opaque=opaque)
    rows = rng.dirichlet([1, 1, 1], count).astype("float32")
    lung, lesion = (rng.uniform(*each, count).astype("float32") for each in ((9, 1000), (0, 6)))
    findings = Findings(lung, lesion, np.zeros(8, "float32"))
    once = verdict(card, rows, findings)
    assert once.probabilities.sum() == pytest.approx(1, abs=1e-5)
    thin = Findings(lung.repeat(repeats), lesion.repeat(repeats), findings.appearance)
    again = verdict(card, rows.repeat(repeats, axis=0), thin)
    assert_allclose(again.probabilities, once.probabilities, atol=1e-5)
    tensors = Findings(*map(ops.array, findings))
    graph = judge(card, ops.take(rows, Pooling.of(card).choose(tensors, ops), 0), tensors, ops)
    assert_allclose(graph.probabilities, once.probabilities, atol=1e-5)
    assert doubts(graph) == doubts(once)


@pytest.mark.parametrize(("opaque", "most"), [(COVIDX[1:], 12), (("covid",), 40), ((), 32)])
def test_however_long_a_scan_is_few_of_its_slices_are_classified(opaque, most):
    chosen = Pooling.of(card_of(opaque=opaque)).choose(scan_of(np.arange(3000) % 7))
    assert most - 2 <= len(set(chosen)) <= most


def test_a_small_lesion_decides_and_its_slices_give_the_kind():
    rows, lesion = np.array([NORMAL] * 100), np.zeros(100)
    rows[40:43], lesion[40:43] = PNEUMONIA, 500
    rows[87] = COVID  # a stray mistake, on a slice without a lesion
    found = verdict(card_of(), rows, scan_of(lesion))
    assert (found.probabilities.argmax(), found.ok) == (1, True)


def test_a_speck_does_not_and_the_networks_dissent_is_a_doubt():
    clear, ill = scan_of([0] * 99 + [30]), scan_of([50] * 100)
    assert verdict(card_of(), [NORMAL] * 100, clear).ok
    for rows, findings, label in (([COVID] * 100, clear, 0), ([[0.8, 0.01, 0.19]] * 100, ill, 2)):
        found = verdict(card_of(), rows, findings)
        assert (found.probabilities.argmax(), doubts(found)) == (label, {"disagreement"})


def test_a_lone_slices_probabilities_are_the_networks_own():
    assert_allclose(verdict(card_of(), [NORMAL], scan_of([300])).probabilities, NORMAL, atol=1e-6)


@pytest.mark.parametrize(("ill", "label"), [(10, 1), (2, 0)])
def test_a_few_slices_of_another_disease_decide_but_a_stray_one_does_not(ill, label):
    card = card_of(("normal", "holes", "covid"), ("covid",))
    found = verdict(card, [NORMAL] * (100 - ill) + [PNEUMONIA] * ill, scan_of([0] * 100))
    assert found.probabilities.argmax() == label


def test_from_a_strange_source_only_whether_a_whole_scan_has_opacities_is_trusted():
    clear, ill = scan_of([0] * 50, strange=True), scan_of([80] * 50, strange=True)
    assert not verdict(card_of(), [NORMAL] * 50, clear).familiar
    assert verdict(card_of(), [NORMAL] * 50, clear).ok
    assert verdict(card_of(("normal", "covid")), [[0.1, 0.9]] * 50, ill).ok
    for card, rows, findings in (
        (card_of(), [COVID] * 50, ill),
        (card_of(), [NORMAL], scan_of([0], strange=True)),
        (card_of(), [NORMAL] * 50, scan_of([3] * 50, strange=True)),
        (card_of(opaque=("covid",)), [NORMAL] * 50, clear),
    ):
        assert doubts(verdict(card, rows, findings)) == {"unfamiliar"}


def test_a_run_of_format_1_knows_opacities_by_name_and_no_source():
    def opaque(*classes):
        return Pooling.of(card_of(classes, opacities=None)).opacities.classes

    assert opaque("Normal", "COVID-19", "emphysema") == ("COVID-19",)
    assert opaque("non_covid", "covid") == ()
    assert verdict(card_of(familiarity=None), [NORMAL], scan_of([0])).familiar is None


def test_ictcfs_non_informative_slices_do_not_decide_a_scan():
    rows = [[0.05, 0.9, 0.05]] * 2 + [[0.9, 0.05, 0.05]] * 10
    found = verdict(card_of(("nCT", "NiCT", "pCT"), ()), rows, scan_of([0] * 12))
    assert found.probabilities.argmax() == 0


def test_a_scan_with_opacities_is_never_ok_as_normal():
    def ok(healthy, lesion):
        return verdict(card_of((healthy, "holes"), ()), [[0.9, 0.1]] * 9, scan_of([lesion] * 9)).ok

    assert (ok("Normal", 0), ok("Normal", 100), ok("non_covid", 100)) == (True, False, True)


@given(st.integers(0, 100), st.sampled_from([12, 40, 150]))
def test_most_new_patients_from_two_known_scanners_are_familiar_and_a_third_is_not(seed, count):
    rng = np.random.default_rng(seed)

    def patients(count, shifts):
        return (
            2 * rng.normal(size=(count, 8))
            + np.resize(shifts, count)[:, None] * [1, -1, 0, 0, 1, 0, 0, 0]
        ) * UNITS

    fitted = fit_familiarity(patients(count, [0, 8]), np.arange(count))
    known, other = patients(200, [0, 8]), patients(50, [0]) + 60 * UNITS * np.eye(8)[7]
    assert np.mean(strangeness(fitted, known) <= fitted.threshold) > 0.75
    assert np.mean(strangeness(fitted, other) > fitted.threshold) > 0.9


def corpus_of(involvements, labels, scans):
    found = [scan_of([1000 * each] * (5 if scans else 1)) for each in involvements]
    store = SimpleNamespace(findings=found.__getitem__, starts=5 * np.arange(len(found)))
    people = SimpleNamespace(groups=np.arange(len(labels)))
    return SimpleNamespace(
        classes=COVIDX, labels=np.array(labels), labels_scans=scans, store=store, people=people
    )


@pytest.mark.parametrize(
    ("involvements", "scans", "opaque", "threshold"),
    [
        ((0, 0.1, 0.2), False, COVIDX[1:], (0.005, 0.005)),
        ((0, 0, 0.2), False, ("covid",), (0.005, 0.005)),
        ((0.02, 0.1, 0.2), False, (), (0.005, 0.005)),
        ((0.012, 0.1, 0.2), True, COVIDX[1:], (0.012, 0.02)),
    ],
)
def test_the_data_decides_which_classes_are_opacities(involvements, scans, opaque, threshold):
    found = fit_pooling(corpus_of(involvements * 4, [0, 1, 2] * 4, scans), np.arange(12), 0)
    assert found.opacities.classes == opaque
    assert threshold[0] <= found.opacities.involved <= threshold[1]


@pytest.mark.parametrize(("skill", "weight"), [(0, 1), (6, 0)])
def test_validation_decides_how_far_lesions_count(skill, weight):
    labels = [0, 1, 2] * 8
    involvements = [0.004, 0.007, 0.007] * 8
    corpus, items = corpus_of(involvements, labels, True), np.arange(24)
    validation = Validation.of(corpus, items, fit_pooling(corpus, items, 0))
    logits = skill * np.eye(3)[corpus.labels[validation.slices // 5]]
    assert validation.calibration(logits)["lesion_weight"] == weight
