"""The main ways in which shapes vary: complex eigenshapes, and real principal components."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError
from shapestudio.parallel import blocks
from shapestudio.shape.preshapes import Array, helmert, spectrum, to_complex, to_points
from shapestudio.shape.procrustes import Alignment, aligned


def settled_signs(scores: Array, drawn: Array) -> Array:
    """±1 for each column of scores, by a rule that ignores pose and order.

    The longer tail points to the positive side. Where the scores are symmetric, as they are for
    two specimens, the largest entry of that column's row of ``drawn`` is made positive.
    """
    centre, skew, size = scores.mean(axis=0), np.zeros(len(drawn)), np.zeros(len(drawn))
    for rows in blocks(len(scores), 2 * len(drawn)):
        deviations = scores[rows] - centre
        cubes = deviations * deviations * deviations
        skew, size = skew + cubes.sum(axis=0), size + abs(cubes).sum(axis=0)
    largest = np.take_along_axis(drawn, abs(drawn).argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.where(np.where(abs(skew) > 1e-6 * size, skew, largest) < 0, -1, 1)


@dataclass(frozen=True, eq=False)
class Eigenshapes:
    """The eigenvectors of S = n⁻¹ Σ z z*. Modes count from 1, and mode 1 is the mean."""

    #: λ₁ ≥ λ₂ ≥ …, which sum to one.
    values: Array
    #: The same eigenvectors as drawn shapes, complex ``(modes, k)``, in the pose of the data.
    modes: Array
    #: vⱼ* z for each specimen once it is rotated onto v₁, complex ``(n, modes)``.
    scores: Array

    @property
    def vectors(self) -> Array:
        """The eigenvectors in preshape coordinates, as the columns of ``(k - 1, modes)``."""
        return helmert(self.modes).T

    def deform(self, mode: int, amount: float, second: bool = False) -> Array:
        """v₁ + amount·√λ·v as ``(k, 2)``.

        With ``second``, the mode's other direction i·v is used, scaled by its own spread.
        """
        if not 1 <= mode <= len(self.values):
            raise ShapeStudioError(f"The modes here are 1 to {len(self.values)}, not {mode}.")
        step = np.sqrt(self.values[mode - 1])
        if second:
            step = 1j * np.sqrt(np.mean(self.scores[:, mode - 1].imag ** 2))
        return to_points(self.modes[0] + amount * step * self.modes[mode - 1])


def eigenshapes(shapes: ArrayLike | Alignment, closed: bool | None = None) -> Eigenshapes:
    """The complex eigenshapes of ``(n, k, 2)`` shapes, or of an alignment of them.

    Each vector's phase puts the largest variance in the real part of its scores.
    """
    found = aligned(shapes, closed)
    z, mean = to_complex(found.shapes), to_complex(found.mean)
    values, modes = (part[: z.shape[1] - 1].copy() for part in spectrum(z))
    modes[0] = mean
    scores = z @ modes.conj().T
    turn = np.exp(0.5j * np.angle(np.sum(scores**2, axis=0)))
    relative = to_points(modes * turn[:, None] * mean.conj()).reshape(len(modes), -1)
    turn *= settled_signs((scores * turn.conj()).real, relative)
    turn[0] = 1
    return Eigenshapes(values, modes * turn[:, None], scores * turn.conj())


@dataclass(frozen=True, eq=False)
class Components:
    """Principal components of partial tangent coordinates."""

    alignment: Alignment
    #: The mean of the tangent coordinates, ``(2k,)``.
    centre: Array
    #: Unit directions ``(components, 2k)``.
    vectors: Array
    variances: Array
    scores: Array

    @property
    def shares(self) -> Array:
        """Each component's share of the total variance."""
        return self.variances / (self.variances.sum() or 1)

    def shape_at(self, scores: ArrayLike) -> Array:
        """The shape ``(k, 2)`` with these leading scores; the later ones are zero."""
        given = np.atleast_1d(np.asarray(scores, dtype=float))
        if given.shape[-1] > len(self.vectors):
            raise ShapeStudioError(f"There are only {len(self.vectors)} components.")
        return self.alignment.shape_at(self.centre + given @ self.vectors[: given.shape[-1]])


def principal_components(shapes: ArrayLike | Alignment, closed: bool | None = None) -> Components:
    """Real PCA in the tangent space at the mean of ``(n, k, 2)`` shapes, or of an alignment."""
    found = aligned(shapes, closed)
    tangent = found.tangent
    n, width = tangent.shape
    if n < 2:
        raise ShapeStudioError("Principal components need at least 2 specimens.")
    centre = tangent.mean(axis=0)
    tangent -= centre
    values, vectors = (part[: min(n - 1, width - 4)] for part in spectrum(tangent))
    scores = tangent @ vectors.T
    relative = to_complex(vectors.reshape(len(vectors), -1, 2)) * to_complex(found.mean).conj()
    signs = settled_signs(scores, to_points(relative).reshape(vectors.shape))
    scores *= signs
    return Components(found, centre, vectors * signs[:, None], values * n / (n - 1), scores)
