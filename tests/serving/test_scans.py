"""Whole scans over HTTP."""

import json
import os
import shutil
import subprocess
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import nibabel
import numpy as np
import pytest

import keras_covid
from keras_covid.server import uploads
from tests.helpers import PLANTED_NAME, eventually, neck, volume, write_png, write_series
from tests.serving.servers import NAME, running


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def server(small_export, temporary):
    with running("embedded", small_export.parent, os.environ | {"TMPDIR": str(temporary)}) as own:
        yield own


def post(server, body, path="/v1/scans"):
    try:
        reply = urllib.request.urlopen(f"http://127.0.0.1:{server.rest_port}{path}", body)
    except urllib.error.HTTPError as error:
        reply = error
    return reply.status, json.load(reply)


def held_files(server, temporary):
    links = (each.resolve() for each in Path(f"/proc/{server.process.pid}/fd").iterdir())
    return [each for each in (*links, *temporary.glob("*/upload*")) if temporary in each.parents]


def test_it_gives_predicts_records_and_keeps_nothing(
    server, small_export, temporary, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_series(tmp_path / "study" / "chest", volume(slices=6))
    write_series(tmp_path / "study" / "neck", neck(3), SeriesInstanceUID="1.9")
    shutil.make_archive("upload", "zip", "study")
    write_png(tmp_path / "upload", volume()[0])
    nibabel.Nifti1Image((volume() + 1024).T[::-1, ::-1], np.eye(4)).to_filename("upload.nii.gz")
    model = keras_covid.load(small_export)
    for name in ("upload.zip", "upload", "upload.nii.gz"):
        expected = model.predict(name, hu_offset=1024)
        assert "label" in expected[0]
        assert post(server, Path(name).read_bytes(), "/v1/scans?hu_offset=1024") == (200, expected)
    eventually(lambda: not held_files(server, temporary), 5)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_is_a_whole_client(server, tmp_path):
    first, second = (write_png(tmp_path / name, volume()[0]) for name in ("a.png", "b.png"))

    def curl(*options):
        url = f"http://127.0.0.1:{server.rest_port}/v1/scans"
        return json.loads(subprocess.check_output(["curl", "-s", "--noproxy", "*", *options, url]))

    (raw,), (form,) = curl("--data-binary", f"@{first}"), curl("-F", f"file=@{first}")
    assert (form["input"], form["probabilities"]) == ("a.png", raw["probabilities"])
    assert "go into a ZIP" in curl("-F", f"a=@{first}", "-F", f"b=@{second}")["error"]


def test_bad_uploads_get_their_cause(server, temporary):
    assert post(server, b"")[0] == post(server, b"x", "/v1/scans?offset=3")[0] == 400
    status, (record,) = post(server, b"PK" + PLANTED_NAME.encode())
    assert (status, record["status"], record["input"]) == (200, "error", "upload.zip")
    assert str(temporary) not in record["reason"]
    connection = HTTPConnection("127.0.0.1", server.rest_port)
    connection.request("POST", "/v1/scans", headers={"Content-Length": uploads.MAX_BYTES + 1})
    assert connection.getresponse().status == 413


def test_an_open_upload_holds_up_no_slice_request_and_a_dropped_one_leaves_nothing(
    server, temporary
):
    connection = HTTPConnection("127.0.0.1", server.rest_port)
    connection.request("POST", "/v1/scans", b"half", {"Content-Length": 10**9})
    eventually(lambda: held_files(server, temporary))
    body = json.dumps({"instances": np.zeros((1, 32, 32, 1)).tolist()}).encode()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(post, server, body, f"/v1/models/{NAME}:predict").result(20)[0] == 200
    connection.close()
    eventually(lambda: not held_files(server, temporary), 5)
