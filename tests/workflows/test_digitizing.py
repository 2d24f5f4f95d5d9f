import os
import subprocess
import sys

import made
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import shapestudio as ss
from shapestudio.study import edits
from shapestudio.vision.recipes import Recipe

ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


@pytest.fixture
def leaves(driver, example):
    """Nine finished leaves and three blank ones, open on a blank one. Gives the true points."""
    study = edits.remove(ss.read(example), range(13, 61))
    ss.write(edits.set_fields(study, [10, 11, 12], landmarks=np.full((10, 2), np.nan)), example)
    driver.drop(example)
    driver.key("Shift+N")
    return {specimen.id: specimen.landmarks for specimen in study.specimens}


@pytest.fixture
def discs(driver, tmp_path):
    (tmp_path / "scans").mkdir()
    for name, centres in (("a", [(70, 70), (200, 80), (120, 180)]), ("b", [(160, 120)])):
        Image.fromarray(made.picture([CIRCLE * 40 + centre for centre in centres])).save(
            tmp_path / "scans" / f"{name}.png"
        )
    driver.drop(tmp_path / "scans")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_click_is_stored_at_the_pixel_that_is_shown_under_the_cursor(
    driver, tmp_path, orientation
):
    image = Image.new("RGB", (61, 40), "white")
    image.putpixel((13, 7), (255, 0, 0))
    image.getexif()[274] = orientation
    image.save(tmp_path / "a.png", exif=image.getexif())
    truth = np.argwhere(ss.read_photo(tmp_path / "a.png")[..., 1] == 0)[0, ::-1]
    driver.drop(tmp_path / "a.png")
    for notches in (0, 3):
        driver.wheel(driver.desk, truth + 2, notches)
        shot = driver.desk.viewport().grab().toImage()
        pixels = np.frombuffer(shot.constBits(), np.uint8).reshape(shot.height(), shot.width(), 4)
        seen = (
            np.argwhere((pixels[..., 2] > 200) & (pixels[..., 1] < 128)).mean(axis=0)[::-1] + 0.5
        ) / shot.devicePixelRatio()
        QTest.mouseClick(
            driver.desk.viewport(),
            Qt.MouseButton.LeftButton,
            pos=type(driver.desk.pos())(*seen.round().astype(int).tolist()),
        )
        assert_allclose(driver.current.landmarks, [truth], atol=0.1)
        driver.key("Ctrl+Z")


def test_so_is_a_click_on_a_screen_at_150_percent():
    test = f"{__file__}::test_a_click_is_stored_at_the_pixel_that_is_shown_under_the_cursor[6]"
    scaled = os.environ | {"QT_SCALE_FACTOR": "1.5"}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", test], env=scaled, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout


def test_keys_skip_go_back_nudge_and_undo(driver, leaves):
    truth = leaves[10]
    driver.click(driver.desk, truth[0])
    driver.key("S")
    driver.click(driver.desk, truth[3])
    driver.key("B")
    driver.click(driver.desk, truth[2])
    driver.key("Right", "Right", "Shift+Down")
    assert driver.current.origins[:4] == ["placed", "skipped", "placed", "none"]
    assert_allclose(driver.current.landmarks[2], truth[2] + (0.5, 2))
    driver.key("Ctrl+Z")
    assert_allclose(driver.current.landmarks[2], truth[2])
    driver.key("Ctrl+Z", "Ctrl+Z")
    driver.click(driver.desk, (5, 5))
    driver.key("Alt+Right", "Space")
    assert_allclose(driver.current.landmarks[2], (5, 5))
    assert 5 < driver.current.landmarks[3, 0] < 10


def test_suggestions_stay_out_until_accepted_and_never_overwrite(driver, leaves):
    proposals = driver.digitize.points.proposals
    assert np.median(np.hypot(*(proposals.points - leaves[10]).T)) < 3
    assert not driver.current.placed.any()
    driver.drag(driver.desk, proposals.points[4], (0, 0), leaves[10][4] + 2)
    driver.key("Return")
    done = driver.study.by_id(10)
    assert (
        done.origins[3:6] == ["accepted", "placed", "accepted"] and driver.selection.current == 11
    )
    assert_allclose(done.landmarks[4], leaves[10][4] + 2)
    driver.until(lambda: "miss by" in driver.digitize.points.panel.trust.text())
    driver.key("Ctrl+G")
    assert len(ss.sample_of(driver.study).ids) == 10 and driver.study.by_id(12).suggested
    driver.press("Accept in bulk…")
    driver.confirm()
    assert len(ss.sample_of(driver.study).ids) == 12
    driver.key("Ctrl+Z", "Ctrl+Z")
    assert not any(specimen.suggested for specimen in driver.study.specimens)


