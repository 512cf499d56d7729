import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keras_covid.data.config import DataConfig
from keras_covid.data.sampling import balanced_weights, draw_bag, draw_items
from keras_covid.data.split import DROPPED, TEST, TRAIN, UNSET, VAL, split_people

ITEMS = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 15), st.integers(UNSET, TEST)),
    min_size=1,
    max_size=80,
)


def columns(items):
    labels, groups, listed = np.array(items).T
    return labels, np.unique(groups, return_inverse=True)[1], listed


@given(ITEMS, st.sampled_from([None, 1, 5]), st.integers(0, 9))
def test_no_person_is_in_two_splits_and_the_test_list_stands(items, fold, seed):
    labels, groups, listed = columns(items)
    splits = split_people(labels, groups, listed, DataConfig(path="", fold=fold, split_seed=seed))
    for group in set(groups):
        assert len(set(splits[groups == group]) - {DROPPED}) == 1
    assert (splits[listed == TEST] == TEST).all()
    assert DROPPED not in splits[listed == UNSET]


@given(st.lists(st.integers(3, 60), min_size=2, max_size=4), st.integers(0, 9))
def test_each_class_is_split_8_1_1_by_patient(sizes, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    config = DataConfig(path="", split_seed=seed)
    splits = split_people(labels, np.arange(len(labels)), np.full(len(labels), UNSET), config)
    for label, size in enumerate(sizes):
        _, val, test = np.bincount(splits[labels == label])
        assert val == test == max(1, round(size / 10))


@given(ITEMS, st.integers(3, 6))
def test_the_folds_test_everyone_once(items, folds):
    labels, groups, _ = columns(items)
    unset = np.full(len(labels), UNSET)
    splits = np.array(
        [
            split_people(labels, groups, unset, DataConfig(path="", fold=k + 1, folds=folds))
            for k in range(folds)
        ]
    )
    assert ((splits == TEST).sum(axis=0) == 1).all()
    assert ((splits == VAL).sum(axis=0) == 1).all()


def test_a_validation_list_inside_the_test_list_is_drawn_anew():
    groups, listed = np.array([0, 1, 2, 3, 3]), np.array([TRAIN, TRAIN, TRAIN, VAL, TEST])
    splits = split_people(np.zeros(5, int), groups, listed, DataConfig(path=""))
    assert sorted(splits[:3]) == [TRAIN, TRAIN, VAL]
    assert list(splits[3:]) == [DROPPED, TEST]


@given(ITEMS, st.integers(1, 200))
def test_sampling_gives_classes_and_patients_their_share(items, count):
    labels, groups, _ = columns(items)
    weights = balanced_weights(labels, groups)
    for label in set(labels):
        shares = np.bincount(groups[labels == label], weights[labels == label])
        assert np.isclose(shares.sum(), 1 / len(set(labels)))
        assert np.allclose(shares[shares > 0], shares.max())
    drawn = np.bincount(draw_items(weights, count, np.random.default_rng(0)), minlength=len(labels))
    assert (np.abs(drawn - count * weights) < 1 + 1e-9).all()


def test_a_bag_spans_the_scan():
    assert list(draw_bag(np.arange(100, 180), 8, np.random.default_rng(0)) // 10) == list(
        range(10, 18)
    )


@given(st.integers(0, 1000), st.integers(2, 6), st.booleans(), st.booleans())
def test_cross_validation_tests_each_person_once_and_never_the_test_list(
    seed, count, listed, sites
):
    rng = np.random.default_rng(seed)
    groups = np.r_[np.arange(40), rng.integers(40, size=60)]
    labels, given = groups % 3, np.where((groups < 6) & listed, TEST, UNSET)
    folds = rng.integers(1, count + 1, 100) if sites else None
    tested = np.zeros(40, int)
    for fold in range(1, count + 1):
        config = DataConfig(path="", cross_validated=True, fold=fold, folds=count)
        splits = split_people(labels, groups, given, config, folds)
        people = [set(groups[splits == each]) for each in (TRAIN, VAL, TEST)]
        assert sum(map(len, people)) == len(set().union(*people))
        assert (splits[given == TEST] == DROPPED).all()
        if sites:
            assert not np.isin(splits[folds == fold], (TRAIN, VAL)).any()
        tested[list(people[2])] += 1
    assert (tested == (np.arange(40) >= 6 * listed)).all()
