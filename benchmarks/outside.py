"""How a model's COVID probability holds up on class folders from another source.

python benchmarks/outside.py MODEL FOLDER_WITH_COVID FOLDER_WITHOUT
"""

import argparse

from sklearn.metrics import roc_auc_score

import keras_covid
from keras_covid.backend import start_tensorflow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "covid", "other"):
        parser.add_argument(name)
    options = parser.parse_args()
    start_tensorflow()
    model = keras_covid.load(options.model)
    records = [
        (ill, each)
        for ill in (True, False)
        for each in model.predict(options.covid if ill else options.other)
    ]
    scored = [
        (ill, each["probabilities"]["covid"]) for ill, each in records if each["status"] == "ok"
    ]
    print(f"{len(records) - len(scored)} of {len(records)} not answered")
    print(f"COVID AUC: {roc_auc_score(*zip(*scored, strict=True)):.2f}")


if __name__ == "__main__":
    main()
