import csv
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tomli_w
from PIL import Image

import keras_covid
from keras_covid.cli import main
from keras_covid.evaluation.metrics import Scored
from keras_covid.evaluation.repeats import over_seeds
from keras_covid.studies.design import Design, plan_rows
from keras_covid.studies.grid import run_row
from keras_covid.training import job
from keras_covid.training.config import laid_over, read_config_file
from tests.helpers import TINY_MODEL, tiny_config, volume

FILES = sorted((Path(__file__).parents[2] / "pipelines").glob("*.toml"))
EXPERIMENTS = [path for path in FILES if read_config_file(path)["experiment"]]


def cells(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]


def accuracy(run):
    """In percent, on its test patients, by way of `predict`. Their classes are equally large."""
    rows = csv.DictReader((run / "split.csv").read_text().splitlines())
    truth = {row["input"]: row["label"] for row in rows if row["split"] == "test"}
    records = keras_covid.load(run).predict(truth)
    return 100 * np.mean([each["label"] == truth[each["input"]] for each in records])


@pytest.fixture(autouse=True)
def one_device(monkeypatch):
    monkeypatch.setattr("keras_covid.training.devices.default_strategy", tf.distribute.get_strategy)


@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.stem)
def test_each_file_plans_the_runs_of_its_header(path):
    choices = read_config_file(path)
    design = Design.parse(choices["experiment"], "")
    rows = plan_rows(laid_over(choices, {"path": "x"}), design, "")
    assert f"= {sum(len(row.repeats) for row in rows)} runs of " in path.read_text()


@pytest.mark.parametrize("name", ["fcf_res_ablation", "fcf_data_sets", "trans_cnn_ablation"])
@pytest.mark.slow
def test_a_file_runs_at_toy_size(name, phantoms, tmp_path, monkeypatch, capsys):
    choices = read_config_file(FILES[0].with_stem(name))
    design = Design.parse(choices["experiment"], "")
    rows = plan_rows(laid_over(choices, {"path": "x"}), design, "")
    # Tracing a real CNN takes long, so where a file has a row without one, that row is run.
    configs = {row.title: row.repeats["seed-0"] for row in rows}
    title = min(configs, key=lambda title: hasattr(configs[title].model, "cnn"))
    toy = {"width": 16, "num_layers": 1, "image_size": 32, "weights": "none", "epochs": 1}
    toy |= {"batch_size": 72, "accumulate": 1, "lungs": False}
    toy |= {"cnn": "resnet10"} if hasattr(configs[title].model, "cnn") else {}
    choices = laid_over(choices, toy)
    choices["experiment"] = {"rows": {title: design.rows[title]}}
    monkeypatch.chdir(tmp_path)
    Path("toy.toml").write_text(tomli_w.dumps(choices))
    Path("COVID-CTset").symlink_to(phantoms)
    assert main(["experiment", "toy.toml", "--data=COVID-CTset", "--out=out", "--seeds=0"]) == 0
    (run,) = Path("out").glob("*/seed-0")
    assert float(cells(capsys.readouterr().out)[-1][3].split()[0]) == pytest.approx(
        accuracy(run), abs=0.051
    )


