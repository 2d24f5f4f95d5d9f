"""Importing, exporting and not losing work, through the window."""

import re
import shutil
import sys
import weakref
from pathlib import Path
from threading import Event
from zipfile import is_zipfile

import made
import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QLabel, QTextBrowser

import shapestudio as ss
from shapestudio.files import archives
from shapestudio.files.store import Store
from shapestudio.gui.actions import ACTIONS
from shapestudio.gui.faults import report_faults
from shapestudio.study import edits, labels


def test_a_tps_file_with_wrong_paths_is_previewed_linked_and_handed_back(driver, example, tmp_path):
    original, tps = ss.read(example), tmp_path / "a" / "b" / "theirs.tps"
    ss.write(
        original.but(
            specimens=tuple(s.but(labels={}, unit="") for s in original.specimens),
            scheme=ss.Scheme.numbered(10),
        ),
        tps,
    )
    tps.write_text(re.sub("IMAGE=.*/", r"IMAGE=C:\\work\\", tps.read_text()))
    driver.drop(tps)
    assert "Not found: 60 photos" in driver.form.summary.text() and driver.window.bench is None
    driver.confirm()
    driver.press("Find photos…", example.parent)
    np.testing.assert_allclose(driver.current.landmarks, original.specimens[0].landmarks)
    assert driver.desk.photo
    (tmp_path / "labels.csv").write_text("photo;site\nleaf_01;hill\nleaf_99;bog\n")
    driver.drop(tmp_path / "labels.csv")
    assert driver.current.labels == {"site": "hill"} and "leaf_99" in driver.message
    driver.key("Ctrl+E")
    assert any("does not keep labels" in text.text() for text in driver.form.findChildren(QLabel))
    driver.confirm(tmp_path / "back.tps")
    numbers = [re.sub("IMAGE=.*", "", path.read_text()) for path in (tps, tmp_path / "back.tps")]
    assert numbers[0] == numbers[1]


def test_when_saving_fails_the_work_can_be_saved_elsewhere(driver, example, tmp_path):
    driver.drop(example)
    driver.session.store._db.execute("PRAGMA query_only = 1")
    driver.key("X")
    assert "kept in memory" in driver.message and driver.current.excluded
    driver.window.close()
    assert driver.window.isVisible()
    driver.form.reject()
    driver.focus()
    driver.press("Save As…", tmp_path / "safe.shapes")
    driver.key("M")
    first = ss.read(tmp_path / "safe.shapes").specimens[0]
    assert first.excluded and first.mirrored and first.photo.exists()
    driver.key("Ctrl+Z", "Ctrl+Z")
    assert not ss.read(tmp_path / "safe.shapes").specimens[0].excluded


def test_a_change_by_another_writer_is_kept_and_told(driver, example):
    driver.drop(example)
    driver.key("M")
    with Store(example) as other:
        other.update(lambda study: labels.set_label(study, [1], "site", "theirs"))
    driver.key("Ctrl+Z")
    assert "changed elsewhere" in driver.message
    driver.key("X")
    first = ss.read(example).specimens[0]
    assert first.excluded and first.labels["site"] == "theirs"


def test_a_backup_is_restored(driver, example):
    driver.drop(example)
    driver.key("Ctrl+A", "Ctrl+Del")
    assert not ss.read(example).specimens
    driver.menu("keeping.restore")
    driver.confirm()
    assert len(ss.read(example).specimens) == 60 and driver.desk.photo


def test_bad_photos_are_named_and_their_points_kept(driver, example):
    first, second, third = (specimen.photo for specimen in ss.read(example).specimens[:3])
    first.write_bytes(first.read_bytes()[:5000])
    second.unlink()
    Image.open(third).transpose(Image.Transpose.ROTATE_90).save(third)
    driver.drop(example)
    for words in ("truncated", "missing", "rotated"):
        assert words in driver.digitize.trouble.text.text() and driver.current.placed.all()
        driver.key("N")
    driver.key("B", "Del")
    shapes = driver.workspace("shapes")
    assert len(shapes.scores.figure.ids) == 53
    assert shapes.left_out.text() == "Left out, incomplete: leaf_04.jpg."


