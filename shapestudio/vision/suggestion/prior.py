"""How the landmarks vary together, and the shape that best agrees with uncertain matches."""

from dataclasses import dataclass

import numpy as np

from shapestudio.shape.preshapes import Array, squared, to_complex, to_points

#: Smooth deformations of these reaches, and their spread before any example says otherwise.
_REACHES = np.array([0.5, 0.25, 0.12, 0.06, 0.03, 1e-6])
_SPREADS = np.array([0.03, 0.015, 0.008, 0.004, 0.002, 0.002])


def covariance_of(shapes: Array) -> Array:
    """The covariance ``(2k, 2k)`` of x₁, y₁, x₂, … for a new specimen, from aligned ones.

    It mixes smooth deformations, in amounts fitted to the examples, with their own covariance.
    """
    count, k = shapes.shape
    mean = shapes.mean(axis=0)
    residuals = shapes - mean
    kernels = np.exp(
        -0.5 * np.minimum(squared(mean[:, None] - mean) / _REACHES[:, None, None] ** 2, 60)
    )
    kernels[-1] = np.eye(k)
    pose = 1 + np.outer(mean, mean.conj())
    variances = _SPREADS**2
    for _ in range(12 if count > 1 else 0):
        inverse = np.linalg.inv(2 * np.tensordot(variances, kernels, 1) + pose)
        pulls = residuals @ inverse.T
        seen = 2 * np.sum(kernels * (pulls.T @ pulls.conj()).real, axis=(1, 2))
        expected = 2 * (count - 1) * np.sum(kernels * inverse.real, axis=(1, 2))
        # One imagined observation of the usual spread keeps each amount from reaching zero.
        variances = (
            variances
            * (seen * variances + _SPREADS**2 / variances * 0.5)
            / (expected * variances + 0.5)
        )
        variances = np.clip(variances, _SPREADS**2 / 30, _SPREADS**2 * 100)
    flat = to_points(residuals).reshape(count, -1)
    share = (count - 1) / (count - 1 + 4)
    smooth = np.kron(np.tensordot(variances, kernels, 1), np.eye(2))
    moves = to_points(np.array([mean * 0 + 1, mean * 0 + 1j, 2 * mean, 2j * mean])).reshape(4, -1)
    own = flat.T @ flat / max(count - 1, 1)
    return (1 + 1 / count) * ((1 - share) * smooth + share * own) + 0.006 * moves.T @ moves


@dataclass(frozen=True, eq=False)
class Belief:
    """Each landmark's place, and its variance."""

    points: Array
    variances: Array
    #: How unusual the shape is: its squared Mahalanobis distance for each matched landmark.
    strain: float


def _moments(places: Array, log_weights: Array) -> tuple[Array, Array]:
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis=1, keepdims=True), -50))
    weights /= weights.sum(axis=1, keepdims=True)
    mean = weights[:, None] @ places
    spread = places - mean
    return mean[:, 0], (spread * weights[..., None]).transpose(0, 2, 1) @ spread


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def weigh(
    mean: Array,
    covariance: Array,
    given: Array,
    rows: Array,
    places: Array,
    evidence: Array,
    grain: float,
) -> Belief:
    """Combine the prior with given points and with matches, by expectation propagation.

    ``evidence`` holds log likelihoods at ``places`` (about ``grain`` apart) for the landmarks in
    ``rows``. Each match becomes a Gaussian that is as sharp as the match, and only across an edge
    if that is all it shows.
    """
    fixed = np.flatnonzero(np.isfinite(given))
    used, m = np.concatenate([rows, fixed]), len(rows)
    index = (2 * used[:, None] + [0, 1]).ravel()
    stiffness = np.linalg.inv(covariance[np.ix_(index, index)])
    precisions, pulls = np.zeros((len(used), 2, 2)), np.zeros((len(used), 2))
    precisions[m:], pulls[m:] = np.eye(2) * 1e6, to_points(given - mean)[fixed] * 1e6
    offsets, each = to_points(places - mean[rows, None]), np.arange(len(used))
    blur = np.eye(2) * grain**2 / 6
    for turn in range(5):
        system = stiffness.copy().reshape(len(used), 2, len(used), 2)
        system[each, :, each] += precisions
        spread = np.linalg.inv(system.reshape(stiffness.shape))
        shift = spread @ pulls.ravel()
        if turn == 4 or not m:
            break
        own = np.linalg.inv(spread.reshape(system.shape)[each, :, each][:m])
        others = own - precisions[:m]
        centre = _times(np.linalg.inv(others), _times(own, shift.reshape(-1, 2)[:m]) - pulls[:m])
        apart = offsets - centre[:, None]
        squares = (apart @ others) * apart
        expected = -0.5 * (squares[..., 0] + squares[..., 1])
        (before, wide), (after, narrow) = (
            _moments(offsets, expected),
            _moments(offsets, expected + evidence),
        )
        values, axes = np.linalg.eigh(np.linalg.inv(narrow + blur) - np.linalg.inv(wide + blur))
        gained = axes * np.maximum(values, 0)[:, None] @ axes.transpose(0, 2, 1)
        pull = _times(others + gained, after) - _times(others, before)
        pace = 0.7 if turn else 1.0
        precisions[:m] += pace * (gained - precisions[:m])
        pulls[:m] += pace * (pull - pulls[:m])
    reach = covariance[:, index] @ stiffness
    variances = np.diag(covariance) - np.sum(
        reach * (covariance[:, index] - reach @ spread), axis=1
    )
    points = mean + to_complex((reach @ shift).reshape(-1, 2))
    strain = float(shift @ stiffness @ shift / len(used))
    return Belief(
        np.where(np.isfinite(given), given, points), variances.reshape(-1, 2).sum(1), strain
    )
