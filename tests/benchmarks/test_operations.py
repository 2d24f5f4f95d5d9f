"""Every operation of the window: its time, its longest stall, and whether it could be cancelled."""

from contextlib import contextmanager
from dataclasses import replace

import made
import pytest
from measuring import as_launched, resident, shown, stalls  # noqa: F401

import shapestudio as ss

SIZES = [(50, 200), (1000, 50), (20_000, 8), (20_000, 200)]


@pytest.fixture
def timed(record, driver, count, points):
    @contextmanager
    def measure(name):
        with stalls(driver.window.activity) as watch:
            yield
        record(f"{count:,} × {points}: {name}", str(watch))

    return measure


@pytest.fixture
def path(tmp_path, count, points):
    shapes, labels = made.landmarks(count, points, 3, 0.02, 0.03, seed=count)
    study = made.study_of(made.posed(shapes).round(5), labels)
    paired = replace(study.scheme, pairs=tuple((n, n + 1) for n in range(0, points, 2)))
    ss.write(study.but(scheme=paired), tmp_path / "a.shapes")
    return tmp_path / "a.shapes"


@pytest.mark.parametrize(("count", "points"), SIZES)
def test_edits_and_files(driver, timed, path, count):
    with timed("open"):
        driver.drop(path)
    specimens = driver.window.bench.specimens
    for name, keys in (
        ("next specimen", "N"),
        ("next unfinished", "Shift+N"),
        ("select all", "Ctrl+A"),
        ("mirror all", "M"),
        ("undo", "Ctrl+Z"),
        ("remove all", "Ctrl+Del"),
        ("undo that", "Ctrl+Z"),
        ("select all again", "Ctrl+A"),
    ):
        with timed(name):
            driver.key(keys)
    with timed("label all"):
        driver.key("L")
        driver.form.findChildren(type(specimens.filter))[-1].setText("batch")
        driver.confirm()
    with timed("filter the list"):
        driver.type("s1", specimens.filter)
        driver.settle()
    with timed("clear the filter and sort"):
        specimens.filter.clear()
        driver.choose(specimens.order, "name")
    for theme in ("dark", "light"):
        with timed(f"{theme} theme"):
            driver.menu(f"viewing.theme:{theme}")
    for id in (
        "editing.edit_scheme",
        "viewing.shortcuts",
        "labelling.cut_names",
        "keeping.restore",
    ):
        with timed(f"dialog {id}"):
            driver.menu(id)
            driver.form.reject()
            driver.focus()
    for kind, name in (("tps", "a.tps"), ("wide", "a.csv"), ("coco", "a.json")):
        with timed(f"export {name}"):
            driver.menu("exporting.export_data")
            driver.choose(driver.form.findChildren(type(specimens.order))[1], kind)
            driver.confirm(path.with_name(name))
    with timed("save as"):
        driver.menu("keeping.save_as", path.with_name("b.shapes"))
    with timed("close"):
        driver.key("Ctrl+W")
    for name in ("a.tps", "a.csv", "a.json"):
        with timed(f"import {name}"):
            driver.drop(path.with_name(name))
            driver.confirm()
        assert len(driver.study.specimens) == count
        driver.key("Ctrl+W")


@pytest.mark.parametrize(("count", "points"), SIZES)
def test_analyses(driver, timed, path, count):
    driver.drop(path)
    shapes = driver.workspace("shapes")
    with timed("principal components"):
        driver.choose(shapes.basis, "pca")
    with timed("hulls and small shapes"):
        driver.choose(shapes.enclose, "hulls")
        driver.press(shapes.small_shapes)
    with timed("spline grid"):
        driver.choose(shapes.under_cursor.style_choice, "grid")
    for plot, suffixes in ((shapes.cloud, "png svg pdf csv"), (shapes.under_cursor, "gif")):
        for suffix in suffixes.split():
            with timed(f"export a figure as {suffix}"):
                driver.press(plot.export_button, path.with_name(f"figure.{suffix}"))
    with timed("Density"):
        density = driver.workspace("density")
    for kind in ("triangle", "projective"):
        with timed(f"{kind} sphere"):
            driver.choose(density.kind, kind)
    with timed("cap histogram"):
        driver.choose(density.kernel, "cap")
    with timed("Statistics"):
        statistics = driver.workspace("statistics")
    statistics.block.setText("1-4")
    for name in list(statistics.analyses)[1:]:
        with timed(name):
            driver.key("Right")
    with timed("Classify, until the first method is validated"):
        classify = driver.workspace("classify", settle=False)
        driver.until(lambda: classify.map.figure.marks and classify.comparison.results, 600)
    classify.comparison.task.cancel()
    with timed("export a model"):
        driver.press(classify.export_button, model := path.with_name("a.shapemodel"))
    with timed("export predictions"):
        driver.press(classify.predictions_button, path.with_name("predictions.csv"))
    driver.workspace("shapes")
    with timed("apply a model"):
        driver.menu("exporting.apply_model", model)
        driver.confirm()
    with timed("report"):
        driver.menu("exporting.export_report", path.with_name("report.html"))
    assert sum("predicted" in s.labels for s in driver.study.specimens) > 0.9 * count
    assert "Procrustes ANOVA" in path.with_name("report.html").read_text("utf-8")
