"""The DICOM node, between a made-up scanner and a made-up PACS."""

import copy
import json
import logging
import shutil
import ssl
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pydicom
import pytest
from pydicom import uid

import keras_covid
from keras_covid.errors import UserError
from keras_covid.pacs import answering, node, receiving
from keras_covid.pacs.config import NodeConfig, Peer
from keras_covid.pacs.simulation import Archive, listening, phantom_series, send
from keras_covid.pacs.spool import Spool
from tests.helpers import PLANTED_NAME, eventually, report_values, save_dicom

QUIET = 0.5


@pytest.fixture(scope="module")
def predictor(small_export):
    return keras_covid.load(small_export)


@pytest.fixture
def archive():
    (own := Archive()).start()
    yield own
    own.stop()


@pytest.fixture
def start(predictor, archive, tmp_path, monkeypatch):
    monkeypatch.setattr(node, "MAX_PAUSE", 0.2)

    @contextmanager
    def started(max_bytes=10**9, late=600, **options):
        peer = Peer.parse(archive.address)
        config = NodeConfig(**{"send_to": peer, "spool": tmp_path / "spool", "port": 0} | options)
        with Spool(config.spool, max_bytes, QUIET, late) as spool:
            own = node.Node(config, spool, predictor)
            with own.running() as own.port:
                yield own

    return started


def series(seed=0, slices=8, **tags):
    instances = phantom_series("covid", seed, slices, 96)
    for each in instances:
        each.update({"PatientName": PLANTED_NAME} | tags)
    return instances


def idle(own):
    eventually(lambda: not own.spool.waiting and not own.spool.results())


def emptied(own):
    eventually(lambda: not own.spool.bytes)
    return b"".join(each.read_bytes() for each in own.spool.root.rglob("*") if each.is_file())


def cited(report):
    (study,) = report.CurrentRequestedProcedureEvidenceSequence
    return {
        e.ReferencedSOPInstanceUID for e in study.ReferencedSeriesSequence[0].ReferencedSOPSequence
    }


