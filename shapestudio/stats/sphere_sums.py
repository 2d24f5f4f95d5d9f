"""Fast kernel sums on the sphere and on axes, for many points at once."""

import numpy as np
from scipy.spatial import KDTree

from shapestudio.parallel import in_threads
from shapestudio.shape.preshapes import Array, normalised


def _tiles(points: Array, size: int) -> list[Array]:
    """The rows of compact patches of points."""
    order = KDTree(points, leafsize=size, compact_nodes=False).indices
    return np.array_split(order, 2 ** int(np.ceil(np.log2(max(len(points) / size, 1)))))


def _near(patch: Array, data: Array, radius: float) -> Array:
    """The rows of the data that may be within the radius of any point of a patch."""
    centre = normalised(patch.mean(axis=0) + 1e-12)
    reach = np.arccos(np.clip((patch @ centre).min(), -1, 1)) + radius + 1e-7
    return np.flatnonzero(data @ centre >= (np.cos(reach) if reach < np.pi else -2))


def profile(cosines: Array, radius: float, power: float, corrected: bool) -> Array:
    """(1 − t²)ᵖ/θ from the cosine of the distance, which it may overwrite."""
    rho = np.arccos(np.clip(cosines, -1 + 1e-16, 1 - 1e-16, out=cosines))
    room = np.maximum(1 - rho * rho * radius**-2, 0)
    values = (room > 0).astype(float) if power == 0 else room if power == 1 else room**power
    return values * rho / np.sqrt((1 - cosines) * (1 + cosines)) if corrected else values


def exact_sums(points: Array, data: Array, radius: float, power: float, corrected: bool) -> Array:
    """Σ (1 − t²)ᵖ/θ over the data, at each point. Only pairs within the radius are evaluated."""
    tiles = _tiles(points, 64)
    least = np.cos(radius)

    def work(rows: Array) -> Array:
        patch = points[rows]
        near = data[_near(patch, data, radius)]
        sums = np.zeros(len(rows))
        for start in range(0, len(near), 1024):
            cosines = patch @ near[start : start + 1024].T
            inside = cosines > least
            counts = np.count_nonzero(inside, axis=1)
            values = np.append(profile(cosines[inside], radius, power, corrected), 0)
            sums += np.add.reduceat(values, np.cumsum(counts) - counts) * (counts > 0)
        return sums

    total = np.empty(len(points))
    total[np.concatenate(tiles)] = np.concatenate(list(in_threads(work, tiles)))
    return total
