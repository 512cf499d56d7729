"""Checks in about a minute that this machine trains and exports rightly, and how fast.

It uses phantoms and downloads nothing. The exit status is 1 if a check fails.
"""

import argparse

from keras_covid import cli


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> int:
    from keras_covid.backend import start_tensorflow

    start_tensorflow(training=True)
    from keras_covid.diagnostics import FAILED, check_machine

    failed = False
    for name, status, detail in check_machine():
        print(f"{name:<11} {status:<8} {detail}", flush=True)
        failed |= status == FAILED
    return int(failed)


if __name__ == "__main__":
    cli.run_module("check-machine")
