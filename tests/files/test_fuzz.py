"""Damaged files give a study or a clear error. SHAPESTUDIO_FUZZ sets how many are tried."""

import os
import random
import warnings

import made
import pytest

import shapestudio as ss
from shapestudio.study.overview import describe

ROUNDS = int(os.environ.get("SHAPESTUDIO_FUZZ", 120))
PIECES = [b"", b"\n", b",", b";", b"=", b'"', b"-", b"9" * 30, (
b"1e999"
), b"nan", b"NA", b"\xff", b"<", b"[", b"{}", b"LM=", b"0", b" ", "²".encode()]  # fmt: skip
OTHERS = {
    "b.pts": b"version: 1\nn_points: 3\n{\n2 3\n31 5\n6 61\n}",
    "b.txt": (
        b"<shapes>\n<scaling>1</scaling>\n<landmarks.pixel>\na\t1\t2\n</landmarks.pixel>\n"
        b"<curves.pixel>\n<c>\n1\t2\n</c>\n</curves.pixel>\n</shapes>"
    ),
    "b.csv": b"scorer,s,s\nindividuals,m,m\nbodyparts,n,n\ncoords,x,y\n1.png,1,2",
    "b.tps": (
        b"LM=1\n1 2\nCURVES=1\nPOINTS=2\n1 2\n3 4\nOUTLINES=1\nPOINTS=3\n1 2\n3 4\n5 5\nIMAGE=a\n"
        b"SCALE=1"
    ),
    "b.tsv": b"1\t2\n3\t4\n5\t7",
}


@pytest.mark.parametrize(("name", "format"), [*made.TARGETS, *((name, None) for name in OTHERS)])
def test_any_input_gives_a_result_or_a_clear_error(tmp_path, name, format):
    path, rng, refused = tmp_path / name, random.Random(0), 0
    shapes, labels = made.landmarks(2, 3, 2)
    with warnings.catch_warnings(action="ignore"):
        if name in OTHERS:
            path.write_bytes(OTHERS[name])
        else:
            ss.write(made.study_of(shapes.round(1), labels), path, format)
    whole = path.read_bytes()
    for _ in range(ROUNDS):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            at, other = rng.randrange(len(data) + 1), rng.randrange(len(whole))
            data[at : at + rng.choice([0, 1, 3, 20])] = rng.choice(
                [*PIECES, whole[other : other + 12]]
            )
        path.write_bytes(data)
        try:
            assert describe(ss.read(path))
        except ss.ShapeStudioError:
            refused += 1
    assert refused
