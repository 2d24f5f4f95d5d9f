"""The complex Bingham distribution, and Hamsici and Martinez's Theorems 2 to 4."""

import made
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from real_data import reference
from scipy.linalg import helmert
from scipy.stats import unitary_group

import shapestudio as ss
from shapestudio.shape.preshapes import spectrum, to_points

KAPPA = np.array([0, 25, 60, 150.0])


@given(made.seeds)
def test_the_constant_matches_the_closed_form_for_distinct_concentrations(seed):
    kappa = np.cumsum(np.random.default_rng(seed).uniform(0.5, 9, 4))
    terms = [np.exp(-own) / np.prod(np.delete(kappa, j) - own) for j, own in enumerate(kappa)]
    assert ss.bingham_log_constant(kappa) == pytest.approx(
        np.log(2 * np.pi**4 * sum(terms)), abs=1e-9
    )
    assert ss.bingham_log_constant(kappa, exact=False) == pytest.approx(
        ss.bingham_log_constant(kappa), abs=0.02
    )


def test_the_constant_matches_3000_digit_arithmetic():
    for case in reference("bingham").values():
        assert ss.bingham_log_constant(case["concentrations"]) == pytest.approx(
            case["log_constant"], abs=1e-9
        )


@pytest.mark.parametrize("exact", [True, False])
def test_a_fit_recovers_the_concentrations(exact):
    values, _ = spectrum(ss.sample_bingham(KAPPA, 20_000, unitary_group.rvs(4, random_state=0)))
    assert_allclose(ss.fit_bingham(values, exact), KAPPA, rtol=0.04)


def rotated_pair(plane, angle):
    """Eigenvectors, and the same after a rotation in the plane of v₁ and another of them."""
    first, turn = unitary_group.rvs(4, random_state=1), np.eye(4)
    turn[np.ix_([0, plane], [0, plane])] = [
        [np.cos(angle), -np.sin(angle)],
        [np.sin(angle), np.cos(angle)],
    ]
    return first, first @ turn


@pytest.mark.parametrize("plane", [1, 2, 3])
def test_homoscedastic_classes_are_divided_where_their_first_eigenvectors_tie(plane):
    first, second = rotated_pair(plane, 0.3)
    z = ss.sample_bingham(KAPPA / 5, 2000, first)
    a, b = abs(z @ first.conj()) ** 2, abs(z @ second.conj()) ** 2
    variances = spectrum(ss.sample_bingham(KAPPA, 5000))[0]
    for precisions in (KAPPA, 1 / variances):
        assert ((a @ precisions < b @ precisions) == (a[:, 0] > b[:, 0])).all()


@pytest.mark.parametrize(
    "classifier",
    [
        ss.ComplexNormal(1e-3),
        ss.ComplexBingham(keep=1, ridge=1e-3),
        ss.ComplexBingham("saddlepoint", 1, 1e-3),
        ss.KentHybrid(1e-3),
    ],
    ids=str,
)
def test_fitted_classifiers_find_that_boundary(classifier):
    first, second = rotated_pair(1, 0.4)
    z = np.vstack(
        [
            ss.sample_bingham(KAPPA, 4000, vectors, seed)
            for seed, vectors in enumerate((first, second))
        ]
    )
    shapes, labels = to_points(z @ helmert(5)), np.repeat([0, 1], 4000)
    classifier.fit(shapes[::2], labels[::2])
    decided = classifier.predict_proba(shapes[1::2], any_hand=True).argmax(axis=1)
    assert (
        np.mean(decided == (abs(z @ second[:, 0].conj()) > abs(z @ first[:, 0].conj()))[1::2])
        > 0.98
    )
