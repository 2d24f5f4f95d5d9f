"""Sliding semilandmarks along their tangents."""

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, one_of
from shapestudio.parallel import blocks, in_threads
from shapestudio.shape.preshapes import TINY, Array, centred, mean_shape, normalised, rotated_onto
from shapestudio.shape.splines import bending_energy_matrix

#: Bending energy never quite settles, so the rounds are fixed: by default, and as geomorph has
#: them.
ROUNDS, ROUNDS_UNSCALED = 5, 9


def slide(
    z: Array, mean: Array, sliders: ArrayLike, by: str, superimpose: bool
) -> tuple[Array, Array]:
    """Slide aligned unit shapes towards their mean. Returns the shapes and their new mean."""
    rows = np.asarray(sliders)
    k = z.shape[1]
    if rows.ndim != 2 or rows.shape[1] != 3 or not np.isin(rows, np.arange(k)).all():
        raise ShapeStudioError(
            f"Sliders must be rows (before, sliding, after) of point indices from 0 to {k - 1}."
        )
    one_of(by, ("bending", "procrustes"), "slide_by")
    before, moving, after = rows.astype(int).T
    if len(set(moving)) < len(moving):
        raise ShapeStudioError("A point is listed as sliding twice. Keep one row for each point.")
    for _ in range(ROUNDS if superimpose else ROUNDS_UNSCALED):
        tangents = z[:, after] - z[:, before]
        tangents /= abs(tangents) + TINY
        if by == "procrustes":
            amounts = (tangents.conj() * (mean - z)[:, moving]).real
        else:
            amounts = _least_bending(z - mean, tangents, moving, bending_energy_matrix(mean))
        z = z.copy()
        z[:, moving] += amounts * tangents
        if superimpose:
            z = normalised(centred(z))
        mean = mean_shape(z)
        z = rotated_onto(z, mean)
    return z, mean


def _least_bending(residuals: Array, tangents: Array, moving: Array, energy: Array) -> Array:
    pull = -(tangents.conj() * (residuals @ energy[:, moving])).real
    block = energy[np.ix_(moving, moving)]
    # Affine moves cost no energy; where they are possible, the ridge picks the shortest slide.
    block = block + np.eye(len(block)) * (1e-9 * np.trace(block) / len(block) + 1e-12)

    def solved(part: slice) -> Array:
        pairs = np.stack([tangents[part].real, tangents[part].imag], axis=2)
        systems = pairs @ pairs.transpose(0, 2, 1).copy() * block
        return np.linalg.solve(systems, pull[part, :, None])[..., 0]

    return np.concatenate(list(in_threads(solved, blocks(len(pull), block.size))))
