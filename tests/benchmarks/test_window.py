import os
import subprocess
import sys
from itertools import count as counter

import made
import numpy as np
import pytest
from driving import NONE
from measuring import as_launched, resident, seconds, shown, stalls  # noqa: F401
from PIL import Image
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

import shapestudio as ss
from shapestudio.study.edits import place

_LAUNCH = """
import os
from shapestudio.gui.start_page import StartPage
StartPage.paintEvent = lambda *_: os._exit(0)
from shapestudio.cli.main import main
main([])
"""


def frame(act, repeats=15):
    """The median time of an action and of the painting that it causes."""
    turns = counter()

    def work():
        act(next(turns))
        QApplication.processEvents()
        QApplication.processEvents()

    return shown(seconds(work, repeats))


def test_starting(record, driver):
    for name, words in (
        ("Launch to the painted start page", ["-c", _LAUNCH]),
        ("shapestudio --help", ["-m", "shapestudio", "--help"]),
    ):
        record(
            name,
            shown(
                seconds(
                    lambda words=words: subprocess.run(
                        [sys.executable, *words], check=True, capture_output=True
                    )
                )
            ),
        )
    driver.window.start_page.example.click()
    record(
        "Drawing and opening the example",
        shown(seconds(lambda: driver.until(lambda: driver.window.bench and driver.desk.photo), 1)),
    )


@pytest.mark.parametrize(("count", "points"), [(50, 200), (1000, 50), (20_000, 8), (20_000, 50)])
def test_plots(record, driver, tmp_path, count, points):
    shapes, labels = made.landmarks(count, points, 3, 0.02, 0.03, seed=count)
    ss.write(made.study_of(made.posed(shapes), labels), tmp_path / "a.shapes")
    size, worst = f"{count:,} × {points}", {}
    with stalls() as watch:
        driver.drop(tmp_path / "a.shapes")
    worst["open"] = watch.longest
    for name in ("density", "statistics", "classify", "shapes"):
        with stalls() as watch:
            space = driver.workspace(name, settle=name != "classify")
            driver.until(
                lambda space=space, name=name: name != "classify" or space.map.figure.marks
            )
        worst[name] = watch.longest
    view, spots = space.scores.view, space.scores.figure.spots[:, 0]
    low, high = spots.min(axis=0), spots.max(axis=0)
    record(f"{size}: hover", frame(lambda n: driver.hover(view, spots[n])))
    record(f"{size}: select", frame(lambda n: driver.click(view, spots[n], settle=False)))
    record(
        f"{size}: lasso half",
        frame(
            lambda n: driver.drag(
                view, low, (n * 1e-4, low[1]), (0, high[1]), (low[0], high[1]), settle=False
            )
        ),
    )
    assert count / 4 < len(driver.selection.ids) < count

    def edit():
        before = space.scores.figure
        driver.session.apply(
            "Move", lambda study: place(study, 1, 0, study.by_id(1).landmarks[0] + 0.01)
        )
        while space.scores.figure is before:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()

    driver.selection.select([1])
    record(f"{size}: from an edit to redrawn plots", shown(seconds(edit, 7)))
    with stalls() as watch:
        driver.key("Ctrl+A", "X", "Ctrl+Z")
    worst["edit all"] = watch.longest
    record(
        f"{size}: longest stalls", ", ".join(f"{name} {shown(gap)}" for name, gap in worst.items())
    )


def test_large_photos(record, driver, drawn_example, tmp_path):
    (tmp_path / "big").mkdir()
    for leaf in ss.read(drawn_example).specimens[:5]:
        Image.open(leaf.photo).resize((6000, 4000)).save(tmp_path / "big" / leaf.name)
    with stalls() as watch:
        driver.drop(tmp_path / "big")
    desk, middle = driver.desk, np.array([3000.0, 2000])
    driver.click(desk, middle, middle + 500, middle - (400, 0))
    record("24 MP: zoom", frame(lambda n: driver.wheel(desk, middle, 1)))
    record("24 MP: pan", frame(lambda n: desk.pan(np.array([5, 3]))))
    desk.fit()
    driver.mouse(desk, "Press", middle)
    record("24 MP: drag", frame(lambda n: driver.mouse(desk, "Move", middle + 30 * n)))
    driver.mouse(desk, "Release", middle, NONE)
    driver.settle()
    record("24 MP: next photo", frame(lambda n: driver.key("N", settle=False), 1))
    assert desk.photo is driver.digitize.photos.known[driver.current.photo]
    with stalls() as more:
        driver.settle()
        driver.key("N", "T", "N")
    record(
        "24 MP: longest stall, opening; suggesting and tracing",
        f"{shown(watch.longest)}; {shown(more.longest)}",
    )


def test_a_200_megapixel_scan(record, driver, tmp_path):
    Image.fromarray(made.picture([])).resize((16_400, 12_200)).save(tmp_path / "scan.jpg")
    with stalls() as watch:
        time = seconds(lambda: driver.drop(tmp_path / "scan.jpg"), 1)
    record("200 MP: open, longest stall", f"{shown(time)}, {shown(watch.longest)}")
    assert driver.desk.photo.stamp.width == 16_400


def test_ten_thousand_photos(record, driver, example, tmp_path):
    (tmp_path / "many").mkdir()
    photos = [leaf.photo for leaf in ss.read(example).specimens]
    for number in range(10_000):
        os.link(photos[number % 60], tmp_path / "many" / f"{number}.jpg")
    before = resident()
    driver.window.open_paths([tmp_path / "many"])
    time = seconds(lambda: driver.until(lambda: driver.window.bench and driver.desk.photo), 1)
    driver.settle()
    record(
        "A folder of 10,000 photos: usable; memory before and after",
        f"{shown(time)}; {before} and {resident()} MB",
    )
    assert len(driver.study.specimens) == 10_000


def test_memory_levels_off(record, driver, example):
    driver.drop(example)
    readings = []
    for turn in range(1200):
        driver.key("N" if turn // 53 % 2 == 0 else "P")
        if turn % 10 == 9:
            driver.key("M", "Ctrl+Z", "Ctrl+2", "Ctrl+4", "Ctrl+5", "Ctrl+1")
        readings += [resident()] if turn % 300 == 299 else []
    record("Memory after each 300 photos and 120 switches, MB", readings)
    assert readings[-1] < readings[1] * 1.15