def test_a_swap_is_pointed_out_and_fixed_in_one_click(driver, leaves):
    driver.click(driver.desk, *leaves[10][[0, 2, 1, *range(3, 10)]])
    assert "left lower and left middle seem to be swapped" in driver.digitize.notice.text.text()
    driver.press("Swap them")
    assert_allclose(driver.current.landmarks, leaves[10])


def test_reordering_the_scheme_keeps_every_specimen_right(driver, leaves, tmp_path):
    driver.key("Ctrl+K")
    form = driver.form
    driver.click_cell(form.landmarks, 4)
    driver.press(form.up)
    driver.press(form.add)
    driver.press("Save to a file…", tmp_path / "scheme.json")
    driver.confirm()
    assert (
        driver.study.scheme.names[3:5] == ["tip", "left upper"]
        and (4, 5) in driver.study.scheme.pairs
    )
    assert_array_equal(
        driver.study.by_id(2).landmarks, [*leaves[2][[0, 1, 2, 4, 3, 5, 6, 7, 8, 9]], [np.nan] * 2]
    )
    changed = driver.study
    driver.key("Ctrl+Z", "Ctrl+K")
    driver.press("Load…", tmp_path / "scheme.json")
    assert driver.study.scheme == changed.scheme
    assert_array_equal(driver.study.by_id(2).landmarks, changed.by_id(2).landmarks)


def test_repeats_are_blind(driver, leaves):
    driver.selection.select([1, 2, 3])
    driver.menu("editing.repeat")
    assert driver.digitize.name.text() == "Repeat" and not driver.current.placed.any()
    assert driver.digitize.points.proposals.suggested is None
    for _ in range(3):
        driver.click(
            driver.desk,
            *leaves[driver.current.repeat_of] + np.random.default_rng(0).normal(0, 0.5, (10, 2)),
        )
        driver.key("N")
    statistics = driver.workspace("statistics")
    statistics.tabs.setCurrentIndex(list(statistics.analyses).index("Measurement error"))
    driver.settle()
    assert 0.99 < statistics.finding.result.repeatability < 1


def test_the_scale_comes_from_a_ruler(driver, discs):
    driver.key("4")
    driver.drag(driver.desk, (10, 10), (40, 50), (70, 90))
    driver.choose(driver.digitize.tools["scale"].scope, "all")
    driver.type("2,5")
    driver.key("Return")
    assert [(s.scale, s.unit) for s in driver.study.specimens] == [(pytest.approx(0.025), "mm")] * 2


def test_a_curve_snaps_and_can_be_edited(driver, discs):
    driver.key("N", "2")
    driver.press(driver.digitize.tools["curves"].snap)
    clicks = CIRCLE[[0, 40, 80]] * 40 + (160, 120)
    driver.click(driver.desk, *clicks)
    assert abs(np.hypot(*(driver.current.curves[0] - (160, 120)).T) - 40).max() < 1.5
    driver.drag(driver.desk, clicks[2], (0, 0), (120, 120))
    assert_allclose(driver.current.curves[0][[0, -1]], [clicks[0], (120, 120)])
    assert ss.sample_of(driver.study).shapes.shape == (1, 10, 2)


def test_tracing_corrections_and_scans(driver, discs):
    driver.key("3")
    driver.press("Every object on this photo")
    assert_allclose(
        [s.outline.mean(axis=0) for s in driver.study.specimens[:3]],
        [(70, 70), (200, 80), (120, 180)],
        atol=0.5,
    )
    driver.press("Paint out")
    driver.drag(driver.desk, (95, 20), (95, 70), (95, 120))
    driver.press("Start point")
    driver.click(driver.desk, (70, 25))
    corrected = driver.current.outline
    assert corrected[:, 0].max() < 95 and abs(corrected[0] - (70, 30)).max() < 1.5
    driver.key("Ctrl+T")
    assert driver.form.windowTitle() == "Contact sheet"
    driver.confirm()
    assert driver.study.by_id(1).outline is corrected and driver.study.by_id(2).outline is not None
    driver.key("Ctrl+Z")
    assert driver.study.by_id(2).outline is None


