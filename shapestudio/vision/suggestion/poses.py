"""Where a specimen lies on a photo, and the search for it."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter

from shapestudio.progress import checkpoint
from shapestudio.shape.preshapes import Array, squared
from shapestudio.vision.suggestion.features import CHANNELS, Pyramid, blurred, describe

#: In the search the specimen is this many samples long, and cells are two samples wide.
SAMPLES = 26
CELLS = 18
TURNS = np.exp(2j * np.pi * np.arange(24) / 24)


@dataclass(frozen=True)
class Pose:
    """Takes the specimen's own frame to the photo: mirror, then multiply, then shift."""

    shift: complex
    factor: complex
    mirrored: bool

    def to_photo(self, points: Array) -> Array:
        return (points.conj() if self.mirrored else points) * self.factor + self.shift

    def to_frame(self, points: Array) -> Array:
        own = (points - self.shift) / self.factor
        return own.conj() if self.mirrored else own


def pose_of(shape: Array, points: Array, mirrored: bool) -> Pose:
    """The pose that takes a shape closest to the points that are not NaN."""
    known = np.isfinite(points)
    own, goal = (shape.conj() if mirrored else shape)[known], points[known]
    spread = own - own.mean()
    factor = np.vdot(spread, goal) / (squared(spread).sum() + 1e-12) + 1e-9
    return Pose(goal.mean() - own.mean() * factor, factor, mirrored)


def misfit_of(shape: Array, points: Array, mirrored: bool) -> float:
    return float(np.nansum(squared(pose_of(shape, points, mirrored).to_photo(shape) - points)))


def _cells(colours: Array) -> Array:
    return blurred(describe(colours), 1.0)[..., ::2, ::2]


def _square(side: int) -> Array:
    steps = np.arange(side) - 2 * (side // 4)
    return (steps + 1j * steps[:, None]) / SAMPLES


def view_places() -> Array:
    """The places in the specimen's frame that are seen at each turn."""
    return _square(2 * CELLS + 8)[None] / TURNS[:, None, None]


def whole_views(pyramid: Pyramid, places: Array, length: float) -> Array:
    """The cells ``(CHANNELS, turns, CELLS, CELLS)`` of one example, from its `view_places`."""
    return _cells(pyramid.sample(places, length / SAMPLES))[..., 2:-2, 2:-2]


def search_templates(views: Array, shape: Array) -> tuple[Array, Array]:
    """Unit templates ``(turns, CHANNELS, CELLS, CELLS)``, and the weights of their cells."""
    places = view_places()[:, 4:-4:2, 4:-4:2]
    few = shape[:: len(shape) // 30 + 1]
    between = np.concatenate([shape, (few[:, None] + few).ravel() / 2])
    between = np.unique(np.round(between * 25)) / 25
    gaps = abs(places[..., None] - between).min(axis=-1)
    weights = np.exp(-0.5 * (gaps / 0.12) ** 2).astype("f")
    views = views.transpose(1, 0, 2, 3)
    total = weights.sum(axis=(1, 2))[:, None, None, None]
    views = views - np.sum(views * weights[:, None], axis=(2, 3), keepdims=True) / total
    norms = np.sqrt(np.sum(views * views * weights[:, None], axis=(1, 2, 3), keepdims=True))
    return views * weights[:, None] / (norms + 1e-9), weights


def search(
    pyramid: Pyramid, templates: Array, weights: Array, lengths: Array, mirrored: bool
) -> list[tuple[float, Pose]]:
    """The poses at which the whole specimen matches best, with their correlations."""
    found = []
    kernels = templates.transpose(0, 2, 3, 1).reshape(len(TURNS), -1).T
    for length in lengths.tolist():
        checkpoint()
        step, pad = length / SAMPLES, CELLS + 2
        xs = np.arange(-pad, pyramid.size.real / step + pad) * step
        ys = np.arange(-pad, pyramid.size.imag / step + pad) * step
        # A mirrored specimen is an ordinary one on a photo that is read from the bottom up.
        places = xs + 1j * (ys[::-1] if mirrored else ys)[:, None]
        cells = np.ascontiguousarray(_cells(pyramid.sample(places, step)).transpose(1, 2, 0))
        windows = sliding_window_view(cells, (CELLS, CELLS, CHANNELS))[:, :, 0]
        power = sliding_window_view(np.sum(cells * cells, axis=2), (CELLS, CELLS))
        shape = (*power.shape[:2], len(TURNS))
        energy = power.reshape(-1, CELLS**2) @ weights.reshape(len(TURNS), -1).T
        rows = [part.reshape(-1, len(kernels)) @ kernels for part in np.array_split(windows, 8)]
        scores = (np.concatenate(rows) / np.sqrt(energy + 0.02 * weights[0].sum())).reshape(shape)
        peaks = np.flatnonzero(
            scores == maximum_filter(scores, 3, mode=("nearest", "nearest", "wrap"))
        )
        for peak in peaks[np.argsort(-scores.ravel()[peaks])[:8]]:
            row, column, turn = np.unravel_index(peak, shape)
            centre = places[2 * row + CELLS, 2 * column + CELLS]
            heading = TURNS[turn].conjugate() if mirrored else TURNS[turn]
            found.append(
                (float(scores[row, column, turn]), Pose(centre, heading * length, mirrored))
            )
    return found
