"""Every feature at three sizes, through the Python interface and the commands."""

import warnings

import made
import numpy as np
import pytest
from measuring import command, seconds, shown, traced_peak

import shapestudio as ss
from shapestudio.study import densities, findings, models

SIZES = (50, 1000, 20_000)


def _written(study, path):
    with warnings.catch_warnings(action="ignore"):
        ss.write(study, path)
    return ss.read(path).specimens


FEATURES = {
    "align and PCA": lambda study, _: ss.morphospace(study).components,
    "eigenshapes": lambda study, _: ss.morphospace(study).eigenshapes,
    "outliers": lambda study, _: findings.find_outliers(ss.morphospace(study)),
    "ANOVA": lambda study, _: findings.find_anova(ss.morphospace(study), "log(size) + kind"),
    "groups": lambda study, _: findings.find_groups(ss.morphospace(study), "kind"),
    "two blocks": lambda study, _: findings.find_pls(ss.morphospace(study), "1-4"),
    "sphere": lambda study, _: densities.panels(ss.morphospace(study), "eigenshape"),
    "typicality": lambda study, _: densities.typicality(ss.morphospace(study)),
    "train auto": lambda study, _: models.fit(ss.lesson_of(study)),
    "validate lda": lambda study, _: ss.validate(ss.lesson_of(study), "lda", 10),
    **{
        f"write and read {name}": lambda study, folder, name=name: _written(
            study, folder / f"{len(study.rows)}.{name}"
        )
        for name in ("tps", "csv", "shapes")
    },
}


def study_of(count, points):
    shapes, labels = made.landmarks(count, points, 3, 0.01, 0.03, seed=count)
    return made.study_of(made.posed(shapes).round(5), labels)


@pytest.mark.parametrize("points", [8, 200])
@pytest.mark.parametrize("feature", FEATURES)
def test_python(record, tmp_path, feature, points):
    times = []
    for count in SIZES:
        study = study_of(count, points)
        assert FEATURES[feature](study_of(20, points), tmp_path)
        times.append(seconds(lambda: FEATURES[feature](study, tmp_path), 1))  # noqa: B023
    peak = (
        ""
        if "write" in feature
        else f"; peak {traced_peak(lambda: FEATURES[feature](study, tmp_path)):.0f} MB"
    )
    record(
        f"{feature}, {points} points",
        f"{', '.join(map(shown, times))}; last step × {times[2] / times[1]:.0f} for × 20{peak}",
    )


@pytest.mark.parametrize("count", SIZES)
def test_commands(record, tmp_path, count):
    table, study, model = (tmp_path / name for name in ("a.csv", "a.shapes", "a.shapemodel"))
    ss.write(study_of(count, 30), table)
    for words in (
        ("import", table, "-o", study),
        ("info", study),
        ("evaluate", study, "--by", "kind"),
        ("train", study, "--by", "kind", "--method", "lda", "-o", model),
        ("predict", model, study),
        ("export", study, "-o", tmp_path / "b.tps"),
        ("report", study, "-o", tmp_path / "a.html"),
    ):
        record(f"shapestudio {words[0]}, {count:,} × 30", command(*words))
    assert np.isin(ss.load_model(model).classes_, ["c0", "c1", "c2"]).all()
