"""Each landmark's patch, cut along the local bend of the specimen, and matching it."""

from functools import cache

import numpy as np
from scipy import fft

from shapestudio.shape.preshapes import Array, squared
from shapestudio.vision.suggestion.features import Pyramid, describe
from shapestudio.vision.suggestion.poses import Pose

SIDE = 32
#: A template reaches this many samples from its centre, and is tried this far from the estimate.
REACH = 9
SEARCH = 6
#: Matches are scored every half sample, at these offsets.
STEPS = np.arange(-SEARCH, SEARCH + 0.1, 0.5)
OFFSETS = (STEPS + 1j * STEPS[:, None]).ravel()

_ALONG = np.arange(SIDE) - SIDE // 2
_GRID = _ALONG + 1j * _ALONG[:, None]
_CORE = slice(SIDE // 2 - REACH, SIDE // 2 + REACH + 1)


@cache
def window() -> Array:
    return np.exp(-0.5 * squared(_GRID[_CORE, _CORE]) / 4.5**2).astype("f")


def local_axes(reference: Array, shape: Array, rows: Array, level: int) -> Array:
    """One sample to the right and one down ``(rows, 2)``, as the reference bends to a shape."""
    apart = reference - reference[rows, None]
    reach = max(8 / level, 0.1)
    weights = np.exp(-0.5 * squared(apart) / reach**2)
    design = np.stack([apart.real, apart.imag, np.ones(apart.shape)], axis=2)
    weighted = (design * weights[..., None]).transpose(0, 2, 1)
    system = weighted @ design + np.diag([1, 1, 0]) * 0.3 * reach**2
    slopes = np.linalg.solve(system, weighted @ (shape - reference)[:, None])[:, :2, 0]
    axes = slopes + np.array([1, 1j])
    sound = (axes[:, 0].conj() * axes[:, 1]).imag > 0.2
    return np.where(sound[:, None], axes, [1, 1j]) / level


def spread_over(axes: Array, offsets: Array) -> Array:
    """Offsets in samples, as steps in the specimen's frame for each landmark."""
    return np.multiply.outer(axes[:, 0], offsets.real) + np.multiply.outer(axes[:, 1], offsets.imag)


def cut(pyramid: Pyramid, pose: Pose, centres: Array, axes: Array, level: int) -> Array:
    """Features ``(CHANNELS, landmarks, SIDE, SIDE)`` around some points."""
    places = pose.to_photo(centres[:, None, None] + spread_over(axes, _GRID))
    return describe(pyramid.sample(places, abs(pose.factor) / level))


def unit_cores(features: Array) -> Array:
    """The middles of patches, with mean zero and norm one under the window."""
    cores, weights = features[..., _CORE, _CORE], window()
    cores = cores - np.sum(cores * weights, axis=(-2, -1), keepdims=True) / weights.sum()
    return cores / np.sqrt(
        np.sum(cores * cores * weights, axis=(0, -2, -1), keepdims=True) + 0.02 * weights.sum()
    )


@cache
def _readout() -> tuple[Array, Array]:
    """Matrices that take a spectrum to its values at the `STEPS`."""
    at = (STEPS + SIDE // 2 - REACH)[:, None]
    rows = np.exp(2j * np.pi * at * fft.fftfreq(SIDE))
    columns = np.exp(2j * np.pi * at * fft.rfftfreq(SIDE)) * [1, *[2] * (SIDE // 2 - 1), 1]
    return (rows / SIDE).astype("F"), (columns.T / SIDE).astype("F")


def spectra(cores: Array) -> Array:
    """Templates in the form that `correlations` takes."""
    weighted = cores * window()
    norms = np.sqrt(np.sum(weighted * cores, axis=(0, -2, -1), keepdims=True))
    return fft.rfft2(weighted / (norms + 1e-6), (SIDE, SIDE)).conj()


def correlations(features: Array, templates: Array) -> Array:
    """The normalised correlation ``(landmarks, OFFSETS)`` of each patch with its template."""
    rows, columns = _readout()
    products = np.sum(fft.rfft2(features) * templates, axis=0)
    power = (
        fft.rfft2(np.sum(features * features, axis=0)) * fft.rfft2(window(), (SIDE, SIDE)).conj()
    )
    energy = np.maximum((rows @ power @ columns).real, 0) + 0.02 * window().sum()
    return ((rows @ products @ columns).real / np.sqrt(energy)).reshape(len(products), -1)