def test_a_study_gets_its_results_once_and_nothing_of_it_stays(
    start, archive, predictor, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(logging.getLogger("keras_covid"), "propagate", True)
    caplog.set_level("DEBUG")
    scan, scout = series(SeriesInstanceUID="../../up"), series(1, 3)[:1]
    scout[0].ImageType = ["ORIGINAL", "PRIMARY", "LOCALIZER"]
    with start() as own:
        assert send([*scout, *scan, *scan[:3]], own.port) == [0] * 12
        assert own.spool.root.stat().st_mode & 0o077 == 0
        (report,) = archive.reports(1)
        left = emptied(own)
        results = list(archive.received)
        assert set(send([*results, *scan], own.port)) == {0}  # the PACS forwards the study again
        idle(own)
        emptied(own)
    assert archive.received == results
    assert sorted(each.Modality for each in results) == [*["OT"] * 5, "SEG", "SR"]
    assert {(e.StudyInstanceUID, str(e.PatientName)) for e in results} == {
        (scan[0].StudyInstanceUID, PLANTED_NAME)
    }
    for secret in (PLANTED_NAME, scan[0].PatientID, scan[0].StudyInstanceUID):
        assert secret not in caplog.text
        assert secret.encode() not in left
    assert "delivered" in caplog.text
    assert [each.name for each in tmp_path.iterdir()] == ["spool"]

    for number, each in enumerate(scan):
        save_dicom(each, tmp_path / "local" / str(number))
    (record,), values = predictor.predict(tmp_path / "local"), report_values(report)
    assert values["Probability of covid"] == [pytest.approx(record["probabilities"]["covid"], 1e-4)]
    sides = (record["lungs"], record["lungs"]["right"], record["lungs"]["left"])
    assert values["Volume"] == [each["volume_ml"] for each in sides]
    assert values["Involvement"] == [round(100 * each["involvement"], 2) for each in sides]


def test_late_slices_give_a_result_that_supersedes_the_first(start, archive):
    scan = series()
    with start() as own:
        send(scan[:5], own.port)
        archive.reports(1)
        idle(own)
    with start() as own:
        send(scan[5:], own.port)
        first, second = archive.reports(2)
        emptied(own)
    assert "part of the lungs" in report_values(first)["Reason"][0].replace("most", "part")
    assert cited(second) == {each.SOPInstanceUID for each in scan}
    (earlier,) = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert earlier.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert second.SeriesDescription.endswith(" v2")


def test_slices_that_come_after_the_deletion_ask_for_the_whole_series(start, archive):
    scan = series(slices=15)
    with start() as own:
        send(scan[::2], own.port)
        archive.reports(1)
        emptied(own)
        send(scan[1::2], own.port)
        late = archive.reports(2)[1]
        assert report_values(late)["Reason"] == [answering.CAME_LATE]
        assert "PredecessorDocumentsSequence" not in late
        send(scan, own.port)
        whole = archive.reports(3)[2]
        assert len(cited(whole)) == 15
        assert len(whole.PredecessorDocumentsSequence[0].ReferencedSeriesSequence) == 2
        emptied(own)


def test_an_incomplete_series_is_deleted_in_time_or_when_room_is_needed(start, archive):
    size = 96 * 96 * 2 + 1500
    with start(late=0) as own:
        send(series()[:4], own.port)
        archive.reports(1)
        emptied(own)
    with start(max_bytes=10 * size) as own:
        send(series(1)[:4], own.port)
        archive.reports(2)
        idle(own)
        assert own.spool.bytes
        statuses = send(series(2, 12), own.port)
    assert statuses == [0] * 10 + [receiving.OUT_OF_RESOURCES] * 2


def test_results_wait_for_a_pacs_that_is_down_or_failing(start, archive):
    archive.stop()
    scans = [series(seed) for seed in range(3)]
    with start() as own, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda scan: send(scan, own.port), scans)) == [[0] * 8] * 3
        eventually(lambda: len(own.spool.results()) == 3)
        assert own.health()["delivery_error"] == "it does not answer"
    archive.status = receiving.OUT_OF_RESOURCES
    archive.start()
    with start() as own:
        eventually(lambda: "0xa700" in str(own.health()["delivery_error"]))
        archive.status = 0
        emptied(own)
    assert sorted(map(sorted, map(cited, archive.reports()))) == sorted(
        sorted(each.SOPInstanceUID for each in scan) for scan in scans
    )
    assert len(archive.received) == 21


@pytest.mark.parametrize("step", ["_note", "settle", "discard"])
def test_a_crash_between_two_steps_makes_no_second_result(start, archive, monkeypatch, step):
    crashed = []

    def crash(*_):
        crashed.append(step)
        raise SystemExit

    with monkeypatch.context() as patch, start() as own:
        patch.setattr("threading.excepthook", lambda _: None)
        patch.setattr(Spool, step, crash)
        send(series(), own.port)
        eventually(lambda: crashed)
    with start() as own:
        emptied(own)
    assert len({each.SOPInstanceUID for each in archive.received}) == 7


def test_a_failing_series_holds_up_no_other_and_a_pacs_without_seg_gets_the_rest(
    start, archive, monkeypatch
):
    def fails_for_one(result, *more, real=answering.dicom_results):
        return real(result, *more) if len(result.scan.pixels) == 8 else 1 / 0

    monkeypatch.setattr(answering, "dicom_results", fails_for_one)
    archive.stop()
    archive.entity.remove_supported_context(uid.SegmentationStorage)
    archive.start()
    with start() as own:
        send([*series(0, 6), *series(1)], own.port)
        idle(own)
        assert own.metrics.get_sample_value("keras_covid_series_total", {"outcome": "failed"}) == 1
    assert sorted(each.Modality for each in archive.received) == [*["OT"] * 5, "SR"]


def test_what_cannot_be_answered_is_not_acknowledged(start, monkeypatch):
    nameless, huge = series(StudyInstanceUID="")[:1], series(Rows=60000, Columns=60000)[:1]
    with start() as own:
        assert send(nameless + huge, own.port) == [receiving.CANNOT_UNDERSTAND] * 2
        monkeypatch.setattr(receiving, "MAX_MEMBER_BYTES", 10_000)
        assert send(series()[:1], own.port) == [None]
    with start(allow=("OTHER",)) as own:
        assert send(series()[:1], own.port) == [None]


