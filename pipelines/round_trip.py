"""What `make demo-pacs` runs: a phantom goes from a scanner, through `listen`, to a PACS."""

import sys
import tempfile
from pathlib import Path

import highdicom as hd

from keras_covid.pacs.simulation import Archive, listening, phantom_series, send

model, out = sys.argv[1], Path(sys.argv[2])
archive = Archive()
archive.start()
try:
    with (
        tempfile.TemporaryDirectory() as spool,
        listening(
            model, "--send-to", archive.address, "--spool", spool, "--quiet-seconds=1"
        ) as node,
    ):
        statuses = send(phantom_series("covid", seed=100), node.port)
        print(f"The scanner sent {statuses.count(0)} slices to port {node.port}.", flush=True)
        (report,) = archive.reports(1)
finally:
    archive.stop()

out.mkdir(parents=True, exist_ok=True)
print("The PACS received:")
for number, each in enumerate(archive.received, start=1):
    each.save_as(path := out / f"{number}-{each.Modality}.dcm", enforce_file_format=True)
    print(f"  {path}  {each.SeriesDescription}")
print("Its report says:")
for item in hd.sr.utils.find_content_items(report, recursive=True):
    name = item.ConceptNameCodeSequence[0].CodeMeaning
    if item.ValueType == "NUM":
        value = item.MeasuredValueSequence[0]
        unit = value.MeasurementUnitsCodeSequence[0].CodeValue.strip("1")
        print(f"    {name}: {value.NumericValue} {unit}")
    elif name == "Tracking Identifier":
        print(f"  {item.TextValue}")
    elif name in ("Predicted class", "Status"):
        print(f"    {name}: {item.ConceptCodeSequence[0].CodeMeaning}")
