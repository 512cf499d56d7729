from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax
from sklearn import metrics as sk

from keras_covid.errors import UserError
from keras_covid.evaluation.class_map import map_classes
from keras_covid.evaluation.comparison import p_values
from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import Scored, measure
from keras_covid.evaluation.subgroups import grouped
from keras_covid.inference.thresholds import min_confidence, operating_points

COVIDX = ("normal", "pneumonia", "covid")


def simulate(rng, patients=(7, 27, 13), slices=20, skill=2.5):
    """Most of the error is the patient's, not the slice's, as in real scans."""
    classes = np.repeat(np.arange(len(patients)), patients)
    owners = np.repeat(np.arange(len(classes)), rng.integers(1, 2 * slices, len(classes)))
    logits = skill * np.eye(len(patients))[classes] + rng.normal(size=(len(classes), len(patients)))
    logits = logits[owners] + 0.7 * rng.normal(size=(len(owners), len(patients)))
    probabilities = softmax(logits.round(1), axis=1)  # with ties
    return Scored.plain(probabilities, classes[owners], owners)


def measured(scored, draws=200):
    flagged = scored.flagged.copy()
    flagged[:, 1] = scored.probabilities[:, 1] >= 0.3
    scored = replace(scored, answered=scored.confidence >= 0.7, flagged=flagged)
    return measure(scored, Resampling(scored.patients, scored.labels, draws))


@given(st.integers(0, 1000), st.sampled_from([(3, 4), (5, 2, 6), (3, 3, 3, 3)]))
def test_every_draw_agrees_with_scikit_learn(seed, patients):
    scored = simulate(np.random.default_rng(seed), patients, slices=4, skill=1)
    found, draw = measured(scored, draws=1), seed % 2
    truth, probabilities = scored.labels, scored.probabilities
    guesses = probabilities.argmax(axis=1)
    weights = {"sample_weight": found.resampling.weights[draw, scored.patients].astype(float)}
    precision, recall, f1, _ = sk.precision_recall_fscore_support(
        truth, guesses, zero_division=np.nan, **weights
    )
    classes = range(len(patients))
    expected = {
        "precision": precision,
        "sensitivity": recall,
        "f1": f1,
        "specificity": [sk.recall_score(truth != c, guesses != c, **weights) for c in classes],
        "auc": [sk.roc_auc_score(truth == c, probabilities[:, c], **weights) for c in classes],
    }
    for name, values in expected.items():
        ours = [each[name].values[draw] for each in [*found.per_class, found.overall]]
        assert ours == pytest.approx([*values, np.mean(values)], abs=1e-6, nan_ok=True), name
    overall = {
        "accuracy": sk.accuracy_score(truth, guesses, **weights),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, guesses, **weights),
        "brier": sk.brier_score_loss(truth, probabilities, scale_by_half=True, **weights),
    }
    assert {name: found.overall[name].values[draw] for name in overall} == pytest.approx(overall)
    assert (found.confusion == sk.confusion_matrix(truth, guesses)).all()


def test_calibration_abstention_and_operating_point_by_hand():
    second = np.array([0.95, 0.95, 0.35, 0.25])
    probabilities = np.stack([1 - second, second], axis=1)
    scored = Scored.plain(probabilities, np.array([1, 0, 1, 0]), np.arange(4))
    found = measured(scored).as_json("ab")
    assert found["ece"]["value"] == pytest.approx((2 * 0.45 + 0.65 + 0.25) / 4)
    assert found["confidence"]["value"] == pytest.approx((0.95 + 0.95 + 0.65 + 0.75) / 4)
    assert (found["coverage"]["value"], found["answered_accuracy"]["value"]) == (0.75, 2 / 3)
    point = found["per_class"]["b"]
    assert (point["operating_sensitivity"]["value"], point["operating_specificity"]["value"]) == (
        1,
        0.5,
    )


def test_intervals_cover_the_truth_with_few_patients():
    rng = np.random.default_rng(0)

    def chosen(found):
        names = ("accuracy", "balanced_accuracy", "auc")
        return [found.overall[name] for name in names] + [found.per_class[2]["sensitivity"]]

    population = measured(simulate(rng, (2100, 8100, 3900), slices=4), draws=1)
    truths, covered, widths = [each.values[0] for each in chosen(population)], [], []
    for _ in range(200):
        found = measured(simulate(rng, slices=10))
        spans = [found.interval(each) for each in chosen(found)]
        covered.append([s["low"] <= t <= s["high"] for s, t in zip(spans, truths, strict=True)])
        widths.append(spans[1]["high"] - spans[1]["low"])
    assert np.mean(covered, axis=0).min() >= 0.9
    assert np.mean(widths) < 0.22  # the estimates themselves spread over about 0.17