def test_inversion_changes_only_the_display(driver, discs):
    def middle():
        return (
            driver.desk.grab()
            .toImage()
            .pixelColor(driver.desk.to_widget(np.array([280, 200])).toPoint())
            .lightness()
        )

    before, study = middle(), driver.study
    driver.digitize.display.inverted.click()
    assert abs(middle() + before - 255) < 4 and driver.study is study


def test_a_suggestion_that_was_cut_short_is_asked_for_again(driver, leaves):
    driver.selection.open(11)
    driver.settle()
    driver.selection.open(12)
    assert driver.window.workers.runs
    driver.selection.open(9)
    driver.selection.open(12)
    driver.settle()
    proposed = driver.digitize.points.proposals.points
    assert proposed.shape == (10, 2) and np.median(np.hypot(*(proposed - leaves[12]).T)) < 3


def test_undoing_a_stray_click_brings_the_suggestions_back(driver, leaves):
    driver.click(driver.desk, (5, 5), (700, 5))
    driver.key("Return")
    assert "likely wrong" in driver.digitize.notice.text.text()
    assert driver.selection.current == 10 and driver.current.placed.sum() == 2
    driver.key("Ctrl+Z", "Ctrl+Z")
    assert not driver.digitize.notice.isVisible()
    assert np.median(np.hypot(*(driver.digitize.points.proposals.points - leaves[10]).T)) < 3


def test_a_remark_goes_when_its_cause_is_undone(driver, leaves):
    driver.key("P")
    driver.drag(driver.desk, leaves[9][4], (0, 0), (300, -30))
    assert driver.digitize.notice.text.text() == "Outside the photo: landmark tip."
    assert "outside the photo: leaf_09" in driver.workspace("statistics").sentence.text()
    driver.key("Return")
    assert driver.selection.current == 9 and driver.digitize.notice.isVisible()
    driver.key("Ctrl+Z")
    assert not driver.digitize.notice.isVisible()


def test_enter_accepts_from_the_list_and_from_a_button(driver, leaves):
    driver.click_cell(driver.window.bench.specimens.view, 9)
    driver.key("Return")
    driver.digitize.display.setFocus()
    driver.key("Return")
    assert len(ss.sample_of(driver.study).ids) == 11


def test_a_curve_that_most_lack_is_named_and_can_be_suggested(driver, leaves):
    driver.key("P", "2")
    driver.click(driver.desk, *leaves[9][[0, 8, 9, 4]])
    assert "all their curves; there are 1" in driver.workspace("shapes").need.text()
    driver.press("Suggest the curves")
    assert driver.desk.tool is driver.digitize.points
    stored = ss.read(driver.session.path).by_id(3).suggested
    assert stored.overall == stored.curve_confidence < 1


def test_tracing_all_again_does_only_what_has_changed(driver, discs):
    def traced():
        driver.key("Ctrl+T")
        driver.confirm()
        return driver.study.by_id(2).outline

    first = traced()
    assert traced() is first
    driver.session.configure("", recipe=Recipe(smoothing=1))
    assert traced() is not first


def test_a_hasty_enter_does_not_pass_over_a_specimen(driver, leaves):
    driver.key("N", "P", "N", "Return", settle=False)
    assert driver.selection.current == 11
    driver.settle()
    driver.key("Return")
    assert driver.study.by_id(11).placed.all() and driver.selection.current == 12


def test_waiting_work_survives_a_change_of_specimen(driver, discs):
    """No result arrives between these steps, as on a photo that is slow to work on."""
    curves, outlines = (driver.digitize.tools[name] for name in ("curves", "outline"))
    clicks = CIRCLE[[0, 40, 80]] * 40 + (160, 120)
    for id in (1, 2):
        driver.selection.open(id)
        for point in clicks:
            curves.press(point)
            curves.release(point, False)
        for smoothing in (0.5, 1.5):
            outlines.trace(Recipe(smoothing=smoothing))
        curves.begin()
    driver.settle()
    for specimen in driver.study.specimens:
        assert_allclose(specimen.handles[0], clicks)
        assert specimen.tracing.recipe.smoothing == 1.5
