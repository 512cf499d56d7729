"""The round trip through a real PACS."""

import io
import json
import shutil
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import pytest

from keras_covid.pacs.simulation import listening, phantom_series
from tests.helpers import eventually
from tests.serving.servers import free_port

ORTHANC = shutil.which("Orthanc") or shutil.which("/usr/sbin/Orthanc")
pytestmark = pytest.mark.skipif(not ORTHANC, reason="needs Orthanc")


@contextmanager
def orthanc(folder, dicom_port, node_port):
    port = free_port()
    config = {
        "StorageDirectory": str(folder / "storage"),
        "IndexDirectory": str(folder / "storage"),
        "HttpPort": port,
        "DicomPort": dicom_port,
        "DicomAet": "ORTHANC",
        "DicomCheckModalityHost": True,
        "DicomAlwaysAllowStore": False,
        "DicomModalities": {"node": ["KERAS_COVID", "127.0.0.1", node_port]},
    }
    (folder / "orthanc.json").write_text(json.dumps(config))

    def call(path, body=None):
        return urllib.request.urlopen(f"http://127.0.0.1:{port}/{path}", body).read()

    def answers():
        with suppress(OSError):
            return call("system")

    with subprocess.Popen([ORTHANC, folder / "orthanc.json"], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(answers)
            yield call
        finally:
            process.kill()


def test_a_study_from_orthanc_gets_valid_results_in_that_study(small_export, tmp_path):
    dicom_port = free_port()
    options = (f"--send-to=ORTHANC@127.0.0.1:{dicom_port}", f"--spool={tmp_path}/spool")
    with (
        listening(small_export, *options, "--quiet-seconds=1", "--allow=ORTHANC") as node,
        orthanc(tmp_path, dicom_port, node.port) as call,
    ):
        for each in phantom_series("covid", 0):
            each.save_as(stream := io.BytesIO(), enforce_file_format=True)
            study = json.loads(call("instances", stream.getvalue()))["ParentStudy"]

        def instances():
            return json.loads(call(f"studies/{study}/instances"))

        def health():
            return json.load(urllib.request.urlopen(node.health))

        originals = {each["ID"] for each in instances()}
        call("modalities/node/echo", b"{}")
        for _ in range(2):  # the second time with our results in it
            call("modalities/node/store", study.encode())
            eventually(lambda: not health()["spool_bytes"])
            assert len(instances()) == 16 + 7
        assert json.loads(call("studies")) == [study]
        results = {each["ID"] for each in instances()} - originals
        files = [call(f"instances/{each}/file") for each in results]
    if not shutil.which("dciodvfy"):
        pytest.skip("needs dicom3tools")
    for content in files:
        (tmp_path / "result.dcm").write_bytes(content)
        checked = subprocess.run(
            ["dciodvfy", tmp_path / "result.dcm"], capture_output=True, text=True
        )
        assert [line for line in checked.stderr.splitlines() if "Error" in line] == []
