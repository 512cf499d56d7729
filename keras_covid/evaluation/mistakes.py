"""The slices that a model gets most confidently wrong, and what it saw in them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from keras_covid.evaluation.assessment import Assessment
from keras_covid.evaluation.scorers import Scorers
from keras_covid.imaging.scan import LeftOut, Scan
from keras_covid.lungs.finder import LungFinder
from keras_covid.lungs.masks import lungs_alone
from keras_covid.runtimes.classifier import Slice
from keras_covid.saliency.overlay import box_in_pixels, overlay

SHOWN = 8


@dataclass(frozen=True)
class Mistake:
    row: int  # of predictions.csv, counted from 1
    label: str
    predicted: str
    probability: float
    plain: Image.Image
    heat: Image.Image


def worst_mistakes(scorers: Scorers, found: Assessment, finder: LungFinder) -> list[Mistake]:
    """One for each patient at most."""
    slices, every = scorers.slices, found.probabilities
    scored, names = found.levels["slice"].scored, found.classes.names
    wrong = np.flatnonzero(~scored.right)
    wrong = wrong[np.argsort(scored.probabilities[wrong, scored.labels[wrong]], kind="stable")]
    worst = wrong[np.sort(np.unique(scored.patients[wrong], return_index=True)[1])][:SHOWN]
    rows, mistakes = np.flatnonzero(slices.counted)[worst], []
    for index, row, one in zip(worst, rows, slices.read(rows), strict=True):
        guess = scored.probabilities[index].argmax()
        target = int(np.argmax(every[row] * (found.classes.of_model == guess)))
        classifier = scorers.classifiers[scorers.members[row]]
        image, (heat, box) = shown(one, finder), classifier.gradcam(one, target)
        plain, hot = (
            overlay(image, each, box).crop(box_in_pixels(box, image.shape))
            for each in (0 * heat, heat)
        )
        for picture in (plain, hot):
            picture.thumbnail((320, 320))
        verdict = names[scored.labels[index]], names[guess], scored.probabilities[index, guess]
        mistakes.append(Mistake(int(row) + 1, *verdict, plain, hot))
    return mistakes


def shown(one: Slice, finder: LungFinder) -> np.ndarray:
    image, found = one.windowed(), finder.screen(Scan("", one.pixels[None], one.hounsfield, ("",)))
    return 0 * image if isinstance(found, LeftOut) else lungs_alone(image, found[1].lung[0])
