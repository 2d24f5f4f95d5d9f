"""Contour fragments: an outline described by how closely its pieces match a fixed codebook.

The codebook and the standardisation come from seeded random curves, so the description depends
on no data. It ignores position, size, rotation, winding and start point.
"""

from functools import cache

import numpy as np

from shapestudio.shape.outlines import fourier, resample_closed, wound
from shapestudio.shape.preshapes import Array, centred, helmert, normalised, squared

POINTS = 400
STARTS = 100
SAMPLES = 17
CODES = 256
#: The fragments' lengths, as shares of the perimeter.
LENGTHS = (1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32)
#: Each fragment is described by its positions, its square-root velocities and its bends.
KINDS = 3


@cache
def _cutter(length: float) -> Array:
    """Factors ``(SAMPLES, POINTS)`` on the harmonics that smooth an outline and step along it."""
    frequencies = np.fft.fftfreq(POINTS, 1 / POINTS)
    spacing = length / (SAMPLES - 1)
    steps = (np.arange(SAMPLES) - SAMPLES // 2)[:, None] * spacing
    blur = np.exp(-2 * (np.pi * frequencies * spacing / 2) ** 2)
    return blur * np.exp(2j * np.pi * frequencies * steps)


def _fragments(z: Array) -> list[Array]:
    """For each length and kind, unit fragments ``(n, STARTS, SAMPLES - 1)``."""
    harmonics = fourier(resample_closed(wound(normalised(centred(z))), POINTS, from_tip=True))
    kinds = []
    for length in LENGTHS:
        # Folding the spectrum keeps every fourth point of each shifted outline.
        shifted = harmonics[:, None] * _cutter(length)
        folded = np.sum(shifted.reshape((-1, SAMPLES, POINTS // STARTS, STARTS)), axis=2)
        pieces = np.transpose(fourier(folded, inverse=True), (0, 2, 1))
        steps = pieces[:, :, 1:] - pieces[:, :, :-1]
        kinds.append(normalised(pieces @ helmert(np.eye(SAMPLES))))
        kinds.append(normalised(steps * (1 / np.sqrt(np.sqrt(squared(steps) + 1e-30)))))
        bends = steps[:, :, 1:] - steps[:, :, :-1]
        heading = np.mean(steps, axis=2, keepdims=True) * 0.3
        kinds.append(normalised(np.concatenate([bends, heading], axis=2)))
    return kinds


def _real(z: Array) -> Array:
    return np.concatenate([z.real, z.imag], axis=-1)


def _mirrored(codes: Array, kind: int) -> Array:
    """The codes as they are found on the mirror image, which is walked the other way."""
    if kind == 1:
        return codes[:, ::-1].conj()
    if kind == 2:
        return np.column_stack([-codes[:, -2::-1], codes[:, -1]]).conj()
    basis = helmert(np.eye(SAMPLES))
    return (codes @ basis.T)[:, ::-1].conj() @ basis


def _random_outlines(count: int, rng: np.random.RandomState) -> Array:
    """Closed curves from nearly round to deeply lobed, and from smooth to rough."""
    orders = np.arange(1, 61)
    angles = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    decay = rng.uniform(0.8, 2.0, (count, 1))
    depth = np.exp(rng.uniform(np.log(0.03), np.log(0.8), (count, 1)))
    waves = rng.normal(size=(count, 60, 2)) @ [1, 1j] * depth / orders**decay
    z = np.exp((waves @ np.exp(1j * np.outer(orders, angles))).real + 1j * angles)
    return z.real * np.exp(rng.normal(0, 0.4, (count, 1))) + 1j * z.imag


def _spread_codes(pool: Array, rng: np.random.RandomState) -> Array:
    """Pick codes as k-means++ picks seeds, each likelier the farther it is from the others."""
    chosen = [0]
    gaps = np.ones(len(pool))
    for draw in rng.uniform(size=CODES - 1):
        gaps = np.minimum(gaps, np.maximum(1 - squared(pool @ pool[chosen[-1]].conj()), 0))
        reach = np.cumsum(gaps)
        chosen.append(int(np.searchsorted(reach, draw * reach[-1])))
    return pool[chosen]


@cache
def codebook(mirror: bool) -> tuple[Array, Array, Array]:
    """Codes ``(kinds, 1 or 2, CODES, SAMPLES - 1)``, and each feature's usual value and spread."""
    # The legacy generator's stream is frozen, so every release draws the same curves.
    rng = np.random.RandomState(0)
    curves = _random_outlines(250, rng)
    books = []
    for kind, pieces in enumerate(_fragments(curves)):
        codes = _spread_codes(pieces[:, ::12].reshape(-1, SAMPLES - 1), rng)
        books.append([codes, _mirrored(codes, kind % KINDS)] if mirror else [codes])
    stacked = np.array(books, dtype=np.complex64)
    others = _random_outlines(96, rng)
    usual = np.concatenate([closeness(part, stacked) for part in np.split(others, 48)])
    return stacked, usual.mean(axis=0), usual.std(axis=0)


def closeness(z: Array, books: Array) -> Array:
    """log min(1 − |x* c|²) over the fragments x of each outline, for every code c."""
    features = []
    for pieces, book in zip(_fragments(z), books, strict=True):
        codes = book.reshape(-1, SAMPLES - 1)
        flat = _real(pieces).astype(np.float32).reshape((-1, 2 * (SAMPLES - 1)))
        real = flat @ _real(codes).T.astype(np.float32)
        imaginary = flat @ _real(1j * codes).T.astype(np.float32)
        real *= real
        imaginary *= imaginary
        real += imaginary
        best = np.max(real.reshape((-1, STARTS * len(book), CODES)), axis=1)
        features.append(np.log(1 + 1e-4 - best.astype(float)))
    return np.concatenate(features, axis=1)
