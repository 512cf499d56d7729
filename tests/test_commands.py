from pathlib import Path

import pytest

import keras_covid
from keras_covid.cli import COMMANDS, main
from tests.helpers import python, volume, write_png


@pytest.mark.parametrize("name", COMMANDS)
def test_help_loads_no_library(name):
    result = python("-X", "importtime", "-m", f"keras_covid.{name.replace('-', '_')}", "--help")
    assert result.stdout.startswith(f"usage: keras-covid {name}")
    assert "numpy" not in result.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --out run", "no data given"),
        ("train --data absent --out run", "absent: no such file or folder"),
        ("train --data . --out run", "no data set recognised"),
        ("train --data phantom --model fcf --out run", "unknown model 'fcf'"),
        ("train --data phantom --epochs 0 --out run", "epochs = 0"),
        ("train --data phantom --weights absent --out run", "absent: no such file"),
        ("train --config absent.toml --out run", "absent.toml: No such file"),
        ("export absent --out base", "absent: no such folder"),
        ("predict . scan.dcm", "not a finished run"),
        ("predict grpc://localhost scan.dcm", "write grpc://HOST:PORT/NAME"),
        ("evaluate . --out out", "not a finished run"),
        ("explain . scan.dcm --out out", "not a finished run"),
        ("segment scan.dcm --out out --finder .", "holds no lung finder"),
        ("train-finder --masks . --out out", "images: no such file"),
        ("serve .", "holds no numbered version"),
        ("pipeline absent.toml", "absent.toml: No such file"),
        ("audit --data absent", "absent: no such file or folder"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    output = capsys.readouterr()
    assert (output.out, len(output.err.splitlines())) == ("", 1)
    assert message in output.err


def test_the_serving_example_needs_only_tensorflow(exported, tmp_path):
    example = Path(__file__).parents[1] / "serving" / "call_saved_model.py"
    assert "keras_covid" not in example.read_text()
    picture = write_png(tmp_path / "slice.png", volume()[1])
    result = python(example, exported, picture)
    printed = {name: float(value) for name, value in map(str.split, result.stdout.splitlines())}
    expected = keras_covid.load(exported).predict(picture)[0]["probabilities"]
    assert printed == pytest.approx(expected, abs=1e-3), result.stderr


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("train --data DATA --weights none", "run.json"),
        ("tune --data DATA --weights none", "search.json"),
        ("experiment rows.toml --data DATA", "table.md"),
        ("evaluate RUN", "metrics.json"),
        ("evaluate RUN", "predictions-run2.csv"),
        ("segment DATA", "volumes.csv"),
        ("train-finder --masks DATA", "finder.xml"),
        ("pipeline rows.toml --data DATA", "lineage.jsonl"),
    ],
)
def test_another_tools_folder_is_not_taken_for_ours(
    command, own, phantoms, small_run, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("rows.toml").write_text("[experiment.rows.one]\nepochs = 1")
    Path("out/checkpoints").mkdir(parents=True)
    theirs = {Path("out", name): '{"caveats": []}' for name in (own, "checkpoints/last.npz")}
    for path, text in theirs.items():
        path.write_text(text)
    command = command.replace("DATA", str(phantoms)).replace("RUN", str(small_run))
    assert main([*command.split(), "--workspace" if "pipeline" in command else "--out", "out"]) == 2
    assert "--out" in capsys.readouterr().err
    assert {path: path.read_text() for path in Path("out").rglob("*.*")} == theirs