def test_a_pack_opens_and_another_study_merges(driver, example, tmp_path):
    driver.drop(example)
    driver.menu("keeping.pack", tmp_path / "sent.zip")
    driver.drop(tmp_path / "sent.zip")
    assert driver.current.photo.parent == tmp_path / "sent" / "photos"
    driver.drop(shutil.copy(example, example.with_name("theirs.shapes")))
    assert len(driver.study.specimens) == 120


def test_an_unexpected_exception_is_logged_and_the_study_goes_on(driver, example, monkeypatch):
    driver.drop(example)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_faults(driver.window)
    driver.window.task("Failing").start(lambda: 1 / 0)
    driver.settle()
    log = Path(driver.form.findChild(QLabel).text().rpartition("are in ")[2])
    assert "ZeroDivisionError" in log.read_text()
    driver.confirm()
    driver.key("X")
    assert ss.read(example).specimens[0].excluded


def test_the_shortcut_sheet_lists_every_key_once(driver):
    keys = [key for action in ACTIONS.values() for key in action.keys.split(", ") if key]
    assert len(keys) == len(set(keys))
    driver.key("F1")
    sheet = driver.form.findChild(QTextBrowser).toPlainText()
    assert all(action.keys in sheet for action in ACTIONS.values())


@pytest.mark.parametrize("leave", ["Ctrl+W", "Ctrl+Q"])
def test_leaving_waits_for_every_export(driver, example, tmp_path, monkeypatch, leave):
    driver.drop(example)
    go, pack = Event(), archives.pack
    monkeypatch.setattr(archives, "pack", lambda *given: go.wait(60) and pack(*given))
    for name in ("first.zip", "second.zip"):
        driver.answers.append(tmp_path / name)
        driver.window.commands["keeping.pack"].trigger()
    driver.key(leave, settle=False)
    driver.until(driver.window.activity.isVisible)
    assert driver.window.bench
    go.set()
    driver.until(lambda: driver.window.bench is None)
    assert is_zipfile(tmp_path / "first.zip") and is_zipfile(tmp_path / "second.zip")


def test_two_drops_in_a_row_both_arrive(driver, example, tmp_path):
    driver.drop(example)
    for name in ("a.jpg", "b.jpg"):
        driver.window.open_paths([shutil.copy(driver.current.photo, tmp_path / name)], add=True)
    driver.settle()
    assert {specimen.name for specimen in driver.study.specimens[60:]} == {"a.jpg", "b.jpg"}


def test_a_long_edit_can_be_cancelled_and_the_next_one_goes_ahead(driver, example):
    driver.drop(example)
    go = Event()
    driver.session.apply("Slow", lambda s: go.wait(60) and edits.mirror(s, s.rows), 10_000)
    driver.until(driver.window.activity.isVisible)
    driver.key("X", "Esc", settle=False)
    driver.until(lambda: any(run.cancelled for run in driver.window.workers.runs))
    go.set()
    driver.settle()
    for study in (driver.study, ss.read(example)):
        assert study.by_id(1).excluded and not any(s.mirrored for s in study.specimens)
    assert driver.session.history.count() == 1


def test_an_edit_that_is_under_way_during_save_as_goes_to_the_new_file(driver, example, tmp_path):
    driver.drop(example)
    go, path = Event(), tmp_path / "new.shapes"
    driver.session.apply("Slow", lambda s: go.wait(60) and edits.mirror(s, [1]), 10_000)
    driver.answers.append(path)
    driver.key("Ctrl+S", settle=False)
    driver.until(lambda: path.exists() and len(driver.window.workers.runs) == 1)
    go.set()
    driver.until(lambda: driver.session.path == path)
    assert ss.read(path).by_id(1).mirrored


def test_a_closed_study_is_freed_at_once(driver, example):
    driver.drop(example)
    driver.workspace("statistics")
    specimen = weakref.ref(driver.study.specimens[-1])
    driver.key("Ctrl+W")
    driver.until(lambda: specimen() is None, 2)
    assert specimen() is None


def test_a_large_file_is_read_apart_from_the_window(driver, tmp_path):
    shapes = made.landmarks(1200, 50)[0]
    ss.write(made.study_of(shapes), tmp_path / "large.csv")
    assert (tmp_path / "large.csv").stat().st_size > 2_000_000
    driver.drop(tmp_path / "large.csv")
    driver.confirm()
    np.testing.assert_array_equal(ss.sample_of(driver.study).shapes, shapes)
