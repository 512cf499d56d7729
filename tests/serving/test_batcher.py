import threading

import numpy as np
import pytest
from grpc import StatusCode

from keras_covid.server import batcher
from keras_covid.server.status import StatusError


class Held:
    """Doubles its input, once it is let go."""

    def __init__(self):
        self.batches, self.entered, self.go = [], threading.Event(), threading.Event()

    def call(self, signature, inputs):
        self.entered.set()
        assert self.go.wait(30)
        self.batches.append(inputs["x"].ravel().tolist())
        if (inputs["x"] < 0).any():
            raise ValueError("negative")
        return {"y": 2 * inputs["x"]}


@pytest.fixture
def busy():
    model, queue = Held(), batcher.Batcher(lambda rows: None, workers=1)

    def submit(values):
        return queue.submit(model, "double", {"x": np.array(values)})

    submit([0])
    assert model.entered.wait(30)
    yield model, submit
    model.go.set()


def test_waiting_requests_share_a_batch_and_a_bad_one_fails_alone(busy):
    model, submit = busy
    (first,), (wide,), (bad,), (dropped,), (last,) = map(submit, ([1, 2], [[3, 4]], [-1], [9], [5]))
    dropped.cancel()
    model.go.set()
    assert [each.result(30)["y"].tolist() for each in (first, wide, last)] == [
        [2, 4],
        [[6, 8]],
        [10],
    ]
    assert isinstance(bad.exception(30), ValueError)
    assert model.batches[1] == [1, 2, -1, 5]


def test_a_full_queue_refuses_until_it_has_room(busy):
    _, submit = busy
    waiting = submit(np.zeros(batcher.QUEUE_ROWS))
    with pytest.raises(StatusError) as caught:
        submit([1])
    assert caught.value.code == StatusCode.UNAVAILABLE
    waiting[0].cancel()
    assert len(submit([1])) == 1


def test_requests_in_one_batch_get_their_own_rows(busy):
    model, submit = busy
    results = [submit(values)[0] for values in ([1, 2], [3], [4, 5])]
    model.go.set()
    assert [each.result(30)["y"].tolist() for each in results] == [[2, 4], [6], [8, 10]]
    assert model.batches[1] == [1, 2, 3, 4, 5]