def test_paired_intervals_cover_zero_between_equal_models_and_find_a_small_gap():
    rng = np.random.default_rng(0)

    def gap(shared, handicap):
        def model(boost):
            logits = np.log(shared.probabilities) + boost * np.eye(3)[shared.labels]
            own = softmax(logits + 0.5 * rng.normal(size=logits.shape), axis=1)
            return measured(Scored.plain(own, shared.labels, shared.patients))

        return model(-handicap).minus(model(0), "balanced_accuracy")

    gaps = [gap(simulate(rng), 0) for _ in range(60)]
    assert np.mean([each["low"] <= 0 <= each["high"] for each in gaps]) >= 0.9
    values, reaches = np.transpose([(e["value"], e["high"] - e["value"]) for e in gaps])
    assert reaches.mean() == pytest.approx(2 * values.std(), rel=0.3)
    assert gap(simulate(rng, (20, 20, 20)), 0.5)["high"] < 0


@pytest.mark.parametrize("repeats", [1, 10])
def test_an_interval_is_wilsons_for_the_patients_however_many_slices_repeat_them(repeats):
    patients, labels = np.arange(200).repeat(repeats), np.zeros(200 * repeats, int)
    scored = Scored.plain(np.eye(2)[(patients >= 150) * 1], labels, patients)
    found = measured(scored, draws=1000).as_json("ab")["accuracy"]
    wilson = stats.binomtest(150, 200).proportion_ci(method="wilson")
    assert [*found.values()] == pytest.approx([0.75, *wilson], abs=0.004)


def test_a_perfect_score_has_doubt_and_what_is_undefined_says_so():
    labels = np.zeros(300, int)
    scored = Scored.plain(np.eye(2)[labels], labels, np.arange(300) % 3)
    found = measured(scored).as_json("ab")
    assert found["accuracy"] == {"value": 1, "low": pytest.approx(0.44, abs=0.01), "high": 1}
    undefined = {"value": None, "low": None, "high": None}
    assert found["auc"] == found["specificity"] == undefined
    assert (
        found["per_class"]["b"]["sensitivity"] == found["per_class"]["b"]["precision"] == undefined
    )


@given(st.integers(0, 1000), st.floats(0.5, 1))
def test_thresholds_keep_their_promise_on_validation(seed, sensitivity):
    scored = simulate(np.random.default_rng(seed), (30, 30), slices=1, skill=2)
    validation = scored.probabilities, scored.labels, scored.patients
    for label, point in operating_points(*validation, sensitivity).items():
        own = scored.probabilities[scored.labels == label, label]
        assert np.mean(own >= point) >= sensitivity - 1e-9 >= np.mean(own > point) - 2e-9


@pytest.mark.parametrize(
    ("wrong", "threshold"),
    [
        (range(10), 0.6 + 8 * 0.002),  # without the eight least sure, 2 of 92 are wrong
        (range(0, 100, 5), 0.6 + 24 * 0.002),  # no threshold would do, and a quarter abstain
        ((), 0.6),
    ],
)
def test_it_abstains_as_little_as_gives_97_percent_within_its_limits(wrong, threshold):
    top, labels = 0.6 + 0.002 * np.arange(100), np.arange(100) % 2
    top[0] = 0.55
    guesses = np.where(np.isin(np.arange(100), wrong), 1 - labels, labels)
    probabilities = np.where(np.eye(2)[guesses], top[:, None], 1 - top[:, None])
    assert min_confidence(probabilities, labels, np.arange(100)) == pytest.approx(threshold)


