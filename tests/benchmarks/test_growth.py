"""Every feature at three sizes, through the Python interface and the commands."""

import os
import warnings
from dataclasses import replace
from functools import cache

import made
import numpy as np
import pytest
from measuring import command, growth, seconds, traced_peak
from PIL import Image

import shapestudio as ss
from shapestudio.stats.methods import METHODS
from shapestudio.study import densities, edits, findings, labels, models, suggestions

SIZES = (50, 1000, 20_000)
both_widths = pytest.mark.parametrize("points", [8, 200])


@cache
def study_of(count, points):
    shapes, kinds = made.landmarks(count, points, 3, 0.01, 0.03, seed=count)
    study = made.study_of(made.posed(shapes).round(5), kinds)
    study = labels.set_labels(study, {id: {"twin": str((id - 1) // 2)} for id in study.rows})
    pairs = tuple((n, n + 1) for n in range(0, points, 2))
    return study.but(scheme=replace(study.scheme, pairs=pairs))


@pytest.fixture(autouse=True, scope="module")
def _let_go():
    yield
    study_of.cache_clear()


def on_space(find, *arguments):
    return lambda study: find(ss.morphospace(study), *arguments)


def slid(study):
    sliders = tuple((n, n + 1, n + 2) for n in range(0, len(study.scheme.landmarks) - 2, 4))
    return ss.morphospace(study.but(scheme=replace(study.scheme, sliders=sliders)))


def estimated(study):
    def gapped(specimen):
        return edits.with_points(specimen, {specimen.id % 7: None})

    return edits.estimate(edits.change(study, list(study.rows)[::10], gapped), study.rows)


ANALYSES = {
    "align and PCA": on_space(lambda space: space.components),
    "eigenshapes": on_space(lambda space: space.eigenshapes),
    "sliding": slid,
    "estimating points": estimated,
    "outliers": on_space(findings.find_outliers),
    "ANOVA": on_space(findings.find_anova, "log(size) + kind"),
    "groups": on_space(findings.find_groups, "kind"),
    "allometry": on_space(findings.find_allometry),
    "symmetry": on_space(findings.find_symmetry),
    "measurement error": on_space(findings.find_error, "twin"),
    "two blocks": on_space(findings.find_pls, "1-4"),
    "sphere": on_space(densities.panels, "eigenshape"),
    "projective spheres": on_space(
        lambda space: densities.panels(
            space, "projective", points=densities.proposed_points(space, "projective")
        )
    ),
    "typicality": on_space(densities.typicality),
    "validate lda": lambda study: ss.validate(ss.lesson_of(study), "lda", 10),
    **{
        f"train {method}": lambda study, method=method: models.fit(ss.lesson_of(study), method)
        for method in METHODS
        if method != "fragments"
    },
}
ON_OUTLINES = {
    "matching start points": ss.morphospace,
    "Fourier": on_space(findings.find_fourier),
    "train fragments": lambda study: models.fit(ss.lesson_of(study), "fragments"),
}


def report(record, name, work, inputs):
    """``inputs`` gives a fresh one for a number of specimens, so that no cache is warm."""
    assert work(inputs(20))
    times = [seconds(lambda given=given: work(given), 1) for given in map(inputs, SIZES)]
    largest = inputs(SIZES[-1])
    record(name, f"{growth(times)}; peak {traced_peak(lambda: work(largest)):.0f} MB")


@both_widths
@pytest.mark.parametrize("name", ANALYSES)
def test_analyses(record, name, points):
    report(record, f"{name}, {points} points", ANALYSES[name], lambda n: study_of(n, points))


@pytest.mark.parametrize("name", ON_OUTLINES)
def test_outlines(record, name):
    def outlines(count):
        return made.study_of(*made.outlines(count, 200, 3, 0.05, seed=count), outlines=True)

    report(record, f"{name}, outlines", ON_OUTLINES[name], outlines)


@pytest.mark.parametrize(("name", "kind"), made.TARGETS)
@both_widths
def test_formats(record, tmp_path, name, kind, points):
    # A workbook, or a line for each point, of 4 million points takes minutes and says no more.
    sizes = (50, 250, 5000) if points > 8 and (kind or name[2:] in ("xlsx", "xml")) else SIZES
    writing, reading, path = [], [], tmp_path / name
    for study in (study_of(count, points) for count in sizes):
        path.unlink(missing_ok=True)
        with warnings.catch_warnings(action="ignore"):
            writing.append(seconds(lambda study=study: ss.write(study, path, kind), 1))
        reading.append(seconds(lambda: ss.read(path), 1))
    about = f"{kind or name[2:]}, up to {sizes[-1]:,} × {points}"
    record(f"write {about}", growth(writing))
    record(f"read {about}", f"{growth(reading)}; by command {command('info', path)}")
    assert len(ss.read(path).specimens) == sizes[-1]


def report_commands(record, about, runs):
    """``runs`` has, for each size, the commands to run in turn."""
    costs = [[command(*words) for words in commands] for commands in runs]
    for words, each in zip(runs[0], zip(*costs, strict=True), strict=True):
        peaks = ", ".join(str(cost.megabytes) for cost in each)
        record(
            f"shapestudio {words[0]}, {about}", f"{growth([c.time for c in each])}; peak {peaks} MB"
        )


@both_widths
def test_commands(record, tmp_path, points):
    runs = []
    for count in SIZES:
        table, study, model = (tmp_path / f"{count}.{s}" for s in ("csv", "shapes", "shapemodel"))
        ss.write(study_of(count, points), table)
        runs.append(
            [
                ("import", table, "-o", study),
                ("info", study),
                ("evaluate", study, "--by", "kind"),
                ("train", study, "--by", "kind", "--method", "lda", "-o", model),
                ("predict", model, study),
                ("export", study, "-o", tmp_path / "b.tps"),
                ("report", study, "-o", tmp_path / "a.html"),
            ]
        )
    report_commands(record, f"{points} points", runs)
    assert np.isin(ss.load_model(model).classes_, ["c0", "c1", "c2"]).all()


def test_commands_on_photos(record, tmp_path):
    rings, kinds = made.outlines(50, 100, 2)
    for number, ring in enumerate(rings):
        Image.fromarray(made.filled(ring * 30 + 50, (100, 100))).save(tmp_path / f"{number}.png")
    model = ss.train_model(made.study_of(rings, kinds, outlines=True), method="lda")
    ss.save_model(model, tmp_path / "m.shapemodel")
    runs = []
    for count in SIZES:
        (folder := tmp_path / str(count)).mkdir()
        for number in range(count):
            os.link(tmp_path / f"{number % 50}.png", folder / f"{number}.png")
        study = folder.with_suffix(".shapes")
        runs.append(
            [
                ("import", folder, "-o", study),
                ("trace", study),
                ("predict", tmp_path / "m.shapemodel", folder),
            ]
        )
    report_commands(record, "masks", runs)
    assert all(specimen.outline is not None for specimen in ss.read(study).specimens)


def test_suggesting_by_command(record, example):
    """Five specimens teach and 50 get suggestions, in studies whose others are finished."""
    leaves, runs = ss.read(example), []
    for count in SIZES:
        blank = np.full((10, 2), np.nan)
        finished = (leaves.specimens[n % 5].but(id=n + 100, photo=None) for n in range(count))
        waiting = (specimen.but(landmarks=blank) for specimen in leaves.specimens[5:55])
        path = example.with_name(f"{count}.shapes")
        ss.write(leaves.but(specimens=(*leaves.specimens[:5], *finished, *waiting)), path)
        runs.append([("suggest", path)])
    report_commands(record, "50 photos", runs)
    assert len(suggestions.acceptable(ss.read(path))) == 50
