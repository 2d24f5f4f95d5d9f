"""The public data sets that some tests and benchmarks use. They are not part of the project."""

import csv
import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import shapestudio as ss

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SHAPESTUDIO_DATA", ROOT.parent / "shared" / "data")).resolve()


def data(*parts):
    path = DATA.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"the public data are not at {DATA}; set SHAPESTUDIO_DATA")
    return path


def rows(*parts):
    with data(*parts).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t" if parts[-1].endswith(".tsv") else ","))


def reference(name):
    return json.loads(data(f"reference_{name}.json").read_text())


@cache
def table(name):
    """The shapes and the groups of one of the landmark tables."""
    specimens = ss.read(data("tables", name, "landmarks.csv")).specimens
    return np.array([s.landmarks for s in specimens]), np.array(
        [s.labels["group"] for s in specimens]
    )


@cache
def photo_set(name, role):
    """The specimens of one side of a photo set's split, in order."""
    by_name = {s.name: s for s in ss.read(data("photos", name, "landmarks.csv")).specimens}
    return [
        by_name[row["image"]] for row in rows("photos", name, "split.csv") if row["role"] == role
    ]
