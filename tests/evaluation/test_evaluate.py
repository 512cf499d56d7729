import csv
import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import balanced_accuracy_score

import keras_covid
from keras_covid.cli import main
from keras_covid.data.config import DataConfig
from keras_covid.data.phantom import phantom_scan
from keras_covid.errors import UserError
from keras_covid.evaluation import cost, job, mistakes
from keras_covid.evaluation.held_out import hold_out
from keras_covid.lungs.finder import open_finder
from keras_covid.runs.folders import trained_on
from keras_covid.runtimes.classifier import Slice
from tests.helpers import (
    PLANTED_NAME,
    neck,
    tiny_config,
    train_tiny,
    volume,
    write_png,
    write_series,
)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def evaluate(out, *arguments):
    assert main(["evaluate", *map(str, arguments), "--out", str(out)]) == 0
    return json.loads((out / "metrics.json").read_text()), table(out / "predictions.csv")


def in_split(run, split):
    return [row["input"] for row in table(run / "split.csv") if row["split"] == split]


def newcomers(folder, labels=("normal", "covid")):
    for label in labels:
        for seed in (100, 101):
            for index, image in enumerate(volume(label, seed, 2)):
                write_png(folder / label / f"new-{label}-{seed}" / f"{index}.png", image)
    return folder


def test_it_scores_the_test_patients_as_predict_does_and_compares_runs(
    run, small_run, model, tmp_path, monkeypatch
):
    monkeypatch.setitem(job.CHANGES, "blank", lambda image: 0 * image)
    metrics, rows = evaluate(tmp_path, run, small_run)
    assert [row["input"] for row in rows] == in_split(run, "test")
    for row, record in zip(rows, model.predict(row["input"] for row in rows), strict=True):
        assert float(row["p_covid"]) == pytest.approx(record["probabilities"]["covid"], abs=1e-5)
        assert (row["predicted"], row["status"]) == (record["label"], record["status"])

    def score(rows):
        return balanced_accuracy_score(
            *zip(*((r["label"], r["predicted"]) for r in rows), strict=True)
        )

    assert metrics["slice"]["balanced_accuracy"]["value"] == pytest.approx(score(rows))
    assert (metrics["slice"]["count"], metrics["patient"]["count"]) == (9, 3)
    gap = metrics["comparison"][0]["minus_first"]["slice"]["balanced_accuracy"]["value"]
    assert gap == pytest.approx(score(table(tmp_path / "predictions-run2.csv")) - score(rows))
    assert "blank" in metrics["fragile"]
    page = (tmp_path / "report.html").read_text()
    assert page.index("falls apart") < page.index("<h2>")
    for secret in (PLANTED_NAME, "synthetic-covid", str(run.parent)):
        assert secret not in page + json.dumps(metrics)


def test_scans_are_pooled_as_predict_pools_them(run, model, tmp_path):
    for seed, label in enumerate(("covid", "normal")):
        pixels = volume(label, 200 + seed, 6)
        pixels[:1] = neck()
        name = ("covid", "non-COVID")[seed]
        write_series(tmp_path / "data" / name / f"x{seed}", pixels, StudyInstanceUID=f"1.{seed}")
    metrics, rows = evaluate(
        tmp_path / "out", run, "--data", tmp_path / "data", "--stress-slices", 0
    )
    assert (len(rows), metrics["slice"]["count"], metrics["patient"]["count"]) == (12, 10, 2)
    assert metrics["classes"] == ["normal+pneumonia", "covid"]
    ill, well = (each["probabilities"]["covid"] for each in model.predict(tmp_path / "data"))
    brier = ((1 - ill) ** 2 + well**2) / 2
    assert metrics["patient"]["brier"]["value"] == pytest.approx(brier, abs=1e-5)


def test_markup_and_formulas_stay_text(phantoms, tmp_path):
    hostile = "=1<script>&$x^$"
    shutil.copytree(phantoms / "normal", tmp_path / "data" / "normal")
    shutil.copytree(phantoms / "covid", tmp_path / "data" / hostile)
    train_tiny(tiny_config(tmp_path / "data", training={"epochs": 1}), tmp_path / "run")
    other = tmp_path / "other"
    write_png(other / hostile / "@<img src=x>.png", volume("covid", 300)[1])
    write_png(other / "normal" / "a.png", volume("normal", 301)[1])
    metrics, rows = evaluate(tmp_path / "out", tmp_path / "run", "--data", other)
    assert rows[0]["label"] == f"'{hostile}"
    assert metrics["patient"]["accuracy"]["value"] is None  # there are no IDs

    tags, texts = [], []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            assert dict(attributes).get("src", "data:").startswith("data:")

        def handle_data(self, text):
            texts.append(text)

    Page().feed((tmp_path / "out" / "report.html").read_text())
    assert hostile in texts
    assert {"script", "link", "a"}.isdisjoint(tags)


@pytest.mark.parametrize("split", ["train", "val"])
def test_a_renamed_and_resaved_copy_rules_out_its_patient(run, tmp_path, split):
    folder = newcomers(tmp_path)
    copy = (
        Image.open(in_split(run, split)[0]).resize((150, 150)).point(lambda grey: 20 + 0.8 * grey)
    )
    copy.save(folder / "covid" / "new-covid-100" / "renamed.jpg", quality=90)
    with pytest.raises(UserError, match=r"near-identical slices\); 3 of 9"):
        hold_out(DataConfig(path=str(folder)), [run])
    held = hold_out(DataConfig(path=str(folder)), [run], skip_seen=True)
    assert (len(held.items), held.skipped, held.own) == (6, 3, False)