@pytest.mark.slow
def test_a_grid_resumes_and_prints_a_matrix(phantoms, tmp_path, monkeypatch, capsys):
    grid = {"learning_rate": [1e-9, 1e-2], "flip": [True]}
    choices = {"model": TINY_MODEL, "training": {"epochs": 1}, "experiment": {"grid": grid}}
    (tmp_path / "grid.toml").write_text(tomli_w.dumps(choices))
    command = f"experiment {tmp_path}/grid.toml --data {phantoms} --out {tmp_path}/out --seeds 0 1"
    real, calls = job.new_fit, []

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    def guesses(self, slices):
        """Networks this small call every slice alike, and then any two runs would score alike."""
        run = [self.card.training["seed"], self.card.training["learning_rate"] > 1e-3]
        seeds = ([*run, each.pixels.sum()] for each in slices)
        return np.array([np.random.default_rng(each).dirichlet([1, 1, 1]) for each in seeds])

    monkeypatch.setattr(job, "new_fit", counted)
    monkeypatch.setattr("keras_covid.runtimes.keras.KerasClassifier.classify_batch", guesses)
    assert (main(command.split()), main(command.split()), len(calls)) == (130, 0, 5)
    table = cells(printed := capsys.readouterr().out)
    assert (tmp_path / "out" / "table.md").read_text() == printed
    assert [row[0] for row in table[2:4]] == ["learning_rate 1e-09", "learning_rate 0.01"]
    runs = [sorted(tmp_path.glob(f"out/*-{rate}-*/seed-?")) for rate in ("09", "01")]
    slow, fast = (np.mean([*map(accuracy, seeds)]) for seeds in runs)
    assert abs(fast - slow) > 1
    # The matrix, and then the rows' accuracy and balanced accuracy.
    shown = [table[2][1], table[3][1], *(row[column] for column in (3, 4) for row in table[-2:])]
    assert [float(e.split()[0]) for e in shown] == pytest.approx([slow, fast] * 3, abs=0.051)
    assert (table[-2][-1], table[-1][-1].split()[0]) == ("", f"{fast - slow:+.1f}")
    assert "learning_rate 0.01, flip True" in (tmp_path / "out" / "convergence.svg").read_text()


def test_ablations_start_from_the_same_weights():
    def first_weights(**options):
        model = {"name": "fcf_res", "cnn": "resnet10", "width": 16} | options
        network = job.new_network(tiny_config("unused", model=model))
        return {weight.path: weight.numpy() for weight in network.weights}

    whole, plain = first_weights(), first_weights(fct=False, kl_weight=0)
    assert plain.keys() < whole.keys()
    assert all(np.array_equal(whole[path], weight) for path, weight in plain.items())


def test_seeds_that_disagree_widen_the_interval():
    labels = np.arange(2000) % 2

    def width(*accuracies):
        guesses = [
            np.where(np.arange(2000) < 2000 * each, labels, 1 - labels) for each in accuracies
        ]
        mean = over_seeds([Scored.plain(np.eye(2)[g], labels, np.arange(2000)) for g in guesses])
        found = mean.interval(mean.overall["accuracy"])
        assert found["value"] == pytest.approx(0.8)
        return found["high"] - found["low"]

    assert width(0.8, 0.8, 0.8) == pytest.approx(2 * 1.96 * (0.8 * 0.2 / 2000) ** 0.5, rel=0.1)
    assert width(0.7, 0.8, 0.9) == pytest.approx(2 * 1.96 * 0.1 / 3**0.5, rel=0.1)


@pytest.mark.slow
def test_folds_with_their_own_test_lists_keep_their_patients_apart(tmp_path):
    names = {
        n: f"{'137covid' if n % 2 else 'normal2'}_patient{n}_SR_2_IM00001.tif" for n in range(12)
    }
    for n, name in names.items():
        pixels = volume("covid" if n % 2 else "normal", n, 1)[0]
        Image.fromarray((pixels + 1024).astype("u2")).save(tmp_path / name)
    for fold in (1, 2, 3):
        for split in ("train", "test"):
            own = [n for n in names if (n // 4 + 1 == fold) == (split == "test")]
            rows = [f"{names[n]},{'covid' if n % 2 else 'normal'}" for n in own]
            (tmp_path / f"{split}{fold}.csv").write_text("\n".join(["filename,class", *rows]))
    choices = {"data": {"path": str(tmp_path)}, "model": TINY_MODEL, "training": {"epochs": 1}}
    (row,) = plan_rows(choices, Design(seeds=[0], folds=3, rows={"one": {}}), "here")
    assert len(set(run_row(row, tmp_path / "out").measures.scored.patients)) == 12
