import made
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from real_data import data
from scipy.special import gammaln
from scipy.stats import special_ortho_group, vonmises_fisher

import shapestudio as ss
from shapestudio.shape.spheres import (
    eigenshape_sphere,
    from_angles,
    projective_spheres,
    triangle_sphere,
)
from shapestudio.stats.heatmaps import WHOLE, heatmap, window_around


def lattice(count):
    """Points that each stand for the same area of the sphere."""
    steps = np.arange(count) + 0.5
    return from_angles(steps * np.pi * (3 - 5**0.5), np.arccos(1 - 2 * steps / count))


def cloud(count, centre=(1, 0, 0), kappa=20, seed=0):
    return vonmises_fisher(centre, kappa).rvs(count, random_state=seed)


@pytest.mark.parametrize("kernel", ["auto", "triweight", "uniform", "cap"])
@pytest.mark.parametrize(
    ("space", "radius"), [("sphere", 0.3), ("sphere", 2.8), ("axes", 0.3), ("axes", np.pi / 2)]
)
def test_it_integrates_to_one_at_the_pole_and_on_the_seam(space, radius, kernel):
    points = np.vstack([cloud(5, (0, 0, 1)), cloud(5, (-1, 0, 0)), [[0, 0, 1]]])
    density = np.exp(
        ss.KernelDensity(space, radius, kernel).fit(points).score_samples(lattice(30_000))
    )
    assert density.mean() * (4 if space == "sphere" else 2) * np.pi == pytest.approx(1, abs=0.01)


def test_the_product_integrates_to_one():
    fitted = ss.KernelDensity("axes", [0.7, 1.2]).fit(cloud(8).reshape(4, 2, 3))
    pairs = lattice(600)[np.stack(np.meshgrid(range(600), range(600)), axis=-1).reshape(-1, 2)]
    assert np.exp(fitted.score_samples(pairs)).mean() * (2 * np.pi) ** 2 == pytest.approx(
        1, abs=0.01
    )


@pytest.mark.parametrize("radius", [1.0, np.pi / 2])
@pytest.mark.parametrize(
    ("space", "k"),
    [("similarity", 3), ("similarity", 5), ("affine", 4), ("affine", 5), ("affine", 6)],
)
def test_shape_densities_integrate_to_one(space, k, radius):
    def sphere(dimension):
        return np.exp(
            np.log(2) + (dimension + 1) / 2 * np.log(np.pi) - gammaln((dimension + 1) / 2)
        )

    volume = (
        sphere(2 * k - 3) / (2 * np.pi)
        if space == "similarity"
        else sphere(k - 2) * sphere(k - 3) / (4 * np.pi)
    )
    # Gaussian points have uniform shapes.
    shapes = np.random.default_rng(0).normal(size=(120_000, k, 2))
    density = np.exp(ss.KernelDensity(space, radius).fit(shapes[:12]).score_samples(shapes[12:]))
    assert density.mean() * volume == pytest.approx(1, abs=0.01)


@given(made.seeds)
@pytest.mark.parametrize("space", ["sphere", "axes", "similarity", "affine", "projective"])
def test_each_space_ignores_its_own_transformations(space, seed):
    if space in ("sphere", "axes"):
        points = cloud(30)
        signs = np.random.default_rng(seed).choice([1, -1 if space == "axes" else 1], (30, 1))
        others = points @ special_ortho_group.rvs(3, random_state=seed) * signs
    else:
        points, _ = made.landmarks(30, 6, apart=0, noise=0.03)
        others = (
            made.posed(points, seed)
            if space == "similarity"
            else made.viewed(points, seed, 0.08 * (space == "projective"))
        )
    first, second = (
        ss.KernelDensity(space, frame=(0, 1, 2, 3)).fit(each).score_samples(each)
        for each in (points, others)
    )
    assert_allclose(second, first, atol=1e-4)


def test_the_error_falls_at_the_rate_of_theorem_2_1():
    grid, counts = lattice(1500), np.array([100, 400, 1600, 6400])
    truth = vonmises_fisher((1, 0, 0), 3).pdf(grid)

    def error(n, seed):
        fitted = ss.KernelDensity("sphere", 1.3 * n ** (-1 / 6)).fit(cloud(n, kappa=3, seed=seed))
        return np.mean((np.exp(fitted.score_samples(grid)) - truth) ** 2)

    errors = [np.mean([error(n, seed) for seed in range(8)]) for n in counts]
    assert np.polyfit(np.log(counts), np.log(errors), 1)[0] == pytest.approx(-2 / 3, abs=0.08)


