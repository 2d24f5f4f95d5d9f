"""Sources that are taken a part at a time give what they give whole."""

import sqlite3
import tracemalloc
from contextlib import closing

import made
import numpy as np
import pytest

import shapestudio as ss
from shapestudio.files import backups, parts
from shapestudio.files.store import Store
from shapestudio.study import edits, suggestions
from shapestudio.study.predictions import predict_parts


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART", 7)


def ids_of(source):
    return [[specimen.id for specimen in part.specimens] for part in source]


def test_parts_keep_the_order_or_each_photo_whole(example):
    study = ss.read(example)
    study = study.updated(s.but(photo=study.by_id(s.id % 11 + 1).photo) for s in study.specimens)
    ss.write(study.but(specimens=study.specimens[::-1]), example)
    with parts.StoredParts(example) as stored:
        assert ids_of(stored)[:2] == [[*range(60, 53, -1)], [*range(53, 46, -1)]]
        stored.keep_photos_whole()
        assert sorted(id for ids in ids_of(stored) for id in ids) == [*range(1, 61)]
        assert sum(len({s.photo for s in part.specimens}) for part in stored) == 11
        assert max(map(len, ids_of(stored))) < 14


def test_edits_and_sorting_keep_another_writers_work(example):
    with parts.StoredParts(example) as stored, Store(example) as other:
        stored.back_up()
        stored.update([2], lambda part: edits.mirror(part, [2]))
        assert not stored.reloads
        other.update(lambda study: edits.remove(edits.set_fields(study, [3], name="theirs"), [4]))
        other.update(lambda study: edits.add_on_photo(study, 1))
        stored.update([3, 4], lambda part: edits.mirror(part, [3, 4]))
        stored.sort(lambda specimen: -specimen.id)
        assert stored.reloads == 1 and other.outdated()
    study = ss.read(example)
    assert list(study.rows) == [*range(60, 4, -1), 3, 2, 1, 61]
    assert [s.name for s in study.specimens if s.mirrored] == ["theirs", "leaf_02.jpg"]
    before = ss.read(backups.backups_of(example)[0])
    assert not before.by_id(2).mirrored and before.by_id(2).photo == study.by_id(2).photo


def test_a_study_that_has_lost_a_row_is_refused(example):
    with closing(sqlite3.connect(example)) as db, db:
        db.execute("DELETE FROM specimens WHERE id = 9")
    with pytest.raises(ss.ShapeStudioError, match="damaged"):
        parts.StoredParts(example)


def test_the_same_specimens_teach(example):
    study = edits.set_fields(ss.read(example), range(1, 30), marks="aaaaappppp")
    ss.write(study := edits.set_fields(study, [20, 25], marks="appppppppp"), example)
    with parts.StoredParts(example) as stored:
        kept = suggestions.teachers(suggestions.with_only_teachers(stored))
    assert [s.id for s in kept] == [s.id for s in suggestions.teachers(study)]


def test_folders_give_their_photos_once_and_in_the_usual_order(tmp_path):
    for name in ("b/2.jpg", "b/10.JPG", "A/c/1.png", "top.tif", ".hidden/1.jpg", "b/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for number in range(20):
        (tmp_path / "A" / f"{number}.jpg").touch()
    with parts.parts_of([tmp_path, tmp_path / "b"]) as found:
        photos = [specimen.photo for part in found for specimen in part.specimens]
        assert max(map(len, ids_of(found))) == 7
    assert photos == [specimen.photo for specimen in ss.read(tmp_path).specimens]
    assert [photo.name for photo in photos[-3:]] == ["1.png", "2.jpg", "10.JPG"]


def test_going_through_a_study_holds_little_of_it(tmp_path):
    shapes, labels = made.outlines(300, 2000, 2)
    ss.write(study := made.study_of(shapes, labels, outlines=True), tmp_path / "a.shapes")
    model = ss.train_model(study.but(specimens=study.specimens[:8]), method="lda")
    tracemalloc.start()
    with parts.parts_of([tmp_path / "a.shapes"]) as stored:
        count = sum(len(part.specimens) for part in stored)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        found = list(predict_parts(model, stored, skipped=290))
    assert count == 300 and peak < shapes.nbytes / 10
    assert [each.name for each in found] == [f"s{n}" for n in range(291, 301)]
    np.testing.assert_array_equal([each.label for each in found], labels[290:])
