"""The slices that a model gets most confidently wrong, and what it saw in them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from keras_covid.evaluation.assessment import Assessment
from keras_covid.evaluation.overlay import box_in_pixels, overlay
from keras_covid.evaluation.scoring import Scorer, Slices
from keras_covid.inference.preprocess import body_box
from keras_covid.inference.saliency import saliency

SHOWN = 8


@dataclass(frozen=True)
class Mistake:
    row: int  # of predictions.csv, counted from 1
    label: str
    predicted: str
    probability: float
    plain: Image.Image
    heat: Image.Image


def worst_mistakes(scorer: Scorer, slices: Slices, found: Assessment) -> list[Mistake]:
    """One for each patient at most."""
    scored, names = found.levels["slice"].scored, found.classes.names
    wrong = np.flatnonzero(~scored.right)
    wrong = wrong[np.argsort(scored.probabilities[wrong, scored.labels[wrong]], kind="stable")]
    worst = wrong[np.sort(np.unique(scored.patients[wrong], return_index=True)[1])][:SHOWN]
    rows, mistakes = np.flatnonzero(slices.counted)[worst], []
    for index, row, image in zip(worst, rows, slices.images(rows), strict=True):
        guess = scored.probabilities[index].argmax()
        target = int(np.argmax(found.probabilities[row] * (found.classes.of_model == guess)))
        heat = saliency(scorer.network, scorer.crop(image[None])[0], target)["gradcam"]["combined"]
        box = body_box(image)
        # Only the body is shown, since names are burnt into the corners of some pictures.
        plain, hot = (
            overlay(image, each, box).crop(box_in_pixels(box, image.shape))
            for each in (0 * heat, heat)
        )
        for picture in (plain, hot):
            picture.thumbnail((320, 320))
        verdict = names[scored.labels[index]], names[guess], scored.probabilities[index, guess]
        mistakes.append(Mistake(int(row) + 1, *verdict, plain, hot))
    return mistakes
