"""Runs the commands."""

import csv
import os
import subprocess
import sys

from click.testing import CliRunner

from shapestudio.cli.main import main


def run(*words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def table(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def apart(*words, **environment):
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, env=kept | environment
    )
