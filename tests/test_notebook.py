from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient


@pytest.mark.slow
def test_the_example_does_the_whole_study(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "examples" / "study.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", ())]
    assert sum("text/html" in each for each in shown) >= 4
    assert (tmp_path / "study" / "cv" / "tables" / "summary.tex").is_file()
    assert (tmp_path / "study" / "served" / "1" / "saved_model.pb").is_file()
