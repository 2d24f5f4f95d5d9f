import made
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from real_data import reference, rows, table
from scipy.linalg import helmert

import shapestudio as ss
from shapestudio.shape.preshapes import to_complex
from shapestudio.shape.splines import bending_energy_matrix, warp


@given(made.seeds)
def test_preshapes_are_helmert_products_of_length_one(seed):
    shapes, _ = made.landmarks(4, seed=seed)
    z = to_complex(shapes) @ helmert(8).T
    assert_allclose(ss.preshapes(shapes), -z / np.linalg.norm(z, axis=1, keepdims=True), atol=1e-12)


@given(made.seeds)
def test_distance_is_a_metric_that_ignores_pose(seed):
    a, b, c = shapes = np.random.default_rng(seed).normal(size=(3, 6, 2))
    distance = ss.shape_distance(a, b)
    assert distance == pytest.approx(ss.shape_distance(*made.posed(shapes, seed)[[1, 0]]))
    assert 0 < distance <= min(np.pi / 2, ss.shape_distance(a, c) + ss.shape_distance(c, b))
    assert (
        ss.shape_distance(a, made.posed(shapes, seed)[0]) < 1e-9 < ss.shape_distance(a, a * [-1, 1])
    )


@given(made.seeds)
@pytest.mark.parametrize(("n", "closed"), [(5, False), (30, False), (12, True)])
def test_no_result_depends_on_pose_or_order(n, closed, seed):
    shapes, _ = made.outlines(n, 40, seed=seed) if closed else made.landmarks(n, seed=seed)
    order = np.random.default_rng(seed).permutation(n)
    others = made.posed(shapes, seed)[order]
    assert_allclose(
        ss.align(others, closed=closed).distances,
        ss.align(shapes, closed=closed).distances[order],
        atol=1e-7,
    )
    first, second = ss.eigenshapes(shapes, closed), ss.eigenshapes(others, closed)
    assert_allclose(second.scores[:, :3], first.scores[order, :3], atol=1e-6)
    for arguments in ((2, 1.5), (3, -1.5), (2, 1.5, True)):
        assert ss.shape_distance(first.deform(*arguments), second.deform(*arguments), False) < 1e-6
    scores = ss.principal_components(shapes, closed).scores
    assert_allclose(
        ss.principal_components(others, closed).scores[:, :3], scores[order, :3], atol=1e-6
    )


@given(made.seeds)
def test_eigenshapes_diagonalise_the_scatter_and_scores_rebuild_shapes(seed):
    shapes, _ = made.landmarks(seed=seed)
    z, found, pca = ss.preshapes(shapes), ss.eigenshapes(shapes), ss.principal_components(shapes)
    assert_allclose(z.T @ z.conj() / 30 @ found.vectors, found.vectors * found.values, atol=1e-12)
    assert ss.shape_distance(found.deform(2, 1.5), found.deform(2, 0)) == pytest.approx(
        np.arctan(1.5 * found.values[1] ** 0.5)
    )
    assert np.mean(found.scores[:, 1].real ** 2) >= np.mean(found.scores[:, 1].imag ** 2)
    assert ss.shape_distance(pca.shape_at(pca.scores[3]), shapes[3]) < 1e-9


def test_the_mean_keeps_the_pose_of_the_data():
    shapes, _ = made.landmarks()
    turn = np.vdot(to_complex(ss.align(shapes).mean), to_complex(shapes.mean(axis=0)))
    assert abs(np.angle(turn)) < 0.01


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        (np.ones((3, 4, 2)), "Specimens 1, 2 and 3: all points coincide"),
        (np.zeros((3, 4, 3)), "3D"),
        (np.zeros((3, 2, 2)), "at least 3 points"),
        (
            [[[0, 0], [1, 0], [0, 1]], [[0, 0], [1, 0], [np.nan, 1]]],
            "Specimen 2: some points are missing",
        ),
        (made.outlines(4)[0], "closed=True"),
    ],
)
def test_bad_shapes_are_named(shapes, words):
    with pytest.raises(ss.ShapeStudioError, match=words):
        ss.align(shapes)


@given(made.seeds)
def test_a_spline_hits_its_targets_and_affine_maps_cost_no_energy(seed):
    (source, target), _ = made.landmarks(2, seed=seed)
    assert_allclose(warp(source, target, source), target, atol=1e-8)
    sheared = to_complex(source @ [[1, 0.4], [0.2, 0.7]] + 3)
    assert abs(sheared.conj() @ bending_energy_matrix(to_complex(source)) @ sheared) < 1e-8


def test_a_missing_point_is_estimated_exactly_on_an_affine_copy():
    shapes = np.repeat(made.landmarks(1)[0], 4, axis=0)
    shapes[3] = shapes[3] @ [[1, 0.3], [0, 2]] + 5
    holed = shapes.copy()
    holed[3, 2] = np.nan
    assert_allclose(ss.estimate_missing(holed), shapes, atol=1e-7)


@pytest.mark.parametrize("name", ["gorilla", "digit3", "mouse_t2", "plethodon", "wings"])
def test_alignment_agrees_with_r(name):
    (shapes, _), known = table(name), reference("statistics")["alignment"][name]
    found = ss.align(shapes)
    assert_allclose(found.sizes[:3], known["centroid_size_first3"], atol=1e-6, rtol=0)
    assert_allclose(
        found.distances[:3], known["distance_to_full_procrustes_mean_first3"], atol=1e-6
    )
    assert ss.shape_distance(*shapes[:2]) == pytest.approx(
        known["riemannian_distance_1_2"], abs=1e-6
    )
    assert_allclose(
        ss.principal_components(shapes).shares[:3], known["geomorph_pc_share_first3"], atol=0.005
    )


@pytest.mark.parametrize(
    ("by", "name"), [("bending", "bending_energy"), ("procrustes", "procrustes_distance")]
)
def test_sliding_agrees_with_geomorph(by, name):
    sliders = (
        np.array(
            [list(row.values()) for row in rows("tables", "hummingbirds", "sliders.csv")], float
        )
        - 1
    )
    found = ss.align(table("hummingbirds")[0], sliders, slide_by=by, superimpose=False)
    pca, known = (
        ss.principal_components(found),
        reference("statistics")["sliding"]["hummingbirds"][name],
    )
    assert pca.variances.sum() == pytest.approx(known["total_variance"], rel=0.02)
    assert_allclose(pca.shares[:3], known["pc_share_first3"], rtol=0.02)


@pytest.mark.parametrize("by", ["bending", "procrustes"])
def test_sliding_takes_out_spacing_along_a_curve(by):
    along = np.linspace(0, 2, 9) + np.random.default_rng(0).normal(0, 0.03, (20, 9)) * [
        0,
        *[1] * 7,
        0,
    ]
    shapes = np.stack([np.cos(along), np.sin(along)], axis=2)
    shapes = np.concatenate([shapes, np.zeros((20, 1, 2))], axis=1)
    slid = ss.align(shapes, np.arange(7)[:, None] + [0, 1, 2], slide_by=by)
    assert slid.distances.mean() < ss.align(shapes).distances.mean() / 5
