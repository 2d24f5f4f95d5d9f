"""Turning class scores into probabilities, and choosing between settings by held-out scores."""

import numpy as np

from shapestudio.shape.preshapes import Array


def _shortfalls(scores: Array, margin: Array | float) -> Array:
    """How far each class is behind the best, on a scale that tames the scores' long tails."""
    return np.log(1 + (np.max(scores, axis=-1, keepdims=True) - scores) / margin)


def calibrated(scores: Array, margin: float, sharpness: float, priors: Array) -> Array:
    """Probabilities from scores ``(n, classes)``. Under equal priors the best score wins."""
    odds = np.exp(-sharpness * _shortfalls(scores, margin)) * priors
    return odds / np.sum(odds, axis=1, keepdims=True)


def class_weights(codes: Array) -> Array:
    """Weights that sum to one and give each class the same say."""
    weights = 1 / np.bincount(codes)[codes]
    return weights / weights.sum()


def calibrate(scores: Array, codes: Array) -> tuple[Array, Array, Array]:
    """The margin, sharpness and log loss for held-out scores ``(candidates, n, classes)``."""
    rows, weights = np.arange(len(codes)), class_weights(codes)
    best_two = np.partition(scores, -2, axis=-1)[..., -2:]
    margin = np.median(best_two[..., 1] - best_two[..., 0], axis=1) + 1e-12
    behind = _shortfalls(scores, margin[:, None, None])
    own = behind[:, rows, codes]
    rivals = behind.copy()
    rivals[:, rows, codes] = np.inf
    # A little weight goes to the nearest rival, so that a few flawless cases do not mean certainty.
    doubt = 1 / (len(codes) + 2)
    goal = ((1 - doubt) * own + doubt * rivals.min(axis=-1)) @ weights
    # The loss is convex in the sharpness, so Newton's steps from below rise to its minimum.
    sharpness = np.full(len(scores), 0.01)
    for _ in range(30):
        odds = np.exp(-sharpness[:, None, None] * behind)
        total = odds.sum(axis=-1)
        odds *= behind
        mean = odds.sum(axis=-1) / total
        variance = ((odds * behind).sum(axis=-1) / total - mean**2) @ weights
        previous = sharpness
        sharpness = np.clip(sharpness + (mean @ weights - goal) / (variance + 1e-12), 0.01, 100)
        if abs(sharpness / previous - 1).max() < 1e-6:
            break
    return margin, sharpness, sharpness * goal + np.log(total) @ weights


def best_candidate(scores: Array, codes: Array) -> int:
    """Among the candidates with nearly the fewest errors, the one with the best probabilities."""
    errors = (scores.argmax(axis=-1) != codes) @ class_weights(codes)
    noise = np.sqrt(max(errors.min() * (1 - errors.min()), 1 / len(codes)) / len(codes))
    close = np.flatnonzero(errors <= errors.min() + noise)
    return int(close[np.argmin(calibrate(scores[close], codes)[2].round(9))])
