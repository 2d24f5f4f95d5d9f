"""Work is never lost. SHAPESTUDIO_KILLS sets how often the editing process is killed."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path

import made
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import shapestudio as ss
from shapestudio.files import archives, backups, database, store
from shapestudio.study import edits, labels, linking

FIXTURES = Path(__file__).with_name("fixtures")

EDITOR = """
import itertools, pathlib, sys
from shapestudio.files.store import Store
from shapestudio.study.labels import set_label
with Store(pathlib.Path(sys.argv[1])) as store:
    for number in itertools.count(int(store.study.by_id(1).labels["kind"]) + 1):
        store.update(lambda study: set_label(study, study.rows, "kind", str(number)))
        print(number, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    database.create(made.study_of(made.landmarks(300)[0], [0] * 300), tmp_path / "a.shapes")
    return tmp_path / "a.shapes"


def relabel(id, value):
    return lambda study: labels.set_label(study, [id], "kind", value)


def test_a_killed_process_loses_no_edit_that_was_done(path):
    rng = random.Random(0)
    for _ in range(int(os.environ.get("SHAPESTUDIO_KILLS", 5))):
        with subprocess.Popen(
            [sys.executable, "-c", EDITOR, path], stdout=subprocess.PIPE
        ) as editor:
            shown = editor.stdout.readline()
            time.sleep(rng.uniform(0, 0.1))
            editor.kill()
            done = int((shown + editor.stdout.read()).split()[-1])
        (stored,) = {specimen.labels["kind"] for specimen in ss.read(path).specimens}
        assert int(stored) in (done, done + 1)


@pytest.mark.parametrize("pragma", ["query_only = 1", "max_page_count = 1"])
def test_on_a_read_only_or_full_disk_the_work_stays_in_memory(path, pragma):
    with store.Store(path) as opened:
        opened._db.execute(f"PRAGMA {pragma}")
        with pytest.raises(store.NotSaved, match=r"readonly|full"):
            opened.update(relabel(1, "long" * 9999))
        assert opened.unsaved and ss.read(path).by_id(1).labels == {"kind": "0"}
        opened._db.executescript("PRAGMA query_only = 0; PRAGMA max_page_count = 99999")
        with store.Store(path) as other:
            other.update(relabel(3, "other"))
        opened.update(relabel(2, "next"))
    assert [s.labels["kind"][:5] for s in ss.read(path).specimens[:3]] == ["longl", "next", "other"]


def test_two_writers_lose_nothing_and_the_second_knows(path):
    with store.Store(path) as first, store.Store(path) as second:
        first.update(lambda study: edits.place(study, 1, 0, np.array([9, 9])))
        assert second.outdated() and not first.outdated()
        second.update(relabel(1, "b"))
        assert second.reloads == 1
    specimen = ss.read(path).by_id(1)
    assert (specimen.labels, specimen.landmarks[0].tolist()) == ({"kind": "b"}, [9, 9])


@pytest.mark.parametrize("damage", ["newer", "cut", "flipped", "text"])
def test_a_newer_or_damaged_study_is_refused_and_left_alone(path, damage):
    data = path.read_bytes()
    at = data.index(ss.read(path).by_id(9).landmarks.tobytes())
    if damage == "newer":
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 2")
    else:
        path.write_bytes(
            {"cut": data[:-5000], "flipped": data[:at] + b"!" + data[at + 1 :], "text": b"hello"}[
                damage
            ]
        )
    before = path.read_bytes()
    for use in (ss.read, lambda path: ss.write(ss.Study(), path)):
        with pytest.raises(ss.ShapeStudioError, match="newer" if damage == "newer" else "damaged"):
            use(path)
    assert path.read_bytes() == before


def test_a_newer_or_damaged_model_is_refused(tmp_path):
    whole = FIXTURES / "version1" / "lda.shapemodel"
    (tmp_path / "cut").write_bytes(whole.read_bytes()[:-200])
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("model.json", '{"shapestudio_model": 2}')
    for name, words in (("cut", "damaged"), ("newer", "newer ShapeStudio")):
        with pytest.raises(ss.ShapeStudioError, match=words):
            ss.load_model(tmp_path / name)


def test_a_study_of_version_1_opens_whole():
    study = ss.read(FIXTURES / "version1" / "study.shapes")
    full, plain = study.specimens
    assert (full.name, full.photo, full.labels) == (
        "é one",
        FIXTURES / "version1" / "photos" / "a.jpg",
        {"kind": "k"},
    )
    assert (full.origins, full.scale, full.unit, full.extras) == (
        ["placed", "estimated", "none"],
        0.5,
        "mm",
        (("COMMENT", "c"),),
    )
    assert (full.mirrored, full.excluded, full.stamp.height, plain.repeat_of, plain.floating) == (
        True,
        True,
        30,
        5,
        True,
    )
    assert (full.curves[0].shape, full.handles[0].shape, full.outline.shape) == (
        (4, 2),
        (2, 2),
        (5, 2),
    )
    assert (full.tracing.origin, full.tracing.recipe.strokes[0].radius, full.suggested.overall) == (
        "corrected",
        3,
        0.75,
    )
    assert full.landmarks[:2].tolist() == [[1, 2], [3, 4.5]]
    assert (study.scheme.landmarks[0].note, study.scheme.curves[0].end, study.scheme.pairs) == (
        "note",
        2,
        ((0, 1),),
    )
    assert (study.settings.classes, study.settings.recipe.threshold) == ("kind", 0.25)


@pytest.mark.parametrize(
    "model", sorted(FIXTURES.glob("*/*.shapemodel")), ids=lambda path: path.stem
)
def test_stored_models_give_the_probabilities_that_they_gave(model):
    case = json.loads(model.with_name("expected.json").read_text())[model.stem]
    assert_allclose(
        ss.load_model(model).predict_proba(np.array(case["shapes"])),
        case["probabilities"],
        atol=1e-4,
    )


def test_a_study_moves_with_its_photos_and_moved_photos_are_found_again(example, tmp_path):
    moved = shutil.move(example.parent, tmp_path / "elsewhere") / example.name
    study = ss.read(moved)
    assert not linking.lost_photos(study)
    photos = shutil.move(moved.with_name("example photos"), tmp_path / "pictures")
    (photos / "leaf_01.jpg").rename(photos / "renamed.jpg")
    shutil.copy(photos / "leaf_03.jpg", photos / "leaf_01.jpg")
    Image.open(photos / "leaf_02.jpg").transpose(Image.Transpose.ROTATE_90).save(
        photos / "leaf_02.jpg"
    )
    Image.open(photos / "leaf_05.jpg").save(photos / "leaf_04.jpg")
    study = linking.link_photos(study, linking.find_photos(linking.lost_photos(study), tmp_path))
    assert study.by_id(1).photo.name == "renamed.jpg"
    assert linking.changed_photos(study) == {2: "rotated", 4: "replaced"}


def test_a_packed_study_unpacks_whole_and_only_inside_its_folder(example, tmp_path):
    ss.write(ss.read(example), tmp_path / "pack.zip")
    study = ss.read(archives.unpack(tmp_path / "pack.zip", tmp_path / "new"))
    assert study.by_id(1).photo == tmp_path / "new" / "photos" / "leaf_01.jpg"
    assert not linking.lost_photos(study) and not linking.changed_photos(study)
    with zipfile.ZipFile(tmp_path / "pack.zip", "a") as archive:
        archive.writestr("../outside.txt", "x")
    with pytest.raises(ss.ShapeStudioError, match="outside"):
        archives.unpack(tmp_path / "pack.zip", tmp_path / "other")
    assert not (tmp_path / "other").exists() and not (tmp_path / "outside.txt").exists()


def test_backups_are_bounded_and_still_find_the_photos(example):
    for number in range(9):
        with backups.open_for_change(example) as opened:
            opened.update(relabel(1, str(number)))
    kept = backups.backups_of(example)
    assert len(kept) == backups.KEPT + 1
    assert ss.read(kept[0]).by_id(1).labels["kind"] == "7"
    assert not linking.lost_photos(ss.read(kept[0]))
