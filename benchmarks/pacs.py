"""`listen` under load and faults, and its time to a result. It needs Linux.

    python -m benchmarks.pacs MODEL [--series DICOM_FOLDER]

Four scanners send 20 phantom studies, each instance until it is acknowledged. On the way the PACS
is down for a while, and the node is killed. The status is 1 unless each result comes once.
"""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import pydicom

from keras_covid.backend import start_tensorflow
from keras_covid.data.dataset import COVIDX_CLASSES
from keras_covid.pacs.simulation import Archive, Listening, listening, phantom_series, send

STUDIES, SENDERS, QUIET, ROUNDS = 20, 4, 3, 3


def scanner(number: int, port: int) -> None:
    for study in range(number, STUDIES, SENDERS):
        left = phantom_series(COVIDX_CLASSES[study % 3], study, 40, 512)
        while left := [e for e, status in zip(left, send(left, port), strict=True) if status != 0]:
            time.sleep(0.5)
        time.sleep(10)


def resident_mib(node: Listening) -> int:
    status = Path(f"/proc/{node.process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) >> 10


def under_faults(model: str, archive: Archive, spool: str) -> bool:
    options = ("--send-to", archive.address, "--spool", spool, f"--quiet-seconds={QUIET}")
    with ThreadPoolExecutor(SENDERS) as pool:
        with listening(model, *options) as node:
            work = [pool.submit(scanner, number, node.port) for number in range(SENDERS)]
            archive.reports(2)
            archive.stop()
            time.sleep(8)
            node.process.kill()
        with listening(model, *options, f"--port={node.port}") as node:
            time.sleep(5)
            archive.start()
            memory = []
            for count in range(6, STUDIES + 1, 2):
                archive.reports(count, 600)
                memory.append(resident_mib(node))
            [each.result() for each in work]
            time.sleep(3 * QUIET)
    reports = Counter(each.StudyInstanceUID for each in archive.reports())
    objects = Counter(each.SOPInstanceUID for each in archive.received)
    later = sum("PredecessorDocumentsSequence" in each for each in archive.reports())
    left = sum(each.stat().st_size for each in Path(spool).rglob("*") if each.is_file())
    print(f"{len(reports)} studies got {reports.total()} reports; {later} supersede another")
    print(f"{len(objects)} objects came {objects.total()} times; {left:,} bytes are left")
    print(f"the node's MiB after every second report from the sixth: {memory}")
    return len(reports) == reports.total() - later == STUDIES and len(objects) == objects.total()


def beside_predict(model: str, archive: Archive, spool: str, folder: Path) -> None:
    start_tensorflow()
    import keras_covid
    from keras_covid.pacs.results import write_dicom

    predictor, series = keras_covid.load(model), [*map(pydicom.dcmread, folder.iterdir())]
    times: dict[str, list[float]] = {"predict --dicom-out": [], "listen": []}
    options = ("--send-to", archive.address, "--spool", spool, f"--quiet-seconds={QUIET}")
    with listening(model, *options) as node, tempfile.TemporaryDirectory() as out:
        for _ in range(ROUNDS + 1):
            started = time.monotonic()
            for result in predictor.results([folder], None, False, slices=False):
                write_dicom(result, Path(out))
            times["predict --dicom-out"].append(time.monotonic() - started)
            own, count = pydicom.uid.generate_uid(), len(archive.reports())
            for each in series:
                each.SeriesInstanceUID, each.SOPInstanceUID = own, pydicom.uid.generate_uid()
            send(series, node.port)
            quiet = time.monotonic() + QUIET
            archive.reports(count + 1)
            times["listen"].append(time.monotonic() - quiet)
    ratios = [ours / local for local, ours in zip(*times.values(), strict=True)][1:]
    print({name: round(median(each[1:]), 2) for name, each in times.items()}, "seconds, warm")
    print(f"ratio {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--series", type=Path, help="only time this scan")
    options, archive = parser.parse_args(), Archive()
    archive.start()
    try:
        with tempfile.TemporaryDirectory() as spool:
            if not options.series:
                return int(not under_faults(options.model, archive, spool))
            beside_predict(options.model, archive, spool, options.series)
            return 0
    finally:
        archive.stop()


if __name__ == "__main__":
    sys.exit(main())
