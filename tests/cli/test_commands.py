import html
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from commanding import apart, run, table
from real_data import ROOT

import shapestudio as ss
from shapestudio.study import edits, labels


def test_from_a_folder_to_predictions_on_raw_photos(folder, example, tmp_path):
    study, model = tmp_path / "s.shapes", tmp_path / "m.shapemodel"
    run("import", folder, "-o", study)
    traced = run("trace", study, "--points", 200)
    assert "Traced 18 outlines" in traced.stdout and "bad.jpg" in traced.stderr
    assert "Traced 0 outlines" in run("trace", study).stdout
    assert ss.read(study).specimens[0].outline.shape == (200, 2)
    assert (
        json.loads(run("evaluate", study, "--by", "folder", "--json", "--folds", 3).stdout)[
            "accuracy"
        ]
        > 0.85
    )
    run("train", study, "--by", "folder", "--method", "fragments", "-o", model)
    assert json.loads(run("info", model).stdout)["specimens"] == {
        "lance": 6,
        "lobed": 6,
        "ovate": 6,
    }
    new = ss.read(example).specimens[30:39]
    rows = table(run("predict", model, *(s.photo for s in new), folder / "ovate" / "bad.jpg"))
    by_name = {row["specimen"]: row for row in rows}
    assert np.mean([by_name[s.name]["predicted"] == s.labels["species"] for s in new]) > 0.85
    assert "cannot be read" in by_name["bad.jpg"]["note"]


def test_a_model_from_a_tps_file_is_right_on_clicked_points_and_refuses_the_other_hand(
    example, tmp_path
):
    tps, model = tmp_path / "far" / "a.tps", tmp_path / "m.shapemodel"
    assert "does not keep" in run("export", example, "-o", tps).stderr
    run("export", example, "-o", tmp_path / "sizes.csv", "--what", "sizes")
    tps.write_text(re.sub("IMAGE=.*\n", "", tps.read_text()))
    run(
        "train",
        tps,
        "--labels",
        tmp_path / "sizes.csv",
        "--by",
        "species",
        "--method",
        "normal",
        "-o",
        model,
    )
    rows, specimens = table(run("predict", model, example)), ss.read(example).specimens
    assert (
        np.mean(
            [
                row["predicted"] == s.labels["species"]
                for row, s in zip(rows[:54], specimens, strict=False)
            ]
        )
        > 0.9
    )
    assert "no landmarks" in rows[-1]["note"]
    assert "mirrored" in run("predict", model, tps, "--y-axis", "down", code=2).stderr
    run("predict", model, example, "-o", out := tmp_path / "out.csv")
    whole = out.read_text()
    out.write_text(whole[: len(whole) // 2])
    assert "there already" in run("predict", model, example, "-o", out).stderr
    assert out.read_text() == whole
    run("predict", model, tps, "--y-axis", "down", "-o", out, code=2)
    assert out.read_text() == whole
    out.write_text("one line of notes")
    assert "something else" in run("predict", model, example, "-o", out, code=2).stderr
    assert out.read_text() == "one line of notes"


def test_suggestions_wait_to_be_accepted_and_travel_with_a_model(example, tmp_path):
    study = ss.read(example)
    ss.write(edits.place(edits.remove(study, range(16, 58)), 60, 4, np.array([300.0, 80])), example)
    run("suggest", example)
    waiting = ss.read(example)
    sureness = [s.suggested.overall for s in waiting.specimens[15:]]
    assert sureness == sorted(sureness) and len(ss.sample_of(waiting).ids) == 15
    run("suggest", example, "--accept", "--min-confidence", 0)
    done = ss.read(example).by_id(60)
    assert done.origins[3:5] == ["accepted", "placed"] and done.landmarks[4].tolist() == [300, 80]
    ss.write(edits.remove(study, range(31, 61)), example)
    run(
        "train",
        example,
        "--by",
        "species",
        "--method",
        "lda",
        "--suggester",
        "-o",
        tmp_path / "m.shapemodel",
    )
    rows = table(
        run("predict", tmp_path / "m.shapemodel", *(s.photo for s in study.specimens[33:36]))
    )
    assert [row["predicted"] for row in rows] == ["lance", "lobed", "ovate"]


@pytest.mark.usefixtures("with_qt")
def test_the_report_needs_no_display_keeps_text_as_text_and_its_script_gives_its_numbers(
    example, tmp_path
):
    study = ss.read(example)
    ss.write(
        labels.set_label(
            edits.remove(study, range(25, 61)), range(1, 25, 3), "species", "<script>x</script>"
        ),
        example,
    )
    made = apart(
        "-m", "shapestudio", "report", example, "-o", tmp_path / "r.html", "--by", "species"
    )
    assert made.returncode == 0, made.stderr
    page = (tmp_path / "r.html").read_text()
    assert "<script>" not in page and "Not analysed" not in page and str(tmp_path) not in page
    assert page.count("data:image/svg+xml") > 10
    script = html.unescape(re.search(r'<pre id="script">(.*)</pre>', page, re.S)[1])
    printed = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    numbers = re.findall(r"<td>(-?[\d.e-]+)</td>", page)
    assert len(numbers) > 100 and set(numbers) <= set(printed.split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["info", "nothing.tps"], "nothing.tps cannot be read"),
        (["evaluate", "{}", "--by", "colour"], "The columns are species and site"),
        (["evaluate", "{}", "--by", "species", "--method", "fragments"], "need outlines"),
        (["export", "{}", "-o", "a.doc"], "must end in one of"),
        (["export", "{}", "-o", "{}"], "is a study"),
        (["predict", "{}", "{}"], "not a ShapeStudio model"),
        (["evalute"], "not a file, a folder or a command"),
    ],
)
def test_bad_input_exits_2_with_one_message(example, words, message):
    result = run(*(word.format(example) for word in words), code=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
@pytest.mark.parametrize("environment", [{}, {"QT_QPA_PLATFORM": "nonesuch"}])
@pytest.mark.usefixtures("with_qt")
def test_with_no_display_the_window_says_what_works(environment):
    result = apart("-m", "shapestudio", **environment)
    assert (
        result.returncode == 2 and "evaluate" in result.stderr and "Traceback" not in result.stderr
    )


def test_a_missing_qt_library_is_named(tmp_path):
    (tmp_path / "PySide6.py").write_text(
        "raise ImportError('libEGL.so.1: cannot open shared object file')"
    )
    result = apart("-m", "shapestudio", PYTHONPATH=str(tmp_path))
    assert (
        result.returncode == 2
        and "libEGL.so.1" in result.stderr
        and "apt-get install libegl1" in result.stderr
    )


@pytest.mark.usefixtures("with_qt")
def test_every_public_name_loads_without_qt_and_help_without_numpy():
    assert (
        apart(
            "-c",
            "import sys, shapestudio as s; [getattr(s, n) for n in s.__all__]; "
            "sys.exit('PySide6' in sys.modules)",
        ).returncode
        == 0
    )
    assert (
        apart(
            "-c",
            "import sys, shapestudio.cli.main, shapestudio.gui.window; sys.exit('numpy' in "
            "sys.modules)",
        ).returncode
        == 0
    )


def test_a_built_wheel_runs_the_example_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    code = (
        "import shapestudio.assets as a, shapestudio.cli.main as m;"
        "print(a.ICONS, (a.ICONS / 'shapestudio.svg').exists()); m.main(['example', 'here'])"
    )
    result = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path / "site",
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"{tmp_path / 'site' / 'shapestudio' / 'icons'} True" in result.stdout
    assert len(ss.read(tmp_path / "site" / "here" / "example.shapes").specimens) == 60
