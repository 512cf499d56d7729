"""Slices a second that one core of the host hands to the devices, with the network taken out.

python -m benchmarks.host DATA [--image-size 256]
"""

import argparse
import os
import time

from keras_covid.backend import start_tensorflow

EPOCHS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--image-size", type=int, default=256)
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    start_tensorflow()
    from keras_covid.data.layouts import open_dataset
    from keras_covid.training import job
    from keras_covid.training.batches import Batches
    from keras_covid.training.config import RunConfig, laid_over
    from keras_covid.training.devices import default_strategy

    choices = {"path": options.data, "image_size": options.image_size}
    config, strategy = RunConfig.resolve(laid_over({}, choices)), default_strategy()
    data = job.prepared(open_dataset(config.data), config)
    batches, started = Batches(data, job.fitted(config, data, strategy), strategy), time.monotonic()
    count = sum(batches.pass_size for epoch in range(EPOCHS) for _ in batches.passes(epoch))
    print(f"{count / (time.monotonic() - started):,.0f} slices a second")


if __name__ == "__main__":
    main()