@pytest.mark.parametrize(
    ("data", "stated", "names", "labels"),
    [
        (["COVID-19", "Normal"], {}, COVIDX, [2, 0]),
        (["covid", "non_covid"], {}, ("normal+pneumonia", "covid"), [1, 0]),
        (
            ["CT-0", "CT-1", "CT-2"],
            {"ct0": "Normal", "CT-1": "covid", "CT-2": " covid"},
            COVIDX,
            [0, 2, 2],
        ),
        (["ill", "normal"], {"ill": "covid + pneumonia"}, ("normal", "pneumonia+covid"), [1, 0]),
    ],
)
def test_classes_map_by_name_or_as_stated(data, stated, names, labels):
    found = map_classes(data, COVIDX, stated)
    assert (found.names, found.of_data.tolist()) == (names, labels)
    own = {"normal": 0.1, "pneumonia": 0.3, "covid": 0.6}
    merged = [sum(map(own.get, name.split("+"))) for name in names]
    assert found.merge(np.array([[*own.values()]]))[0] == pytest.approx(merged)


@pytest.mark.parametrize(
    ("data", "stated", "message"),
    [
        (["cap", "covid"], {}, "no class 'cap'"),
        (["covid"], {"flu": "covid"}, "the data's classes are covid"),
        (["normal", "non-covid"], {}, "two different classes"),
    ],
)
def test_an_unclear_class_is_an_error(data, stated, message):
    with pytest.raises(UserError, match=message):
        map_classes(data, COVIDX, stated)


def two_models(rng, patients, slices, skills=(1.5, 1.5)):
    """Each errs in its own way on each patient, and alike on all of that patient's slices."""
    owners = np.repeat(np.arange(patients), slices)
    labels = owners % 2
    logits = (
        skill * np.eye(2)[labels] + rng.normal(size=(patients, 2))[owners] for skill in skills
    )
    noisy = (each + 0.2 * rng.normal(size=each.shape) for each in logits)
    return [Scored.plain(softmax(each, axis=1), labels, owners) for each in noisy]


@pytest.mark.parametrize("seed", range(4))
def test_the_p_value_of_accuracy_is_mcnemars_and_that_of_auc_is_scipys(seed):
    first, second = two_models(np.random.default_rng(seed), 40, 1, (2, 0.8))
    found = p_values(first, second, swaps=10_000)
    wins, changes = np.sum(first.right & ~second.right), np.sum(first.right != second.right)
    assert found["accuracy"] == pytest.approx(stats.binomtest(wins, changes).pvalue, abs=0.015)

    def gap(a, b, axis):
        ranks = stats.rankdata(a, axis=axis) - stats.rankdata(b, axis=axis)
        return ranks[..., first.labels == 1].sum(axis)

    scores = [each.probabilities[:, 1] for each in (first, second)]
    theirs = stats.permutation_test(scores, gap, permutation_type="samples", rng=0)
    assert found["auc"] == pytest.approx(theirs.pvalue, abs=0.025)


def test_equal_models_seldom_differ_although_their_slices_would_say_so():
    by_patient, by_slice = [], []
    for seed in range(150):
        pair = two_models(np.random.default_rng(seed), 24, 12)
        alone = [replace(each, patients=np.arange(len(each.labels))) for each in pair]
        by_patient.append(p_values(*pair, swaps=200)["balanced_accuracy"])
        by_slice += [p_values(*alone, swaps=200)["balanced_accuracy"]] if seed < 20 else []
    assert 0.005 < np.mean(np.less(by_patient, 0.05)) < 0.08
    assert np.mean(np.less(by_slice, 0.05)) > 0.25


def test_numbers_are_binned_at_round_edges_and_rare_values_are_not_named():
    ages = [*(str(age) for age in range(21, 81)), "", "45Y", "old"]
    groups = grouped(ages, np.arange(len(ages)))
    assert set(groups[:60]) == {"under 35", "35 to under 50", "50 to under 65", "65 and over"}
    assert groups[60:] == ["not given", "35 to under 50", "not given"]
    assert grouped(["1.0", "1", "1,0", "Zzyzx"], np.arange(4))[3] == "others"
    assert set(grouped(["1.0", "1", "1,0", "5", "5", "5 mm"], np.arange(6))) == {"1", "5"}


def test_models_with_other_classes_are_compared_where_the_data_makes_them_correspond():
    first, tuned = (
        map_classes(("covid", "non_covid"), e, {}) for e in (COVIDX, ("covid", "non_covid"))
    )
    assert tuned.like(first).merge(np.array([0.9, 0.1])).tolist() == [0.1, 0.9]
    assert map_classes(COVIDX[:2], COVIDX[:2], {}).like(map_classes(COVIDX[:2], COVIDX, {})) is None
