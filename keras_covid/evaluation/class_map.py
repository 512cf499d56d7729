"""How a data set's classes correspond to a model's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from keras_covid.data.dataset import class_key, plain_name, require_known
from keras_covid.errors import UserError


@dataclass(frozen=True)
class ClassMap:
    """The classes that are scored. Each is one of the model's, or several taken together."""

    names: tuple[str, ...]
    of_model: np.ndarray  # the scored class of each of the model's
    of_data: np.ndarray  # and of each of the data's

    def merge(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities @ np.eye(len(self.names))[self.of_model]

    def like(self, other: "ClassMap") -> "ClassMap | None":
        """With the names and order of another model's map of the same data, if they correspond."""
        numbers = {class_key(name): number for number, name in enumerate(other.names)}
        order = np.array([numbers.get(class_key(name), -1) for name in self.names])
        order[self.of_data] = other.of_data
        if (
            sorted(order) != [*range(len(other.names))]
            or (order[self.of_data] != other.of_data).any()
        ):
            return None
        return ClassMap(other.names, order[self.of_model], other.of_data)


def map_classes(data: Sequence[str], model: Sequence[str], given: Mapping[str, str]) -> ClassMap:
    """`given` holds entries such as "other": "normal+pneumonia". The rest go by their names."""
    stated = {plain_name(name): meaning for name, meaning in given.items()}
    require_known(given, data)
    meanings = [_meaning(name, stated.get(plain_name(name)), model) for name in data]
    merged = set(meanings)
    if sum(map(len, merged)) > len({number for meaning in merged for number in meaning}):
        raise UserError(
            "a class of the model belongs to two different classes of the data; "
            "say with --map what each means"
        )
    of_model = [next((m for m in merged if n in m), (n,)) for n in range(len(model))]
    scored = sorted(set(of_model))
    if len(scored) < 2:
        raise UserError("--map: all of the model's classes are merged into one")
    return ClassMap(
        tuple("+".join(model[number] for number in meaning) for meaning in scored),
        np.array([scored.index(meaning) for meaning in of_model]),
        np.array([scored.index(meaning) for meaning in meanings]),
    )


def _meaning(name: str, stated: str | None, model: Sequence[str]) -> tuple[int, ...]:
    numbers = {class_key(each): number for number, each in enumerate(model)}
    numbers |= {each.casefold(): number for number, each in enumerate(model)}

    def find(text: str) -> int | None:
        return numbers.get(text.strip().casefold(), numbers.get(class_key(text)))

    wanted = name if stated is None else stated
    if (number := find(wanted)) is not None:
        return (number,)
    parts = [find(part) for part in wanted.split("+")]
    if None not in parts:
        return tuple(sorted({part for part in parts if part is not None}))
    negated = class_key(wanted)[:3] in ("non", "not")
    if negated and (number := find(class_key(wanted)[3:])) is not None:
        return tuple(other for other in range(len(model)) if other != number)
    raise UserError(
        f"the model has no class {wanted!r} (it has {', '.join(model)}): say what {name!r} "
        f"means, as in --map '{name}={model[-1]}', with + between several"
    )
