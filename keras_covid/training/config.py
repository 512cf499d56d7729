"""A run's whole configuration: a recipe, with the user's choices laid over it."""

import math
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, SerializeAsAny

from keras_covid.data.config import AugmentConfig, DataConfig
from keras_covid.errors import UserError
from keras_covid.models.config import CNN_STAGES, PRESETS, NetworkConfig, network_config
from keras_covid.runs.card import ModelCard
from keras_covid.runs.folders import trained_on
from keras_covid.settings import Settings
from keras_covid.training.recipes import (
    FINE_TUNING_RATE,
    STUDENT,
    STUDENT_AUGMENT,
    Recipe,
    recipe_values,
)

Precision = Literal["auto", "float32", "mixed_bfloat16", "mixed_float16"]
MAX_FILE_BYTES = 2**20


class TrainingConfig(Settings):
    epochs: PositiveInt | None = None  # None: by the size of the data set
    batch_size: PositiveInt | None = None  # slices in an update, over all devices
    accumulate: PositiveInt = 1  # passes that a batch is cut into
    bag_size: PositiveInt = 8  # slices drawn from a labelled scan
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: PositiveFloat
    transformer_rate: PositiveFloat = 1  # times `learning_rate`, for the Transformer branch
    frozen_stages: Annotated[int, Field(ge=0, le=CNN_STAGES)] = 0  # of a pretrained CNN
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: NonNegativeFloat = 0
    clip_norm: NonNegativeFloat = 0
    label_smoothing: Annotated[float, Field(ge=0, lt=1)] = 0
    balance: bool = False
    teacher: str | None = None  # a finished run to distil
    parent: str | None = None  # a finished run to fine-tune
    unrelated_ids: bool | None = None  # IDs that the parent's patients share are other people's
    keep: Literal["best", "last"] = "last"
    sensitivity: Annotated[float, Field(gt=0, le=1)] = 0.95  # of the stored operating points
    precision: Precision = "auto"
    checkpoint_minutes: NonNegativeFloat = 5


class Choices(Settings):
    """What a config file or the command line may say."""

    recipe: Recipe = "default"
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    data: dict[str, Any] = Field(default_factory=dict)
    model: dict[str, Any] = Field(default_factory=dict)
    training: dict[str, Any] = Field(default_factory=dict)
    augment: dict[str, Any] = Field(default_factory=dict)
    # Each of these is read by the command of its name.
    tune: dict[str, Any] = Field(default_factory=dict)
    experiment: dict[str, Any] = Field(default_factory=dict)
    pipeline: dict[str, Any] = Field(default_factory=dict)


