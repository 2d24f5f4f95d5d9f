import html
import xml.etree.ElementTree as ET

import made
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import shapestudio as ss
from shapestudio.gui.figures.densities import EACH
from shapestudio.gui.theme import COLOURS, DARK
from shapestudio.study import edits


@pytest.fixture
def leaves(driver, example):
    study = edits.remove(ss.read(example), range(25, 61))
    ss.write(edits.place(study, 7, 5, study.by_id(7).landmarks[5] + 45), example)
    driver.drop(example)


def test_figures_export_in_every_format_and_every_style_draws(driver, leaves, tmp_path):
    shapes = driver.workspace("shapes")
    driver.choose(shapes.basis, "pca")
    driver.choose(shapes.enclose, "ellipses")
    driver.press(shapes.small_shapes)
    for suffix in ("png", "svg", "pdf", "csv"):
        driver.press(shapes.scores.export_button, tmp_path / f"f.{suffix}")
    assert Image.open(tmp_path / "f.png").width == 2560 and (
        tmp_path / "f.pdf"
    ).read_bytes().startswith(b"%PDF")
    assert "lobed" in "".join(ET.parse(tmp_path / "f.svg").getroot().itertext())
    scores = np.loadtxt(tmp_path / "f.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    np.testing.assert_allclose(
        scores, ss.principal_components(ss.sample_of(driver.study).shapes).scores[:, :2]
    )
    for style in ("vectors", "grid", "photo", "mean"):
        driver.choose(shapes.under_cursor.style_choice, style)
        first = shapes.under_cursor.figure.marks[0]
        assert hasattr(first, "pixels") == (style != "vectors")
    red, green, _, _ = first.pixels[len(first.pixels) // 2, first.pixels.shape[1] // 2 - 12]
    assert green > red
    driver.choose(shapes.under_cursor.style_choice, "grid")
    driver.press(shapes.under_cursor.export_button, tmp_path / "f.gif")
    assert Image.open(tmp_path / "f.gif").n_frames == 28
    still = shapes.strip.figure
    driver.press(shapes.swing)
    driver.until(
        lambda: not np.allclose(shapes.strip.figure.marks[2].points, still.marks[2].points)
    )


def test_the_density_workspace(driver, leaves, tmp_path):
    density = driver.workspace("density")
    chosen, facing = density.drawn[0].radius, density.globe_view.facing
    QTest.keyClick(density.radius, Qt.Key.Key_End)
    driver.choose(density.which, EACH)
    assert (
        density.drawn[0].radius == pytest.approx(4 * chosen) and len(density.drawn[0].contours) == 6
    )
    driver.drag(density.globe_view, (0, 0), (0.05, 0), (0.1, 0))
    assert density.globe_view.facing[0] < facing[0] - 0.04
    driver.choose(density.kind, "projective")
    mean = density.space.alignment.mean
    driver.press("Clear")
    for point in (0, 8, 4, 2, 6):
        driver.click(density.picker.view, mean[point])
    assert "nearly in line" in density.maps[0].caption.text()
    driver.press("Clear")
    for point in (0, 2, 4, 6, 8, 3):
        driver.click(density.picker.view, mean[point])
    assert [plot.figure.title for plot in density.maps if plot.isVisible()] == [
        "Landmark 9",
        "Landmark 4",
    ]
    driver.hover(density.maps[1].view, density.maps[1].figure.spots.mean(axis=(0, 1)))
    assert (
        abs(np.array([row[3:] for row in density.under_cursor.figure.numbers().rows]) - mean).max()
        < 0.01
    )
    driver.press(density.maps[0].export_button, tmp_path / "grid.csv")
    assert len((tmp_path / "grid.csv").read_text().splitlines()) == 1 + 256**2
    assert density.typical.table.ids[0] == 7


def test_every_statistic_gives_its_sentence(driver, leaves):
    statistics = driver.workspace("statistics")
    assert statistics.tables[0].table.rows[0][::3] == ["leaf_07.jpg", "right upper"]
    driver.press(statistics.open_photo)
    assert (driver.window.bench.showing, driver.selection.current) == ("digitize", 7)
    driver.key("Ctrl+5", "Right")
    driver.type("species * site", statistics.formula)
    driver.key("Return")
    sample = ss.sample_of(driver.study)
    expected = ss.procrustes_anova(
        sample.shapes, "species * site", {c: sample.column(c) for c in ("species", "site")}
    )
    assert statistics.finding.result.table["species:site"] == expected.table["species:site"]
    statistics.block.setText("2-4")
    statistics.tabs.setFocus()
    for words in (
        "pairs of groups differ",
        "Size explains",
        "consistent asymmetry",
        "digitized twice",
        "correlate",
        "with an outline",
    ):
        driver.key("Right")
        assert words in statistics.sentence.text()
    statistics.tabs.setCurrentIndex(3)
    driver.press(statistics.data.size_corrected)
    assert statistics.finding.result.test.r2 < 1e-4


def test_a_comparison_can_be_cancelled_and_taken_up_again(driver, leaves):
    classify = driver.workspace("classify", settle=False)
    driver.until(lambda: classify.trained and driver.window.activity.isVisible())
    driver.until(lambda: driver.window.activity.cancel() or classify.comparison.resume.isVisible())
    assert "cancelled" in [row[1] for row in classify.comparison.table.table.rows]
    driver.choose(classify.comparison.fold_choice, 5)
    assert (
        all(result.folds == 5 for result in classify.comparison.results.values())
        and len(classify.comparison.results) == 10
    )
    for kind in classify.map_kind.options:
        driver.choose(classify.map_kind, kind)
        assert classify.map.figure.marks


def test_the_report_of_an_unnamed_study_gets_a_copy_for_its_script(driver, tmp_path):
    ss.write(made.study_of(made.landmarks(8)[0]), tmp_path / "a.tps")
    driver.drop(tmp_path / "a.tps")
    driver.confirm()
    driver.menu("exporting.export_report", tmp_path / "r.html")
    assert "read_all(['r.shapes'])" in html.unescape((tmp_path / "r.html").read_text("utf-8"))
    assert len(ss.read(tmp_path / "r.shapes").specimens) == 8


def test_the_report_and_the_dark_theme(driver, leaves, tmp_path):
    driver.menu("viewing.theme:dark")
    view = driver.workspace("shapes").scores.view
    assert COLOURS == DARK and view.grab().toImage().pixelColor(1, 1).name() == DARK["panel"]
    driver.session.configure("", classes="")
    driver.menu("exporting.export_report", tmp_path / "r.html")
    assert "Size explains" in (tmp_path / "r.html").read_text()