def test_a_spool_is_nobody_elses_folder(tmp_path):
    with Spool(tmp_path / "own", 1, 1, 1), pytest.raises(UserError, match="another node"):
        Spool(tmp_path / "own", 1, 1, 1)
    with pytest.raises(UserError, match="empty folder for --spool"):
        Spool(tmp_path, 1, 1, 1)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_both_ways(start, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", cert, "-keyout", key], check=True)
    client, stranger = (ssl.create_default_context(cafile=cert) for _ in range(2))
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    for each in (client, server):
        each.load_cert_chain(cert, key)
    (archive := Archive(ssl_context=server)).start()
    tls = {"tls_cert": cert, "tls_key": key, "tls_ca": cert, "send_tls_ca": cert}
    try:
        with start(send_to=Peer.parse(archive.address), **tls) as own:
            for options in ({}, {"tls_args": (stranger, "127.0.0.1")}):
                assert send(series()[:1], own.port, **options) == [None]
            assert set(send(series(), own.port, tls_args=(client, "127.0.0.1"))) == {0}
            assert len(archive.reports(1)) == 1
    finally:
        archive.stop()


@pytest.mark.skipif(not shutil.which("storescu"), reason="needs dcmtk")
def test_dcmtk_in_each_syntax_and_a_kill(small_export, archive, tmp_path):
    syntaxes = {"dcmcjpeg": "-xs", "dcmcjpls": "-xt", "dcmcrle": "-xr", "dcmconv +tb": "-xb"}
    syntaxes |= {"dcmconv +td": "-xd", "dcmconv +ti": "-xi", "gdcmconv --j2k": "-xv"}
    options = ("--send-to", archive.address, "--spool", tmp_path / "spool")
    scan = series(slices=len(syntaxes))
    with listening(small_export, *options, "--quiet-seconds=600") as first:
        address = ("127.0.0.1", str(first.port))
        subprocess.run(["echoscu", *address], check=True)
        for each, (command, proposal) in zip(scan, syntaxes.items(), strict=True):
            plain = save_dicom(copy.deepcopy(each), tmp_path / "plain.dcm")
            subprocess.run([*command.split(), plain, tmp_path / "sent.dcm"], check=True)
            subprocess.run(
                ["storescu", "-R", proposal, *address, tmp_path / "sent.dcm"], check=True
            )
        assert json.load(urllib.request.urlopen(first.health))["series_waiting"] == 1
        metrics = urllib.request.urlopen(first.health.replace("healthz", "metrics")).read()
        assert b'keras_covid_instances_total{outcome="stored"} 7' in metrics
        first.process.kill()
    spooled = map(pydicom.dcmread, tmp_path.glob("spool/series/*/*"))
    assert len({each.file_meta.TransferSyntaxUID for each in spooled}) >= 5
    with listening(small_export, *options, f"--quiet-seconds={QUIET}") as second:
        assert len(cited(archive.reports(1)[0])) == 7
        time.sleep(0.2)
    assert second.process.returncode == 0


def test_a_series_that_could_not_be_read_is_answered_once_it_is_mended(start, archive):
    scan = series()
    cut = copy.deepcopy(scan[3])
    cut.PixelData = cut.PixelData[:100]
    with start() as own:
        send([*scan[:3], cut, *scan[4:]], own.port)
        idle(own)
        assert not archive.received
        send([scan[3]], own.port)
        assert len(cited(archive.reports(1)[0])) == 8


def test_a_refused_object_holds_back_neither_its_report_nor_other_series(
    start, archive, monkeypatch
):
    def choosy(event, real=archive._store):
        if event.dataset.PatientID == "refused":
            return receiving.OUT_OF_RESOURCES
        return 0xA900 if event.dataset.Modality == "SEG" else real(event)

    archive.stop()
    archive._store = choosy
    archive.start()
    monkeypatch.setattr(node, "MAX_PAUSE", 600)
    with start() as own:
        send(series(PatientID="refused"), own.port)
        eventually(lambda: own.health()["delivery_error"])
        send(series(1), own.port)
        archive.reports(1)
        eventually(lambda: len(own.spool.results()) == 1)
