import json
import shutil

import pytest
import tomli_w

from keras_covid.cli import main
from keras_covid.data.config import DataConfig
from keras_covid.errors import RefusedError, UserError
from keras_covid.exporting.versions import roll_back
from keras_covid.runs.folders import export_versions
from keras_covid.stages import build, release
from keras_covid.stages.artifacts import Blessing, Candidate, Export
from keras_covid.stages.config import BlessingThresholds
from keras_covid.stages.workspace import Workspace
from tests.helpers import TINY_MODEL, tiny_config, train_tiny, volume, write_png

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def examples(phantoms):
    return build.ingest(phantoms, DataConfig(path=str(phantoms)))


def candidate(run):
    return Candidate(run=run, digest="")


def test_it_pushes_skips_what_is_unchanged_and_holds_the_bar(
    phantoms, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)

    def pipeline(**plan):
        values = {
            "pipeline": {"stress_slices": 0} | plan,
            "model": TINY_MODEL,
            "training": {"epochs": 1},
        }
        (tmp_path / "tiny.toml").write_text(tomli_w.dumps(values))
        lineage = tmp_path / "runs" / "tiny" / "lineage.jsonl"
        before = len(lineage.read_text().splitlines()) if lineage.exists() else 0
        status = main(["pipeline", "tiny.toml", "--data", str(phantoms)])
        entries = map(json.loads, lineage.read_text().splitlines()[before:])
        return status, [entry["stage"] for entry in entries if not entry["skipped"]]

    every = ["ingest", "audit", "train", "evaluate", "bless", "validate", "push"]
    assert pipeline() == (0, every)
    assert capsys.readouterr().out.endswith(f"Serving: {tmp_path}/exports/tiny/1\n")
    assert pipeline() == (0, [])
    assert pipeline(min_balanced_accuracy=0.99, min_stressed_accuracy=0.98) == (1, ["bless"])
    message = capsys.readouterr().err.splitlines()[-1]
    assert "under 99.0%" in message
    assert "under 98.0%" in message
    assert list(export_versions(tmp_path / "exports" / "tiny")) == [1]
    assert main(["pipeline", "tiny.toml", "--rollback"]) == 2


def test_a_changed_file_or_a_lost_result_runs_a_stage_again(phantoms, tmp_path):
    data = DataConfig(path=str(shutil.copytree(phantoms, tmp_path / "data")))
    workspace = Workspace(tmp_path / "workspace")

    def audited():
        examples = workspace.run(build.ingest, data=data, files=build.listing(data))
        return workspace.run(build.audit, examples=examples).audit

    first, file = audited(), next((tmp_path / "data").rglob("*.png"))
    first.unlink()
    file.touch()
    assert audited() == first
    assert first.exists()
    write_png(file, volume(seed=99)[0])
    assert audited() != first


def test_a_worse_candidate_is_refused_and_a_better_one_blessed(run, small_run, examples, tmp_path):
    def judged(new, old):
        served = release.Served(version=4, run=old)
        return release.bless(tmp_path, examples, candidate(new), served, BlessingThresholds(), 0)

    assert judged(run, small_run).objections == ()
    with pytest.raises(RefusedError, match=r"on 3 validation patients, .* worse than .* version 4"):
        release.require_blessed(judged(small_run, run))


def test_patients_that_the_served_model_trained_on_judge_nothing(
    small_run, phantoms, examples, tmp_path
):
    config = tiny_config(
        phantoms, data={"split_seed": 1, "val_fraction": 0.3}, training={"epochs": 1}
    )
    train_tiny(config, tmp_path)

    def people(run, split):
        lines = (run / "split.csv").read_text().splitlines()
        return {line.split(",")[1] for line in lines if line.endswith(split)}

    fair = people(tmp_path, "val") - people(small_run, "train")
    served = release.Served(version=1, run=small_run)
    assert 0 < len(fair) < 9
    assert release.bless(
        tmp_path, examples, candidate(tmp_path), served, BlessingThresholds(), 0
    ).people == len(fair)


def test_pushing_and_rolling_back(run, exported, small_run, small_export, tmp_path):
    def push(run, folder):
        blessing = Blessing(
            candidate=candidate(run), rival=None, people=1, scores={}, objections=()
        )
        return release.push(
            tmp_path, Export(folder=folder, difference=0), blessing, tmp_path
        ).version

    assert [push(small_run, small_export).name, push(run, exported).name] == ["1", "2"]
    assert release.served_rival(tmp_path, candidate(small_run), [small_run, run]).version == 2
    with pytest.raises(RefusedError, match="served_run"):
        release.served_rival(tmp_path, candidate(small_run), [small_run])
    assert roll_back(tmp_path) == tmp_path / "1" == push(small_run, small_export)
    with pytest.raises(RefusedError, match="was rolled back"):
        push(run, exported)
    shutil.rmtree(tmp_path / "1")
    assert push(small_run, small_export).name == "3"


def test_the_tolerance_lets_a_slightly_worse_candidate_pass(
    small_run, examples, tmp_path, monkeypatch
):
    def objections(tolerance):
        scores = iter([{"balanced_accuracy": 0.8}, {"balanced_accuracy": 0.85}])
        monkeypatch.setattr(release, "_scores", lambda *_: next(scores))
        served, limits = (
            release.Served(version=1, run=small_run),
            BlessingThresholds(tolerance=tolerance),
        )
        return release.bless(tmp_path, examples, candidate(small_run), served, limits, 0).objections

    assert (len(objections(0.04)), len(objections(0.05))) == (1, 0)


def test_a_rollback_retires_what_is_served_and_ends_on_a_version_that_loads(
    small_run, small_export, tmp_path
):
    for version in range(1, 5):
        copy = shutil.copytree(small_export, tmp_path / str(version))
        if version in (2, 4):
            next(copy.glob("variables/*.data-*")).write_bytes(b"half")
    (tmp_path / "5").mkdir()
    assert roll_back(tmp_path) == tmp_path / "1"
    assert [path.name for path in tmp_path.glob("[0-9]")] == ["1"]
    (tmp_path / "6").mkdir()
    with pytest.raises(UserError, match="no earlier version"):
        roll_back(tmp_path)
    assert release.served_rival(tmp_path, candidate(small_run), [small_run]) is None