def test_an_isolated_point_does_not_drag_the_radius():
    points = cloud(200, kappa=400)
    lonely = ss.KernelDensity("sphere").fit(np.vstack([points, [[-1, 0, 0]]]))
    assert lonely.radius_ == pytest.approx(ss.KernelDensity("sphere").fit(points).radius_, rel=0.3)
    assert lonely.leave_one_out()[-1] == -np.inf


@pytest.mark.parametrize("radius", [None, 0.2, 0.8, np.pi / 2])
@pytest.mark.parametrize(
    ("space", "closed"), [("similarity", False), ("similarity", True), ("affine", False)]
)
def test_typical_shapes_outrank_outliers_in_high_dimensions(space, closed, radius):
    shapes = made.outlines(60)[0] if closed else made.landmarks(60, 189, noise=0.02)[0]
    odd = shapes[:10] + np.random.default_rng(0).normal(0, 0.08, shapes[:10].shape)
    fitted = ss.KernelDensity(space, radius, closed=closed).fit(shapes[10:])
    typical = fitted.score_samples(shapes[:10])
    assert np.isfinite(typical).all()
    assert typical.min() > fitted.score_samples(odd).max()


@pytest.mark.parametrize(
    ("space", "radius", "words"),
    [("sphere", 3.2, "at most π"), ("axes", 1.6, "π/2"), ("plane", 1, "must be one of")],
)
def test_limits_are_named(space, radius, words):
    with pytest.raises(ss.ShapeStudioError, match=words):
        ss.KernelDensity(space, radius).fit(cloud(5))


@pytest.mark.parametrize("kernel", ["auto", "triweight", "cap"])
@pytest.mark.parametrize(
    ("space", "count", "radius"),
    [
        ("sphere", 20, 0.1),
        ("sphere", 4000, 0.2),
        ("sphere", 500, 1.9),
        ("axes", 500, 1.2),
        ("sphere", 1, 2.5),
        ("sphere", 500, 3.1),
    ],
)
def test_a_heatmap_is_within_a_hundredth_of_the_exact_peak(space, count, radius, kernel):
    points = cloud(count)
    found = heatmap(
        points, radius, space, kernel, window_around(points, radius) if count > 500 else WHOLE, 48
    )
    grid = from_angles(found.phi, found.theta[:, None]).reshape(-1, 3)
    exact = np.exp(ss.KernelDensity(space, radius, kernel).fit(points).score_samples(grid))
    assert abs(found.values.ravel() - exact).max() < 0.01 * exact.max()


@pytest.mark.parametrize("radius", [0.3, 1.5, 3.1])
def test_so_is_that_of_a_tight_cluster_under_a_wide_kernel(radius):
    points = cloud(400, kappa=1000)
    found, fitted = (
        heatmap(points, radius, size=128),
        ss.KernelDensity("sphere", radius).fit(points),
    )
    grid = from_angles(found.phi, found.theta[:, None]).reshape(-1, 3)
    exact = np.exp(fitted.score_samples(grid))
    assert abs(found.values.ravel() - exact).max() < 0.01 * exact.max()


def test_contours_hold_their_share():
    points = cloud(3000)
    found = heatmap(points, 0.12, window=window_around(points, 0.12))
    densities = np.exp(
        ss.KernelDensity("sphere", 0.12).fit(points).score_samples(cloud(3000, seed=1))
    )
    assert_allclose(
        [np.mean(densities > level) for level in found.levels()], [0.5, 0.95], atol=0.04
    )


def test_every_point_of_a_sphere_is_the_shape_that_lies_there():
    shapes, _ = made.landmarks(12)
    sphere = triangle_sphere(shapes, [0, 3, 5])
    assert ss.shape_distance(sphere.shape_at(sphere.points[4]), shapes[4, [0, 3, 5]]) < 1e-7
    apart = np.arccos(sphere.points[0] @ sphere.points[1]) / 2
    assert apart == pytest.approx(ss.shape_distance(*shapes[:2, [0, 3, 5]]))
    found = ss.eigenshapes(shapes)
    assert (
        ss.shape_distance(
            eigenshape_sphere(found).shape_at(np.array([1.0, 0, 0])), found.deform(2, 0)
        )
        < 1e-7
    )


def test_six_face_landmarks_give_the_same_two_marginals_from_any_angle():
    faces = np.array(
        [s.landmarks for s in ss.read(data("photos", "london_faces", "landmarks.csv")).specimens]
    )
    six = faces[:, [18, 27, 87, 93, 22, 23]]
    first, second = (
        projective_spheres(each, [0, 1, 2, 3], [4, 5]) for each in (six, made.viewed(six))
    )
    assert len(first) == 2
    for a, b in zip(first, second, strict=True):
        assert_allclose(a.points, b.points, atol=1e-8)
        assert (a.points @ a.points.mean(axis=0)).min() > 0.95