def test_a_whole_copy_of_a_slice_that_training_cropped_is_recognised(tmp_path):
    lines = []
    for seed in range(6):
        name = f"{('Normal', 'NCP')[seed % 2]}_{seed}_1_0001.png"
        write_png(
            tmp_path / "covidx" / "2A_images" / name, volume(("normal", "covid")[seed % 2], seed)[1]
        )
        lines.append(f"{name} {2 * (seed % 2)} 8 14 90 76")
    (tmp_path / "covidx" / "train_COVIDx_CT-2A.txt").write_text("\n".join(lines))
    train_tiny(tiny_config(tmp_path / "covidx", training={"epochs": 1}), tmp_path / "run")
    folder = newcomers(tmp_path / "other")
    shutil.copy(
        in_split(tmp_path / "run", "train")[0], folder / "covid" / "new-covid-100" / "9.png"
    )
    with pytest.raises(UserError, match="near-identical"):
        hold_out(DataConfig(path=str(folder)), [tmp_path / "run"])


def test_a_training_patients_id_is_refused_unless_it_is_someone_elses(run, tmp_path):
    folder = newcomers(tmp_path)
    (folder / "covid" / "new-covid-100").rename(
        folder / "covid" / in_split(run, "train")[0].split("/")[-2].upper()
    )
    with pytest.raises(UserError, match="the same ID"):
        hold_out(DataConfig(path=str(folder)), [run])
    assert len(hold_out(DataConfig(path=str(folder)), [run], unrelated_ids=True).items) == 8


def test_moved_data_keeps_its_split_and_another_split_is_refused(run, phantoms, tmp_path):
    moved = shutil.copytree(phantoms, tmp_path / "moved")
    for split in ("test", "val"):
        held = hold_out(DataConfig(path=str(moved)), [run], split)
        names = [held.corpus.store.items[item].source.name for item in held.items]
        assert names == [name.replace(str(phantoms), str(moved)) for name in in_split(run, split)]
    train_tiny(
        tiny_config(phantoms, data={"split_seed": 1}, training={"epochs": 1}), tmp_path / "b"
    )
    with pytest.raises(UserError, match="b has seen this patient"):
        hold_out(trained_on(run), [run, tmp_path / "b"])


def test_an_export_without_its_run_is_never_scored_on_its_own_patients_unawares(
    small_run, small_export, phantoms, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("KERAS_COVID_CACHE", str(tmp_path / "another machine"))
    for data in ([], ["--data", str(phantoms)]):
        assert main(["evaluate", str(small_export), *data, "--out", str(tmp_path / "out")]) == 2
        assert "--run" in capsys.readouterr().err
    quick = ("--stress-slices", 0)
    metrics, rows = evaluate(
        tmp_path / "out", small_export, "--data", newcomers(tmp_path / "new"), *quick
    )
    assert (len(rows), metrics["caveats"][0]["kind"]) == (8, "patients not checked")
    assert metrics["thresholds"]["by_class"].keys() == {"pneumonia", "covid"}
    metrics, rows = evaluate(tmp_path / "out", small_export, "--run", small_run, *quick)
    assert [row["input"] for row in rows] == in_split(small_run, "test")
    assert "patients not checked" not in str(metrics["caveats"])


def test_what_predict_would_refuse_is_left_out_and_listed(small_run, tmp_path):
    folder = newcomers(tmp_path / "data")
    write_png(folder / "covid" / "new-covid-100" / "neck.png", neck()[0])
    write_png(folder / "covid" / "new-covid-100" / "inverted.png", -1200 - volume()[0])
    _, rows = evaluate(tmp_path / "out", small_run, "--data", folder, "--stress-slices", 0)
    assert (len(rows), sum("neck" in row["input"] for row in rows)) == (9, 1)
    assert [row["input"][-12:] for row in table(tmp_path / "out" / "left_out.csv")] == [
        "inverted.png"
    ]


def test_cost_is_counted_as_in_fcfs_table():
    parameters, flops = cost.count(keras_covid.build_model("resnet18", None))
    assert parameters == 11_171_266
    assert flops / 1e9 == pytest.approx(4.53, abs=0.01)


def test_the_report_shows_the_lungs_and_nothing_that_is_burnt_in_around_them(
    small_run, tmp_path, monkeypatch
):
    def marked(pixels):
        pixels[..., 30:34, 58:70] = 3000  # on the breastbone, and so inside the body's crop
        return pixels

    pixels, _, lung = phantom_scan("normal", 0, 3, 128)
    shown = mistakes.shown(Slice(marked(pixels[1]), True), open_finder())
    assert not shown[30:34, 58:70].any()
    assert shown[lung[1]].all()

    monkeypatch.setattr(mistakes, "shown", lambda one, _: np.zeros(one.pixels.shape))
    real, found = job.worst_mistakes, []
    monkeypatch.setattr(job, "worst_mistakes", lambda *a: found.extend(real(*a)) or found)
    evaluate(tmp_path, small_run, "--stress-slices=0")
    assert found
    assert not any(np.asarray(each.plain).any() for each in found)
