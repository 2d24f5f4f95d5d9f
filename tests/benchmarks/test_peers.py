"""The Python interface beside other libraries, on the same input in the same run."""

import made
import numpy as np
import pytest
from measuring import seconds, shown
from sklearn.neighbors import KernelDensity

import shapestudio as ss
from shapestudio.files.store import Store
from shapestudio.shape.preshapes import normalised
from shapestudio.shape.spheres import to_angles
from shapestudio.stats.heatmaps import heatmap, window_around
from shapestudio.study import edits


def beside(ours, theirs):
    own, other = seconds(ours), seconds(theirs, 1)
    return f"{shown(own)} against {shown(other)}: {other / own:.3g} times as fast"


def cloud(count, seed=0, spread=0.4):
    return normalised(
        np.random.default_rng(seed).normal(0, spread, (count, 3)) + np.array([1, 0, 0])
    )


def test_alignment_and_tps_beside_ktch(record, tmp_path):
    from ktch.io import read_tps
    from ktch.landmark import GeneralizedProcrustesAnalysis

    shapes = made.posed(made.landmarks(10_000, 50, noise=0.02)[0]).round(5)
    record(
        "Alignment, 10,000 × 50, and ktch",
        beside(
            lambda: ss.align(shapes),
            lambda: GeneralizedProcrustesAnalysis().fit_transform(shapes.reshape(10_000, -1)),
        ),
    )
    ss.write(made.study_of(shapes), path := tmp_path / "a.tps")
    record(
        "Reading TPS, 10,000 × 50, and ktch", beside(lambda: ss.read(path), lambda: read_tps(path))
    )
    np.testing.assert_allclose(ss.sample_of(ss.read(path)).shapes, shapes)


def test_the_work_that_geomorph_was_timed_on(record):
    shapes, labels = made.landmarks(1000, 50, 4, 0.01, 0.02)
    shapes, sliders, columns = (
        made.posed(shapes),
        np.arange(40)[:, None] + [0, 1, 2],
        {"kind": labels},
    )
    record("1,000 × 50: alignment and PCA", shown(seconds(lambda: ss.principal_components(shapes))))
    record(
        "1,000 × 50: 40 points sliding by bending energy",
        shown(seconds(lambda: ss.align(shapes, sliders))),
    )
    record(
        "1,000 × 50: ANOVA, 999 permutations",
        shown(seconds(lambda: ss.procrustes_anova(shapes, "log(size) + kind", columns))),
    )
    assert ss.procrustes_anova(shapes, "kind", columns).table["kind"].p == 0.001


@pytest.mark.parametrize("count", [1000, 100_000])
def test_heatmaps(record, count):
    points = cloud(count)
    fitted = ss.KernelDensity("sphere").fit(points)
    window = window_around(points, fitted.radius_)
    record(
        f"256 × 256 heatmap of {count:,}",
        shown(seconds(lambda: heatmap(points, fitted.radius_, window=window))),
    )
    peak = np.exp(fitted.score_samples(cloud(3000, 1))).max()
    assert heatmap(points, fitted.radius_, window=window).values.max() == pytest.approx(
        peak, rel=0.02
    )


@pytest.mark.parametrize("count", [1000, 100_000])
@pytest.mark.parametrize("spread", [0.1, 0.4, 100])
def test_heatmaps_at_any_radius(record, count, spread):
    points, radii = cloud(count, spread=spread), (0.05, 0.3, 1, 1.7, 2.5, np.pi)
    times = [seconds(lambda radius=radius: heatmap(points, radius)) for radius in radii]
    record(f"Whole sphere, {count:,} of spread {spread}, radii 0.05 to π", [*map(shown, times)])
    found = heatmap(points, 2.5)
    cells = np.sin(found.theta)[:, None] * 2 * (np.pi / 256) ** 2
    assert np.sum(found.values * cells) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("radius", [0.05, 0.2, 0.6])
def test_densities_beside_scikit_learn(record, radius):
    data, places = cloud(10_000), cloud(10_000, 1)
    theirs = [to_angles(points)[:, ::-1] * [-1, 1] + [np.pi / 2, 0] for points in (data, places)]
    peer, ours = (
        KernelDensity(bandwidth=radius, kernel="epanechnikov", metric="haversine"),
        ss.KernelDensity("sphere", radius),
    )
    record(
        f"10,000 from 10,000, radius {radius}, and scikit-learn",
        beside(
            lambda: ours.fit(data).score_samples(places),
            lambda: peer.fit(theirs[0]).score_samples(theirs[1]),
        ),
    )
    np.testing.assert_allclose(
        np.exp(ours.score_samples(places[:99])),
        np.exp(peer.score_samples(theirs[1][:99])),
        rtol=0.07,
        atol=1e-6,
    )


@pytest.mark.parametrize("count", [10_000, 100_000])
def test_a_large_study(record, tmp_path, count):
    study = made.study_of(*made.landmarks(count, 50, 5), scale=0.1)
    ss.write(
        study.updated(s.but(photo=tmp_path / "photos" / f"{s.name}.jpg") for s in study.specimens),
        path := tmp_path / "a.shapes",
    )
    del study
    record(f"Opening a study of {count:,} × 50", shown(seconds(lambda: ss.read(path))))
    with Store(path) as store:
        record(
            "  and committing one edit",
            shown(seconds(lambda: store.update(lambda now: edits.mirror(now, [77])), 9)),
        )
    assert ss.read(path).by_id(77).mirrored
