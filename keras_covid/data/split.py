"""Train, validation and test splits that share no person."""

from collections.abc import Sequence

import numpy as np

from keras_covid.data.config import DataConfig

# Ordered by how far a split is held out.
UNSET, TRAIN, VAL, TEST, DROPPED = -1, 0, 1, 2, 3


def split_people(
    labels: np.ndarray,
    groups: np.ndarray,
    given: np.ndarray,
    config: DataConfig,
    folds: np.ndarray | None = None,
) -> np.ndarray:
    """The split of each item, from its label, its person's group, and its given split if any.

    A person listed in several splits stays in the one that is held out furthest, and their other
    items are dropped. Splits that were not given are drawn, stratified by each person's class.
    `folds` has each item's fold, if those are not to be drawn.
    """
    count = groups.max() + 1
    home = np.full(count, UNSET)
    np.maximum.at(home, groups, given)
    votes = np.zeros((count, labels.max() + 1), dtype=int)
    np.add.at(votes, (groups, labels), 1)
    # A person counts towards the rarest of their classes, which most needs to be shared out.
    strata = np.where(votes > 0, np.count_nonzero(votes, axis=0), count + 1).argmin(axis=1)
    dropped = (given != UNSET) & (given != home[groups])

    has_test, has_val = TEST in given, VAL in home
    home[home == UNSET] = TRAIN
    if config.fold:
        home[home == VAL] = TRAIN
    if config.fold and config.cross_validated:
        home[home == TEST] = DROPPED  # left for the ensemble
    first_folds = np.full(count, config.folds + 1)
    if folds is not None:  # a person who is in several is tested in the first
        np.minimum.at(first_folds, groups, folds)
        dropped |= (folds == config.fold) & (first_folds[groups] != config.fold)
    rng = np.random.default_rng(config.split_seed)
    dealt = 0
    for stratum in np.unique(strata):
        pool = rng.permutation(np.flatnonzero((strata == stratum) & (home == TRAIN)))
        own = (
            (dealt + np.arange(len(pool))) % config.folds + 1
            if folds is None
            else first_folds[pool]
        )
        dealt += len(pool)
        if config.fold and config.cross_validated:
            home[pool[own == config.fold]] = TEST
            others = np.random.default_rng([config.split_seed, config.fold])
            _hold_out(
                home, others.permutation(pool[own != config.fold]), [(VAL, config.val_fraction)]
            )
        elif config.fold:
            home[pool[own == config.fold % config.folds + 1]] = VAL
            if not has_test:
                home[pool[own == config.fold]] = TEST
        else:
            wanted = [] if has_val else [(VAL, config.val_fraction)]
            if not (has_test or has_val or config.cross_validated) and config.test_fraction:
                wanted.append((TEST, config.test_fraction))
            _hold_out(home, pool, wanted)
    return np.where(dropped, DROPPED, home[groups])


def _hold_out(home: np.ndarray, pool: np.ndarray, wanted: Sequence[tuple[int, float]]) -> None:
    """Each wanted split gets at least one person, as long as one is left to train on."""
    taken = 0
    for split, share in wanted:
        count = min(max(1, round(share * len(pool))), max(0, len(pool) - taken - 1))
        home[pool[taken : taken + count]] = split
        taken += count
