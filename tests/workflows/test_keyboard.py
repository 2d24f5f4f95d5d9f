"""Everything is within reach of the keyboard, and the window comes back as it was left."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QSlider,
    QSplitter,
    QTabBar,
    QWidget,
)

import shapestudio as ss
from shapestudio.gui.window import Window
from shapestudio.study import edits

CONTROLS = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QSlider, QTabBar)


@pytest.fixture
def leaves(driver, example):
    ss.write(edits.remove(ss.read(example), range(13, 61)), example)
    driver.drop(example)


def unreached(driver):
    """The controls in view that Tab never comes to. One of a group stands for it."""
    reached = []
    for _ in range(100):
        driver.key("Tab", settle=False)
        reached.append(QApplication.focusWidget())
    groups = {w.group() for w in reached if isinstance(w, QAbstractButton)} - {None}
    return [
        widget.accessibleName() or widget.toolTip() or widget
        for widget in driver.window.bench.findChildren(QWidget)
        if isinstance(widget, (*CONTROLS, QAbstractScrollArea))
        and not isinstance(widget, QHeaderView)
        and not isinstance(widget.parent(), CONTROLS)
        and widget.isVisible()
        and widget.isEnabled()
        and widget not in reached
        and not (isinstance(widget, QAbstractButton) and widget.group() in groups)
    ]


def test_tab_comes_to_every_control(driver, leaves):
    for keys in ("1", "2", "3", "4", "Ctrl+2", "Ctrl+4", "Ctrl+5"):
        driver.desk.setFocus()
        driver.key(keys)
        assert unreached(driver) == [], keys


def test_plots_tables_and_the_matrix_follow_keys(driver, leaves):
    driver.key("Ctrl+2")
    shapes = driver.window.bench.workspaces["shapes"]
    view = shapes.scores.view
    scale = view.mapping()[0][0]
    driver.key("Right", "+")
    assert shapes.under_cursor.figure.title == "Shape under the cursor"
    assert view.mapping()[0][0] == pytest.approx(1.5 * scale)
    shift = view.mapping()[1][0]
    driver.key("Alt+Right")
    assert view.mapping()[1][0] == pytest.approx(shift - 40)

    table = driver.workspace("statistics").tables[0]
    table.view.setFocus()
    driver.key("Space", "Space")
    assert driver.current.name == "leaf_12.jpg"

    classify = driver.workspace("classify")
    assert unreached(driver) == []
    classify.comparison.confusion.view.setFocus()
    driver.key("Down", "Down", "Right")
    assert "of lobed, taken for lobed" in classify.gallery_title.text()

    driver.key("Ctrl+F")
    driver.type("_07")
    driver.key("Return", "Return")
    assert (driver.window.bench.showing, driver.selection.current) == ("digitize", 7)


def test_accepted_points_are_suggested_again_around_those_that_were_placed(driver, leaves):
    truth = driver.study.by_id(12).landmarks
    off = np.vstack([truth[:1], truth[1:][::-1]])
    driver.session.apply(
        "", lambda s: edits.set_fields(s, [12], landmarks=off, marks="p" + "a" * 9)
    )
    driver.selection.open(12)
    driver.settle()
    driver.press("Suggest again")
    assert driver.current.origins == ["placed", *["none"] * 9]
    driver.key("A")
    assert np.median(np.hypot(*(driver.current.landmarks - truth).T)) < 3
    driver.key("Shift+Del")
    assert not driver.current.placed.any()


def test_the_layout_and_the_place_in_a_study_come_back(driver, leaves, example):
    driver.window.resize(760, 600)
    driver.key("N", "N", "Ctrl+2")
    handle = driver.window.bench.findChild(QSplitter).handle(1)
    QTest.mousePress(handle, Qt.MouseButton.LeftButton)
    QTest.mouseMove(handle, handle.rect().center() + QPoint(-30, 0))
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton)
    driver.settle()
    before = driver.window.height(), driver.window.bench.specimens.width()
    driver.key("Ctrl+Q")
    driver.window.deleteLater()
    driver.window = Window()
    driver.window.show()
    driver.drop(example)
    assert (driver.window.height(), driver.window.bench.specimens.width()) == before
    assert (driver.window.bench.showing, driver.selection.current) == ("shapes", 3)
