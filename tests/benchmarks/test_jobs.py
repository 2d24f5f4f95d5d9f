"""Three whole jobs on the public data, at two sizes and in both themes.

Each step leaves a screenshot in the test's folder; `--basetemp` says where those are.
"""

import csv
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import numpy as np
import pytest
from measuring import as_launched, stalls  # noqa: F401
from real_data import data, rows

import shapestudio as ss

pytestmark = [
    pytest.mark.parametrize("theme", ["light", "dark"]),
    pytest.mark.parametrize("size", ["1366x768", "1920x1080"]),
]


@pytest.fixture
def step(driver, record, tmp_path, size, theme):
    window, numbers, (width, height) = driver.window, count(1), map(int, size.split("x"))
    window.setGeometry(0, 0, width, height)
    driver.menu(f"viewing.theme:{theme}")

    @contextmanager
    def taken(name):
        with stalls() as watch:
            yield
        driver.pause(80)
        picture = window.screen().grabWindow(0, 0, 0, width, height)
        picture.save(str(tmp_path / f"{next(numbers):02} {name}.png"))
        record(f"{size}, {theme}: {name}", str(watch))
        assert (window.width(), window.height()) == (width, height)

    return taken


def points_by_name(name):
    study = ss.read(data("photos", name, "landmarks.csv"))
    return {specimen.name: specimen.landmarks for specimen in study.specimens}


def miss(specimen, truth):
    true = truth[specimen.photo.name]
    return np.hypot(*(specimen.landmarks - true).T).mean() / np.ptp(true, axis=0).max()


def test_from_photos_of_leaves_to_a_report(driver, step, tmp_path):
    truth = points_by_name("grape_leaves")
    with step("open the photos"):
        driver.drop(data("photos", "grape_leaves", "images"))
    with step("click the first leaf"):
        for point in truth[driver.current.name]:
            driver.click(driver.desk, point, settle=False)
            driver.pause(50)
    with step("name a landmark"):
        driver.key("Ctrl+K")
        driver.click_cell(driver.form.landmarks, 0)
        driver.type("petiole")
    driver.key("Return")
    driver.confirm()
    assert driver.study.scheme.names[0] == "petiole"
    with step("see suggestions on the second"):
        driver.key("N")
    with step("click four more"):
        for _ in range(4):
            for point in truth[driver.current.name]:
                driver.click(driver.desk, point)
            driver.key("N")
    with step("suggest for all"):
        driver.key("Ctrl+G")
    with step("accept in bulk"):
        driver.press("Accept in bulk…")
    with step("look at the less sure"):
        driver.confirm()
    with step("accept those that were found"):
        while driver.current.suggested:
            driver.key("Return" if driver.current.suggested.found else "N")
    with step("drop the labels"):
        driver.drop(data("photos", "grape_leaves", "labels.csv"))
    with step("find the outliers"):
        statistics = driver.workspace("statistics")
    before = np.mean([miss(s, truth) for s in driver.study.specimens if s.placed.all()])
    for id in statistics.tables[0].table.ids[:2]:
        with step("open an outlier"):
            driver.workspace("statistics")
            driver.click_cell(statistics.tables[0].view, statistics.tables[0].table.ids.index(id))
            driver.key("Return")
        with step("suggest again, from four clicks"):
            driver.key("R")
            for index in (0, 8, 15, 23):
                driver.click_cell(driver.digitize.points.panel.list, index)
                driver.click(driver.desk, truth[driver.current.name][index])
        with step("visit the doubtful points"):
            while (points := driver.digitize.points).proposals.doubtful():
                driver.key("D")
                driver.click(driver.desk, truth[driver.current.name][points.armed])
        driver.key("A")
        assert miss(driver.current, truth) < 0.05
    assert np.mean([miss(s, truth) for s in driver.study.specimens if s.placed.all()]) < before
    with step("test for differences"):
        driver.key("Ctrl+5", "Right")
    with step("compare the groups"):
        driver.key("Right")
    with step("export a figure"):
        driver.press(statistics.plot.export_button, tmp_path / "groups.svg")
    with step("export the report"):
        driver.menu("exporting.export_report", tmp_path / "report.html")
    assert "wine" in (tmp_path / "groups.svg").read_text("utf-8")
    assert "Not analysed" not in (tmp_path / "report.html").read_text("utf-8")


