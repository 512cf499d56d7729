import json
import shutil
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

from keras_covid.cli import main
from keras_covid.data import fingerprints
from keras_covid.data.audit import audit
from keras_covid.data.config import DataConfig
from keras_covid.data.path_ids import patient_in_name
from tests.helpers import python, volume, write_png, write_series


def flagged(found):
    return {each["cue"] for each in found["shortcuts"] if each["flagged"]}


def test_it_finds_the_known_flaws_of_real_data(real_data):
    found = audit(DataConfig(path=str(real_data / "covidx_ct_128")))
    assert found["same_person"] == [
        ("CP_11", "CP_1788"),
        ("CP_1775", "CP_3636"),
        ("CP_2454", "CP_638"),
    ]
    assert flagged(found) == {"intensity statistics"}
    assert found["counts"]["test"]["covid"] == {"slices": 170, "patients": 13}


def test_it_names_a_person_across_splits_despite_another_size_window_and_format(
    phantoms, tmp_path, capsys
):
    shutil.copytree(phantoms, tmp_path / "train")
    (tmp_path / "test" / "covid").mkdir(parents=True)
    original = Image.open(phantoms / "covid" / "synthetic-covid-3" / "1.png")
    original.point(lambda grey: 20 + 0.8 * grey).resize((200, 200)).save(
        tmp_path / "test" / "covid" / "patient900.jpg"
    )
    assert main(["audit", "--data", str(tmp_path), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["same_person"] == [["patient900", "synthetic-covid-3"]]
    assert found["across_splits"] == [
        {"patients": ["patient900", "synthetic-covid-3"], "splits": ["train", "test"]}
    ]
    main(["audit", "--data", str(tmp_path)])
    assert "patient900, synthetic-covid-3: train and test" in capsys.readouterr().out


def test_it_flags_planted_shortcuts_and_no_others(tmp_path):
    for seed in range(100):
        label = "ab"[seed % 2]
        write_png(tmp_path / "fair" / label / f"p{seed}.png", volume("normal", seed, 1)[0])
        write_png(
            tmp_path / "files" / label / f"p{seed}.{'png' if seed % 2 else 'jpg'}",
            volume("normal", seed, 1)[0, seed % 2 :],
        )
        write_series(
            tmp_path / "tags" / label / f"p{seed}",
            volume("normal", seed, 1),
            PatientID=str(seed),
            SliceThickness=1 + seed % 2,
        )
    results = {
        name: flagged(audit(DataConfig(path=str(tmp_path / name))))
        for name in ("fair", "files", "tags")
    }
    assert results == {
        "fair": set(),
        "files": {"image size", "file type"},
        "tags": {"acquisition tags"},
    }


def test_the_forest_finds_copies_in_a_large_set(monkeypatch):
    monkeypatch.setattr(fingerprints, "LEAF", 64)
    rng = np.random.default_rng(0)
    prints = rng.normal(0, 30, (4000, fingerprints.LENGTH))
    prints[-50:] = prints[:50] + rng.normal(0, 5, (50, fingerprints.LENGTH))
    pairs = fingerprints.similar_pairs(prints.clip(-127, 127).astype("i1"), np.arange(4000), 0.94)
    assert pairs.tolist() == [[n, 3950 + n] for n in range(50)]


def test_it_loads_no_back_end(phantoms):
    script = """
import sys
from keras_covid.cli import main
main(sys.argv[1:])
print("keras" in sys.modules or "tensorflow" in sys.modules)
"""
    assert python("-c", script, "audit", "--data", phantoms).stdout.split()[-1] == "False"


@pytest.mark.parametrize("white", [0.6, 0.7])
def test_it_finds_real_scans_exported_again_with_white_tissue(real_data, tmp_path, white):
    slices = defaultdict(list)
    for file in sorted((real_data / "covidx_ct_128").rglob("CP_*.png")):
        slices[patient_in_name(file.name)].append(file)
    for number, files in enumerate(list(slices.values())[20:30]):
        for name in ("a", "b"):
            (tmp_path / name / f"{name}{number}").mkdir(parents=True)
        for index, file in enumerate(files[:6]):
            shutil.copy(file, tmp_path / f"a/a{number}/{index}.png")
            again = Image.open(file).convert("L").point(lambda grey: (grey - 13) / (white - 0.05))
            again.save(tmp_path / f"b/b{number}/{index}.png")
    found = audit(DataConfig(path=str(tmp_path)))["same_person"]
    assert found == [(f"a{number}", f"b{number}") for number in range(10)]