class RunConfig(Settings):
    recipe: Recipe
    seed: int
    data: DataConfig
    model: SerializeAsAny[NetworkConfig]
    training: TrainingConfig
    augment: AugmentConfig

    @classmethod
    def resolve(cls, values: Mapping[str, Any], where: str = "config") -> Self:
        chosen = Choices.parse(values, where)
        if teacher := chosen.training.get("teacher"):
            chosen = _as_student(chosen, Path(str(teacher)))
        if parent := chosen.training.get("parent"):
            chosen = _as_child(chosen, Path(str(parent)))
        if "path" not in chosen.data:
            raise UserError("no data given: use --data PATH, or --data phantom to try it out")
        options = dict(chosen.model)
        name = str(options.pop("name", "fcf_res"))
        recipe = recipe_values(chosen.recipe, network_config(name, **options))
        return cls(
            recipe=chosen.recipe,
            seed=chosen.seed,
            data=DataConfig.parse(chosen.data, f"{where} [data]"),
            model=network_config(name, **recipe["model"] | options),
            training=TrainingConfig.parse(
                recipe["training"] | chosen.training, f"{where} [training]"
            ),
            augment=AugmentConfig.parse(recipe["augment"] | chosen.augment, f"{where} [augment]"),
        )

    def fitted(self, num_classes: int, num_items: int, labels_scans: bool, replicas: int) -> Self:
        """With what depends on the data and the devices filled in."""
        training = self.training
        bag_size = training.bag_size if labels_scans else 1
        # A batch must cut into equal parts of whole bags, or the parts' gradients weigh unequally.
        unit = replicas * training.accumulate * bag_size
        batch_size = math.ceil((training.batch_size or max(16, 4 * bag_size)) / unit) * unit
        # Cross-validated accuracy stopped rising once a pretrained network had seen this many.
        slices = 8_400 * (4 if self.model.weights == "none" else 1) * math.sqrt(bag_size)
        slices *= 2 if training.teacher else 1
        slices /= 8 if training.parent else 1
        most = 8 if training.parent else 30
        epochs = training.epochs or min(max(round(slices / (num_items * bag_size)), 3), most)
        return self.model_copy(
            update={
                "model": self.model.model_copy(update={"num_classes": num_classes}),
                "training": training.model_copy(
                    update={"epochs": epochs, "batch_size": batch_size, "bag_size": bag_size}
                ),
            }
        )

    def sources(self) -> dict[str, ModelCard]:
        """The cards of its `teacher` and its `parent`, if it has them."""
        paths = {"teacher": self.training.teacher, "parent": self.training.parent}
        return {name: ModelCard.load(Path(path)) for name, path in paths.items() if path}

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def _as_student(chosen: Choices, teacher: Path) -> Choices:
    """A student has its teacher's data, split and input, and by default a small network."""
    theirs = ModelCard.load(teacher).config
    if chosen.model.get("image_size", theirs.image_size) != theirs.image_size:
        raise UserError(
            f"{teacher}: takes images of {theirs.image_size} px, and so must its student"
        )
    if chosen.model.get("lungs", theirs.lungs) != theirs.lungs:
        raise UserError(f"{teacher}: has lungs = {theirs.lungs}, and so must its student")
    data = trained_on(teacher).model_dump(exclude_none=True) | chosen.data
    model = {"name": STUDENT, "image_size": theirs.image_size, "lungs": theirs.lungs} | chosen.model
    augment = (STUDENT_AUGMENT if chosen.recipe == "default" else {}) | chosen.augment
    return chosen.model_copy(update={"data": data, "model": model, "augment": augment})


def _as_child(chosen: Choices, parent: Path) -> Choices:
    """A fine-tuned run has its parent's network."""
    card = ModelCard.load(parent)
    if card.members:
        raise UserError(f"{parent}: is an ensemble; fine-tune one of its folds, or `calibrate` it")
    # Its CNN counts as pretrained, however it began.
    model = card.config.model_dump(exclude_none=True) | {"weights": "imagenet"}
    for name in chosen.model.keys() - {"weights", "num_classes"}:
        if chosen.model[name] != model.get(name):
            raise UserError(f"{parent}: has {name} = {model.get(name)}, and so must a run from it")
    rate = {"learning_rate": FINE_TUNING_RATE} if chosen.recipe == "default" else {}
    return chosen.model_copy(update={"model": model, "training": rate | chosen.training})


def read_config_file(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path}: past the limit of {MAX_FILE_BYTES >> 20} MiB for a config")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: not valid TOML: {error}") from None
    return Choices.parse(values, str(path)).model_dump()


def laid_over(choices: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """`choices` with each option put in its section: no two sections share a name."""
    sections: dict[str, Iterable[str]] = {
        "data": DataConfig.model_fields,
        "training": TrainingConfig.model_fields,
        "augment": AugmentConfig.model_fields,
        "model": {name for kind, _ in PRESETS.values() for name in kind.model_fields},
    }
    laid = dict(choices)
    for name, value in options.items():
        if name in ("recipe", "seed"):
            laid[name] = value
        elif section := next((key for key, names in sections.items() if name in names), None):
            laid[section] = laid.get(section, {}) | {name: value}
        else:
            raise UserError(f"unknown option {name!r}")
    return laid