def test_from_silhouettes_to_a_model_that_runs_elsewhere(driver, step, record, tmp_path):
    import onnxruntime

    with step("open the masks"):
        driver.drop(data("eth80", "masks"))
    with step("trace all"):
        driver.key("Ctrl+T")
    driver.confirm()
    with step("drop the labels"):
        driver.drop(data("eth80", "labels.csv"))
    with step("open Classify"):
        classify = driver.workspace("classify", settle=False)
        driver.until(lambda: classify.individual.isVisible() and classify.comparison.lesson)
    results = classify.comparison
    with step("compare by object"):
        driver.choose(classify.individual, "object", settle=False)
        driver.until(lambda: results.lesson.group == "object" and len(results.results) > 1, 600)
        driver.until(lambda: driver.key("Esc", settle=False) or results.resume.isVisible())
        driver.settle()
    assert results.results["fragments"].folds == 80 and results.results["fragments"].accuracy > 0.93
    with step("look at the mistakes"):
        driver.click(results.confusion.view, (7, 0))
    assert {driver.study.by_id(id).labels["class"] for id in classify.gallery.ids} == {"apple"}
    with step("export the model"):
        for name in ("eth.shapemodel", "eth.onnx"):
            driver.press(classify.export_button, tmp_path / name)
    command = [sys.executable, "-m", "shapestudio", "predict", tmp_path / "eth.shapemodel"]
    printed = subprocess.check_output([*command, data("eth80", "photos")], text=True)
    found = {row["photo"]: row["predicted"] for row in csv.DictReader(printed.splitlines())}
    runtime = onnxruntime.InferenceSession(tmp_path / "eth.onnx")
    classes = np.array(json.loads(runtime.get_modelmeta().custom_metadata_map["classes"]))
    outlines = [ss.trace_outline(ss.read_photo(data("eth80", "photos", n)), 400) for n in found]
    (chances,) = runtime.run(["probabilities"], {"shapes": np.array(outlines, "float32")})
    assert np.mean(classes[chances.argmax(axis=1)] == list(found.values())) > 0.99
    truth = {row["photo"][:-4]: row["class"] for row in rows("eth80", "labels.csv")}
    right = np.mean([label == truth[name[:-4]] for name, label in found.items()])
    record("  photos of the objects that it was trained on, classed rightly", f"{right:.1%}")
    assert right > 0.85


def test_a_colleagues_half_finished_tps_file(driver, step, tmp_path):
    source, truth = data("photos", "fly_wings", "wings.tps"), points_by_name("fly_wings")
    records = re.split(r"(?=LM=)", source.read_text().replace("IMAGE=", "IMAGE=D:\\lab\\"))[1:]
    blank = ["LM=0\n" + record[record.index("IMAGE=") :] for record in records[29:]]
    (theirs := tmp_path / "in" / "theirs.tps").parent.mkdir()
    theirs.write_text("".join(records[:29] + blank))
    with step("drop the file"):
        driver.drop(theirs)
    with step("find the photos"):
        driver.press(driver.form.find_button, source.parent)
    with step("import"):
        driver.confirm()
    with step("go to the first unfinished wing"):
        driver.key("Shift+N")
    with step("accept the rest, one at a time"):
        driver.key(*["Return"] * 29)
    assert max(miss(specimen, truth) for specimen in driver.study.specimens) < 0.02
    with step("explore eigenshapes"):
        shapes = driver.workspace("shapes")
        driver.hover(shapes.scores.view, shapes.scores.figure.spots[5, 0])
    with step("open Density"):
        density = driver.workspace("density")
    with step("projective marginals"):
        driver.choose(density.kind, "projective")
    assert len(density.drawn) == 2
    with step("export"):
        driver.key("Ctrl+E")
    with step("hand it back"):
        driver.confirm(tmp_path / "back.tps")
    numbers = re.compile(r"(?m)^[-\d]\S* \S+")
    old, new = (np.loadtxt(numbers.findall(p.read_text())) for p in (theirs, tmp_path / "back.tps"))
    assert len(new) == 58 * 12 and (new[: len(old)] == old).all()
