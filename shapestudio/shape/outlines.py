"""Closed outlines and open curves: winding, resampling and start points.

The functions on complex ``(n, k)`` rows use only the array operations that
`shapestudio.files.onnx_graph` can record, so an exported model runs this same code.
"""

from functools import singledispatch
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.preshapes import (
    TINY,
    Array,
    fingerprints,
    normalised,
    spread_out,
    squared,
    to_complex,
    to_points,
)


def look_closed(shapes: Array, roughly: bool = False) -> bool:
    """Whether most shapes are points that run around a closed curve, evenly unless ``roughly``."""
    if shapes.shape[1] < 16:
        return False
    z = to_complex(shapes[:: max(1, len(shapes) // 200)])
    steps = np.roll(z, -1, axis=1) - z
    gaps = abs(steps)
    usual, wide = np.quantile(gaps, [0.5, 0.9], axis=1)
    even = (usual > 0.88 * wide) & (gaps.max(axis=1) < 2.2 * usual)
    # Digitized outlines are uneven, but still take short steps that close the loop.
    reach = abs(z - z.mean(axis=1, keepdims=True)).max(axis=1)
    gentle = np.median(abs(np.angle(steps * np.roll(steps, 1, axis=1).conj())), axis=1) < 0.6
    loop = gentle & (gaps.max(axis=1) < np.minimum(3 * usual, reach / 3))
    return bool(np.mean(even | loop | (roughly & (gaps.max(axis=1) < reach))) > 0.5)


def is_closed(shapes: Array, closed: bool | None) -> bool:
    """Settle ``closed=``. Left unset, it is refused for points that look like outlines."""
    if closed is None and look_closed(shapes):
        raise ShapeStudioError(
            "These points lie evenly around a closed curve. Pass closed=True if they are "
            "outlines, whose start points must be matched, or closed=False if they are "
            "landmarks that already correspond."
        )
    return bool(closed)


def _next(z: Array) -> Array:
    return np.concatenate([z[:, 1:], z[:, :1]], axis=1)


def signed_areas(z: Array) -> Array:
    """The area ``(n, 1)`` inside each outline: positive if clockwise on screen, with y down."""
    return np.sum((z.conj() * _next(z)).imag, axis=1, keepdims=True) / 2


def wound(z: Array) -> Array:
    """Make every outline run clockwise on screen, from the same first point."""
    backwards = np.take(z, -np.arange(z.shape[1]) % z.shape[1], axis=1)
    return np.where(signed_areas(z) < 0, backwards, z)


@singledispatch
def count_below(edges: Any, values: Array) -> Array:
    """For each value in a row, how many of that row's edges (rising, in [0, 1]) are not above."""
    rows = np.arange(len(edges))[:, None]
    found = np.searchsorted((edges + 2 * rows).ravel(), (values + 2 * rows).ravel(), side="right")
    return found.reshape(values.shape) - rows * edges.shape[1]


@singledispatch
def fourier(z: Any, inverse: bool = False) -> Array:
    """The unitary discrete Fourier transform of each row."""
    return (np.fft.ifft if inverse else np.fft.fft)(z, axis=-1, norm="ortho")


def _peak(values: Array) -> tuple[Array, Array]:
    """Where each cyclic row is largest: the index, and a parabola's offset from it."""
    k = values.shape[1]
    index = np.argmax(values, axis=1, keepdims=True)
    near = np.take_along_axis(values, (index + np.array([k - 1, 0, 1])) % k, axis=1)
    before, at, after = near[:, :1], near[:, 1:2], near[:, 2:]
    return index, (after - before) / (2 * (2 * at - before - after) + 1e-18)


def resample_closed(z: Array, count: int, from_tip: bool = False) -> Array:
    """Space points evenly by arc length, from the first point or the one farthest out."""
    steps = _next(z) - z
    lengths = np.sqrt(squared(steps))
    lengths = lengths / (np.sum(lengths, axis=1, keepdims=True) + TINY)
    ends = np.cumsum(lengths, axis=1)
    starts = ends - lengths
    first = starts[:, :1] * 0
    if from_tip:
        k = z.shape[1]
        index, offset = _peak(squared(z - np.mean(z, axis=1, keepdims=True)))
        sides = np.take_along_axis(lengths, (index + np.array([k - 1, 0])) % k, axis=1)
        side = np.where(offset < 0, sides[:, :1], sides[:, 1:])
        first = np.take_along_axis(starts, index, axis=1) + offset * side
    places = first + np.arange(count) / count
    places = places - np.floor(places)
    segment = count_below(ends[:, :-1], places)

    def pick(values: Array) -> Array:
        return np.take_along_axis(values, segment, axis=1)

    return pick(z) + pick(steps) * ((places - pick(starts)) / (pick(lengths) + 1e-18))


def thinned(z: Array, count: int) -> Array:
    """Evenly spaced outlines at fewer points and another size, by dropping high harmonics."""
    kept = np.fft.fftfreq(count, 1 / count).round().astype(int)
    harmonics = np.take(fourier(z), kept % z.shape[1], axis=1) * (abs(kept) < count / 2)
    return fourier(harmonics, inverse=True)


def resample_outline(outline: Array, count: int) -> Array:
    """``(count, 2)`` points evenly around one closed outline, clockwise from its start."""
    return to_points(resample_closed(wound(to_complex(outline)[None]), count))[0]


def resample_curve(curve: Array, count: int) -> Array:
    """``(count, 2)`` points evenly along one open curve, both ends included."""
    z = to_complex(curve)
    along = np.concatenate([[0], np.cumsum(abs(np.diff(z)))])
    return to_points(np.interp(np.linspace(0, along[-1], count), along, z))


def started_near(outline: Array, point: Array) -> Array:
    """The same outline, starting from its vertex nearest to a point."""
    return np.roll(outline, -int(np.argmin(np.hypot(*(outline - point).T))), axis=0)


def match_starts(z: Array, reference: Array) -> Array:
    """Wind unit outlines one way, and slide each start point to where it best fits a reference.

    The best whole shift comes from one cross-correlation. The rest of the shift, a fraction of
    the spacing, is a phase ramp, so it changes neither the centroid nor the size.
    """
    target = fourier(wound(np.atleast_2d(reference)))
    return fourier(_shifted(fourier(wound(z)), target), inverse=True)


def _shifted(harmonics: Array, target: Array) -> Array:
    index, offset = _peak(squared(fourier(harmonics * target.conj(), inverse=True)))
    angles = (offset + index) * (2 * np.pi * np.fft.fftfreq(harmonics.shape[1]))
    return harmonics * (np.cos(angles) + 1j * np.sin(angles))


def start_reference(z: Array, detail: float = 0.0) -> Array:
    """The mean outline that start points are matched to, whatever the order and pose of z.

    With ``detail`` above zero, harmonic j counts jᵈᵉᵗᵃⁱˡ times, so corners weigh more than bulk.
    """
    weights = abs(np.fft.fftfreq(z.shape[1], 1 / z.shape[1])) ** detail
    harmonics = normalised(fourier(wound(z[spread_out(fingerprints(z), 600)])) * weights)
    power = abs(harmonics)
    # Between two outlines both are equally central; the tilt settles it by their fingerprints.
    tilt = 1 + 1e-6 * np.arange(len(power))
    first = fourier(
        harmonics[np.argmin(squared(power - power.mean(axis=0)).sum(axis=1) * tilt)], True
    )
    mean = fourier(np.roll(first, -int(np.argmax(abs(first)))))
    for _ in range(60):
        matched = _shifted(harmonics, mean)
        previous, mean = mean, normalised((matched @ mean.conj()).conj() @ matched)
        if abs(np.vdot(previous, mean)) > 1 - 1e-9:
            break
    return normalised(fourier(mean * weights, inverse=True))
