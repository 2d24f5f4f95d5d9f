import made
import numpy as np
import pyefd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import shapestudio as ss
from shapestudio.shape.outlines import resample_outline, signed_areas
from shapestudio.shape.preshapes import to_complex


def test_resampling_is_even_and_in_one_winding():
    square = np.array([[0, 0], [0, 2], [2, 2], [2, 0]], float)
    ring = resample_outline(square, 8)
    assert_allclose(ring[:3], [[0, 0], [1, 0], [2, 0]], atol=1e-12)
    assert signed_areas(to_complex(ring)[None])[0, 0] == pytest.approx(4)


@given(made.seeds)
def test_start_point_and_winding_do_not_matter(seed):
    shapes, _ = made.outlines(10, 60, seed=seed)
    rng = np.random.default_rng(seed)
    others = np.array(
        [np.roll(ring, rng.integers(60), axis=0)[:: rng.choice([1, -1])] for ring in shapes]
    )
    assert_allclose(
        ss.align(others, closed=True).distances, ss.align(shapes, closed=True).distances, atol=1e-6
    )
    assert ss.shape_distance(shapes[0], others[0], closed=True) < 1e-6


@given(made.seeds)
def test_fourier_coefficients_agree_with_pyefd(seed):
    (ring,), _ = made.outlines(1, seed=seed)
    closed = np.vstack([ring, ring[:1]])
    assert_allclose(
        ss.elliptic_fourier([ring], 9, normalise=False).coefficients[0],
        pyefd.elliptic_fourier_descriptors(closed, 9),
        atol=1e-10,
    )
    assert_allclose(
        abs(ss.elliptic_fourier([ring], 9).coefficients[0]),
        abs(pyefd.elliptic_fourier_descriptors(closed, 9, normalize=True)),
        atol=1e-9,
    )


def test_nearly_symmetric_outlines_do_not_flip_and_harmonics_rebuild_them():
    angles, rng = np.linspace(0, 2 * np.pi, 200, endpoint=False), np.random.default_rng(0)
    egg = np.column_stack([2 * np.cos(angles), np.sin(angles) * (1 + 0.05 * np.cos(angles))])
    eggs = made.posed(np.array([np.roll(egg, rng.integers(200), axis=0) for _ in range(20)]))
    found = ss.elliptic_fourier(eggs, 12)
    assert np.ptp(found.coefficients, axis=0).max() < 1e-9
    assert ss.shape_distance(found.reconstruct(0), resample_outline(egg, 200), closed=True) < 0.003
    assert found.power.sum() == pytest.approx(1)


@given(made.seeds)
def test_no_homography_changes_projective_coordinates(seed):
    shapes = made.landmarks(6, apart=0, noise=0.02)[0][:, [0, 2, 4, 6, 1, 3, 5, 7]]
    axes, others = (ss.projective_coordinates(each) for each in (shapes, made.viewed(shapes, seed)))
    assert axes.shape == (6, 4, 3)
    assert_allclose(abs(np.sum(axes * others, axis=2)), 1, atol=1e-9)


def test_a_flat_frame_is_refused_with_a_better_one():
    shapes = made.landmarks(3, apart=0, noise=0.02)[0][:, [0, 2, 4, 6, 1, 3, 5, 7]]
    shapes[1, 2] = shapes[1, :2].mean(axis=0)
    with pytest.raises(
        ss.ShapeStudioError, match=r"Specimen 2: landmarks 1, 2 and 3 .* in line\. Try"
    ):
        ss.projective_coordinates(shapes)
    assert np.isfinite(ss.projective_coordinates(shapes, None)).all()
    with pytest.raises(ss.ShapeStudioError, match="at least 5 landmarks"):
        ss.projective_coordinates(shapes[:, :4])
