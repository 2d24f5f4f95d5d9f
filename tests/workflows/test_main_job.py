"""The whole job, from photos to a model, with real mouse and key events."""

import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import shapestudio as ss
from shapestudio.cli.main import main
from shapestudio.gui.views.linked_view import HoverCard


def pick(driver, workspace, method):
    """Choose a method, and wait for its validation and its map, but not for the other methods."""
    driver.until(lambda: workspace.comparison.table.table.rows)
    table, row = (
        workspace.comparison.table.view,
        [line[0] for line in workspace.comparison.table.table.rows].index(method),
    )
    QTest.mouseClick(
        table.viewport(),
        Qt.MouseButton.LeftButton,
        pos=table.visualRect(table.model().index(row, 0)).center(),
    )
    driver.until(
        lambda: (
            workspace.trained
            and workspace.trained.method == workspace.comparison.method
            and workspace.map.figure.marks
            and workspace.comparison.confusion.figure.marks
        )
    )


def test_from_a_folder_of_photos_to_predictions(driver, example, tmp_path):
    leaves = {s.name: s for s in ss.read(example).specimens[:12]}
    for leaf in leaves.values():
        (tmp_path / "leaves" / leaf.labels["species"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(leaf.photo, tmp_path / "leaves" / leaf.labels["species"])

    driver.drop(tmp_path / "leaves")
    assert driver.study.classes == ["lance", "lobed", "ovate"]
    assert "needs 2 specimens" in driver.workspace("shapes").need.text()
    driver.press("Digitize landmarks")
    driver.menu("digitize.switch_suggestions")
    for _ in leaves:
        driver.click(driver.desk, *leaves[driver.current.name].landmarks)
        driver.key("N")
    for stored in ss.read(driver.session.path).specimens:
        assert_allclose(stored.landmarks, leaves[stored.name].landmarks, atol=1e-6)

    shapes = driver.workspace("shapes")
    expected = ss.eigenshapes(ss.sample_of(driver.study).shapes)
    spots = shapes.scores.figure.spots[:, 0]
    assert_allclose(spots, expected.scores[:, 1:3].real, atol=1e-9)
    strip = shapes.strip.figure.numbers().rows
    assert [row[0] for row in strip[1::3]] == ["All mean", "lance mean", "lobed mean", "ovate mean"]
    assert_allclose(strip[2][1:], expected.deform(2, 1.5).ravel(), atol=1e-9)
    driver.hover(shapes.scores.view, (expected.values[1] ** 0.5, 0))
    under = np.array([row[3:] for row in shapes.under_cursor.figure.numbers().rows])
    assert ss.shape_distance(under, expected.deform(2, 1)) < 1e-3

    driver.hover(shapes.scores.view, spots[5])
    assert driver.selection.hovered == 6 and driver.window.findChild(HoverCard).isVisible()
    low, high = spots.min(axis=0) - 0.003, spots.max(axis=0) + 0.003
    driver.drag(shapes.scores.view, low, (0, low[1]), (0, high[1]), (low[0], high[1]))
    chosen = np.flatnonzero(spots[:, 0] < 0).tolist()
    assert shapes.cloud.view.selected_rows().tolist() == chosen
    density = driver.workspace("density")
    assert (
        density.maps[0].view.selected_rows().tolist()
        == density.globe_view.selected_rows().tolist()
        == chosen
    )
    heat = density.drawn[0].heat
    cell = (heat.phi[1] - heat.phi[0]) * (heat.theta[1] - heat.theta[0])
    assert np.sum(heat.values * np.sin(heat.theta)[:, None]) * cell == pytest.approx(1, abs=0.01)

    before = density.maps[0].figure.spots[3, 0]
    driver.double_click(density.maps[0].view, before)
    assert (driver.window.bench.showing, driver.selection.current) == ("digitize", 4)
    point = driver.current.landmarks[2]
    driver.drag(driver.desk, point, point + 10, point + 30)
    assert_allclose(driver.current.landmarks[2], point + 30)
    assert abs(driver.workspace("density").maps[0].figure.spots[3, 0] - before).max() > 0.1
    assert abs(driver.workspace("shapes").scores.figure.spots[3, 0] - spots[3]).max() > 1e-3
    driver.key("Ctrl+Z")
    assert_allclose(shapes.scores.figure.spots[:, 0], spots)

    classify = driver.workspace("classify")
    pick(driver, classify, "Complex Normal")
    sample = ss.sample_of(driver.study)
    result = ss.cross_validate(ss.ComplexNormal(), sample.shapes, sample.column("folder"))
    assert [
        row[1:4] for row in classify.comparison.confusion.figure.numbers().rows
    ] == result.confusion.tolist()
    assert sum(p for _, p in classify.scores.figure.numbers().rows) == pytest.approx(1)
    driver.click(classify.comparison.confusion.view, (1, 1))
    assert (
        classify.gallery.ids
        == driver.selection.ids.tolist()
        == sample.ids[(result.predicted == "lobed") & (sample.column("folder") == "lobed")].tolist()
    )
    driver.press(classify.export_button, model := tmp_path / "leaves.shapemodel")
    assert ss.load_model(model).card["accuracy"] == result.accuracy

    driver.menu("opening.open_files", example)
    driver.menu("exporting.apply_model", model)
    driver.confirm()
    done = driver.study.specimens[:54]
    assert np.mean([s.labels.get("predicted") == s.labels["species"] for s in done]) > 0.7
    printed = CliRunner().invoke(main, ["predict", str(model), str(example)]).stdout.splitlines()
    assert printed[1].split(",")[1] == done[0].labels["predicted"]


def test_the_example_opens_and_is_offered_again(driver):
    driver.press(driver.window.start_page.example)
    assert len(driver.study.specimens) == 60 and "drawn" in driver.message
    driver.key("X", "Ctrl+W")
    driver.click_cell(driver.window.start_page.recent, 0)
    assert driver.current.excluded


def test_labels_are_edited_in_the_list_and_predictions_accepted(driver, example):
    ss.write(ss.read(example).but(specimens=ss.read(example).specimens[:18]), example)
    driver.drop(example)
    view = driver.window.bench.specimens.view
    driver.click_cell(view, 0)
    driver.click_cell(view, 2, modifiers=Qt.KeyboardModifier.ShiftModifier)
    driver.click_cell(view, 1, 2, double=True)
    driver.type("<b>bog</b>")
    driver.key("Return")
    assert [s.labels["site"] for s in driver.study.specimens[:4]] == ["<b>bog</b>"] * 3 + ["valley"]
    assert "&lt;b&gt;" in view.model().index(0, 2).data(Qt.ItemDataRole.ToolTipRole)
    driver.key("Ctrl+F")
    driver.type("bog")
    assert view.model().ids == [1, 2, 3]
    driver.menu("labelling.label_selection")
    driver.confirm()
    assert "species" not in driver.study.by_id(2).labels
    classify = driver.workspace("classify", settle=False)
    pick(driver, classify, "Linear discriminant")
    driver.press(classify.accept_button)
    assert driver.study.by_id(2).labels["species"] == "lobed"
