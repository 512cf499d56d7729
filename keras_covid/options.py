"""The options that several commands share."""

import argparse
from pathlib import Path
from typing import Any

MODEL_HELP = "a run, an export, or grpc://HOST:PORT/NAME"
LOOPBACK = ("127.0.0.1", "::1", "localhost")
READING = ("hu_offset", "stack", "finder")
COLUMNS = ("path", "label", "patient", "site", "split")
LABELLING = (*(f"{name}_column" for name in COLUMNS), "patient_from", "labels")
DATA = ("path", "skip_unreadable", "keep_refused", "map", *READING, *LABELLING)
MERGE_HELP = "rename or merge classes, as in CT-1=covid CT-2=covid"


def add_reading_options(parser: argparse.ArgumentParser, pictures: bool = True) -> None:
    parser.add_argument(
        "--hu-offset",
        type=float,
        metavar="N",
        help="for 16-bit files that do not state their units: HU = value - N",
    )
    if pictures:
        parser.add_argument(
            "--stack",
            action="store_true",
            default=None,
            help="read the numbered pictures in each folder as one scan",
        )
    parser.add_argument("--finder", metavar="DIR", help="a lung finder from train-finder")


def add_labelling_options(parser: argparse.ArgumentParser, map_help: str = MERGE_HELP) -> None:
    add = parser.add_argument_group("where labels, patients and splits come from").add_argument
    add("--labels", metavar="TABLE", help="a spreadsheet with a row for each patient, joined on ID")
    for name in COLUMNS:
        off = "" if name in ("path", "label") else ", or none"
        add(f"--{name}-column", metavar="HEADING", help=f"a table's column of {name}s{off}")
    add(
        "--patient-from",
        choices=("folder", "name", "dicom"),
        help="without such a column: the folder, the file's name, or DICOM's Patient ID",
    )
    add("--map", nargs="+", action="extend", metavar="DATA=MODEL", help=map_help)


def add_data_options(parser: argparse.ArgumentParser, map_help: str = MERGE_HELP) -> None:
    add_labelling_options(parser, map_help)
    switch: Any = {"action": "store_true", "default": None}
    parser.add_argument("--skip-unreadable", **switch, help="go on without such files")
    parser.add_argument("--keep-refused", **switch, help="use files that predict would refuse")
    add_reading_options(parser)


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--by", metavar="COLUMN,COLUMN", help="give subgroups by these columns or DICOM tags")
    add(
        "--stress-slices",
        type=int,
        metavar="N",
        help="for the stress checks; default 300, 0 is off",
    )


def add_server_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for a server (grpcs:// is TLS)").add_argument
    add("--timeout", type=float, metavar="SECONDS", help="for each call; default: 120")
    add("--ca-cert", type=Path, metavar="PEM", help="who signed the server's certificate")
    add("--client-cert", type=Path, metavar="PEM")
    add("--client-key", type=Path, metavar="PEM")


def connection(options: argparse.Namespace) -> dict[str, Any]:
    return given(options, "timeout", "ca_cert", "client_cert", "client_key")


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def add_training_options(
    parser: argparse.ArgumentParser, out: str, config: str = "--config"
) -> None:
    add = parser.add_argument
    add("--data", dest="path", metavar="PATH", help="a data set's folder or manifest, or 'phantom'")
    add("--out", required=True, type=Path, metavar=out, help="the folder for the results")
    add(
        "--model",
        dest="name",
        help="fcf_res (default), fcf_dense, trans_cnn, or a baseline such as resnet50",
    )
    add("--recipe", choices=("default", "paper"), help="ours (default), or the network's paper's")
    add(config, type=Path, metavar="F.toml", help="a config file; the command line's options win")
    add("--weights", metavar="imagenet|none|PATH", help="the CNN's first weights")
    add("--teacher", metavar="RUN", help="distil this run into a small, fast network, on its data")
    add("--from", dest="parent", metavar="MODEL", help="fine-tune this finished run")
    add(
        "--unrelated-ids",
        action="store_true",
        default=None,
        help="IDs shared with that run's patients are other people's",
    )
    add("--cnn", help="another CNN branch, such as resnet18, or for FCF-Net any Keras backbone")
    add("--transformer", choices=("dinov2",), help="a pretrained Transformer branch")
    add("--image-size", type=int, metavar="N", help="default: the paper's")
    add("--epochs", type=int, metavar="N", help="default: by the recipe and the amount of data")
    add("--batch-size", type=int, metavar="N", help="slices in an update, over all devices")
    add("--accumulate", type=int, metavar="N", help="cut each batch into N passes to save memory")
    add("--learning-rate", type=float, metavar="X")
    add("--precision", choices=("auto", "float32", "mixed_bfloat16", "mixed_float16"))
    add("--sensitivity", type=float, metavar="X", help="of the operating points; default: 0.95")
    add("--seed", type=int, metavar="N", help="for weights, order and augmentation; not the split")
    add("--fold", type=int, metavar="K", help="hold out fold K of --folds, counted from 1")
    add("--folds", type=int, metavar="N", help="default: 5")
    add("--healthy-class", metavar="NAME", help="the class without disease, if its name hides that")
    add_data_options(parser)


def training_choices(options: argparse.Namespace, *own: str) -> dict[str, Any]:
    """The config file, with the training options laid over it. `own` are the command's others."""
    from keras_covid.training.config import laid_over, read_config_file

    names = sorted(vars(options).keys() - {"command", "config", "out", *own})
    return laid_over(
        read_config_file(options.config) if options.config else {}, given(options, *names)
    )
