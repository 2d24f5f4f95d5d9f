"""Elliptic Fourier analysis of closed outlines (Kuhl and Giardina)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import checkpoint
from shapestudio.shape.outlines import wound
from shapestudio.shape.preshapes import Array, as_shapes, spectrum, to_complex


@dataclass(frozen=True, eq=False)
class Harmonics:
    #: ``(n, harmonics, 4)`` as a, b, c, d: x = a cos + b sin and y = c cos + d sin.
    coefficients: Array

    @property
    def power(self) -> Array:
        """Each harmonic's share of the power, averaged over the outlines."""
        each = np.sum(self.coefficients**2, axis=2)
        return np.mean(each / each.sum(axis=1, keepdims=True), axis=0)

    def reconstruct(self, row: int, harmonics: int | None = None, points: int = 200) -> Array:
        """One outline ``(points, 2)`` from its first harmonics, centred on the origin."""
        kept = self.coefficients[row, :harmonics]
        angles = np.outer(np.arange(points) * (2 * np.pi / points), np.arange(1, len(kept) + 1))
        return np.cos(angles) @ kept[:, [0, 2]] + np.sin(angles) @ kept[:, [1, 3]]


def _coefficients(z: Array, harmonics: int) -> Array:
    """Complex ``(harmonics, 2)``: a + ic and b + id of one polygon."""
    checkpoint()
    steps = np.roll(z, -1) - z
    steps = steps[steps != 0]
    along = np.concatenate([[0], np.cumsum(abs(steps))])
    waves = np.cumprod(np.tile(np.exp(2j * np.pi * along / along[-1]), (harmonics, 1)), axis=0)
    rises, headings = np.diff(waves), steps / abs(steps)
    scale = along[-1] / (2 * (np.pi * np.arange(1, harmonics + 1)) ** 2)
    return np.column_stack([rises.real @ headings, rises.imag @ headings]) * scale[:, None]


def _normalised(terms: Array) -> Array:
    """Start each outline at an end of its first ellipse, and lay that along x with length one."""
    cosine, sine = terms[..., 0], terms[..., 1]
    a, b = cosine[:, :1], sine[:, :1]
    orders = np.arange(1, terms.shape[1] + 1)
    angles = np.arctan2(2 * (a * b.conj()).real, abs(a) ** 2 - abs(b) ** 2) / 2 * orders
    terms = np.stack(
        [
            cosine * np.cos(angles) + sine * np.sin(angles),
            sine * np.cos(angles) - cosine * np.sin(angles),
        ],
        axis=2,
    )
    terms = terms / terms[:, :1, :1]
    # The other end of the ellipse negates the even harmonics. All outlines take the same end.
    even = terms[:, 1::2].reshape(len(terms), -1)
    if even.size:
        even = np.column_stack([even.real, even.imag])
        axis = spectrum(even)[1][0]
        terms[even @ axis * axis[abs(axis).argmax()] < 0, 1::2] *= -1
    return terms


def elliptic_fourier(
    outlines: Iterable[ArrayLike], harmonics: int = 20, normalise: bool = True
) -> Harmonics:
    """The harmonics of outlines, each ``(points, 2)`` with any number of points.

    Normalising takes out size, rotation, winding and start point, and turns no outline by 180°
    against the others.
    """
    if not 1 <= harmonics <= 1000:
        raise ShapeStudioError(f"The harmonics must number 1 to 1,000, not {harmonics}.")
    rings = [to_complex(as_shapes(outline)) for outline in outlines]
    if not rings:
        raise ShapeStudioError("There are no outlines.")
    terms = np.array([_coefficients((wound(z) if normalise else z)[0], harmonics) for z in rings])
    terms = _normalised(terms) if normalise else terms
    return Harmonics(np.concatenate([terms.real, terms.imag], axis=2))
