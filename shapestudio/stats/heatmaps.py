"""Densities on a grid over part of a sphere, quickly enough to follow a slider."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapestudio.parallel import blocks
from shapestudio.shape.preshapes import Array, normalised
from shapestudio.shape.spheres import from_angles, to_angles
from shapestudio.stats.density import KernelDensity
from shapestudio.stats.sphere_sums import profile

#: φ from, φ to, θ from, θ to.
Window = tuple[float, float, float, float]
WHOLE: Window = (-np.pi, np.pi, 0.0, np.pi)


@dataclass(frozen=True, eq=False)
class Heatmap:
    #: The centres of the columns and of the rows.
    phi: Array
    theta: Array
    #: The density ``(rows, columns)``.
    values: Array
    window: Window

    def levels(self, shares: tuple[float, ...] = (0.5, 0.95)) -> list[float]:
        """The densities above which these shares of the mass lie."""
        values = self.values[::2, ::2]
        order = np.argsort(-values, axis=None)
        mass = np.cumsum((values * np.sin(self.theta[::2])[:, None]).ravel()[order])
        return values.ravel()[order[np.searchsorted(mass, np.multiply(shares, mass[-1]))]].tolist()


def window_around(points: Array, radius: float) -> Window:
    """A window that holds all the density of these points."""
    phi, theta = to_angles(points).T
    top, bottom = theta.min() - 1.05 * radius, theta.max() + 1.05 * radius
    if top <= 0 or bottom >= np.pi:
        return -np.pi, np.pi, max(top, 0), min(bottom, np.pi)
    spread = 1.05 * np.arcsin(np.sin(radius) / np.sin(theta))
    left, right = (phi - spread).min(), (phi + spread).max()
    return (
        (left, right, top, bottom)
        if -np.pi < left < right < np.pi
        else (-np.pi, np.pi, top, bottom)
    )


def _cubes(points: Array, cell: float) -> Array:
    """For each point, the number of its cube in a lattice, among the cubes that hold any."""
    cubes, side = ((points + 1) * (1 / cell)).astype(np.int64), int(2 / cell) + 2
    return np.unique((cubes[:, 0] * side + cubes[:, 1]) * side + cubes[:, 2], return_inverse=True)[
        1
    ]


def _pooled(points: Array, cell: float) -> tuple[Array, Array]:
    """The mean and the count of the points in each cube of a fine lattice.

    The fullest cubes are divided further, since a tight cluster's errors do not average out.
    """
    index = _cubes(points, cell)
    crowded = np.isin(index, np.argsort(-np.bincount(index))[:16])
    index[crowded] = index.max() + 1 + _cubes(points[crowded], cell / 8)
    counts = np.bincount(index)
    sums = np.column_stack([np.bincount(index, column) for column in points.T])
    return normalised(sums[counts > 0]), counts[counts > 0]


def heatmap(
    points: Array,
    radius: float,
    space: str = "sphere",
    kernel: str | float = "auto",
    window: Window = WHOLE,
    size: int = 256,
) -> Heatmap:
    """The density of unit vectors ``(n, 3)`` on a grid, within 1% of its peak everywhere."""
    fitted = KernelDensity(space, radius, kernel).fit(points)
    data, power = fitted.data_[:, 0], float(fitted.powers_[0])
    phi, theta = (np.linspace(*ends, 2 * size + 1)[1::2] for ends in (window[:2], window[2:]))
    if power < 1 or (radius > 2 and power < 2):
        # A flat kernel has a sharp rim, and 1/θ makes a wide one steep. Neither can be pooled.
        grid = from_angles(phi, theta[:, None]).reshape(-1, 3)
        return Heatmap(phi, theta, np.exp(fitted.score_samples(grid)).reshape(size, size), window)
    weights = np.ones(len(data))
    if len(data) > 300 and radius > 1e-3:
        data, weights = _pooled(data, radius / (12 * power**0.5))
    if space == "axes":
        data, weights = np.concatenate([data, -data]), np.tile(weights, 2)
    summed = partial(_wide_sums if radius > 2 else _sums, data, weights, radius, power)
    values = _interpolated(summed, phi, theta, radius / (20 * power**0.5))
    return Heatmap(phi, theta, values * (np.exp(fitted.log_height) / len(points)), window)


def _interpolated(
    summed: Callable[[Array, Array], Array], phi: Array, theta: Array, gap: float
) -> Array:
    """Sums on a grid, from nodes that are ``gap`` apart, or closer if their curvature asks."""

    def thinned(fine: Array) -> tuple[Array, Array]:
        nodes = np.linspace(fine[0], fine[-1], min(int(np.ptp(fine) / gap) + 3, len(fine)))
        return nodes, np.maximum(1 - abs(fine[:, None] - nodes) / (nodes[1] - nodes[0]), 0)

    while gap**2 > 4 * (phi[1] - phi[0]) * (theta[1] - theta[0]):
        (columns, across), (rows, down) = thinned(phi), thinned(theta)
        sums = summed(columns, rows)
        if max(abs(np.diff(sums, 2, axis)).max() for axis in (0, 1)) <= 0.012 * sums.max():
            return down @ sums @ across.T
        gap /= 2
    return summed(phi, theta)


def _wide_sums(
    data: Array, weights: Array, radius: float, power: float, phi: Array, theta: Array
) -> Array:
    grid = from_angles(phi, theta[:, None]).reshape(-1, 3)
    parts = blocks(len(grid), 4 * len(data))
    sums = [profile(grid[part] @ data.T, radius, power, True) @ weights for part in parts]
    return np.concatenate(sums).reshape(len(theta), -1)


def _sums(
    data: Array, weights: Array, radius: float, power: float, phi: Array, theta: Array
) -> Array:
    """The grid is cut into tiles, and each meets only the points that can reach it."""
    # In terms of u, the squared chord over that of the radius, both ρ²/r² and 1/θ are smooth,
    # and short polynomials give them with no trigonometry.
    chord = 2 * np.sin(radius / 2)
    u = np.linspace(0, 1, 33)[:-1] + 1 / 64
    rho = 2 * np.arcsin(chord * np.sqrt(u) / 2)
    rest = ((1 - (rho / radius) ** 2) / (1 - u)) ** power * rho / np.sin(rho)
    for degree in range(9):
        terms = np.polyfit(1 - u, rest, degree).astype(np.float32)
        if abs((np.polyval(terms, 1 - u) - rest) * (1 - u) ** power).max() < 5e-4:
            break
    step = 16 if radius < 24 * (theta[1] - theta[0]) or len(data) > 2000 else 32
    grid = from_angles(phi, theta[:, None])
    sums = np.zeros(grid.shape[:2], dtype=np.float32)
    for top in range(0, len(theta), step):
        rows = theta[top : top + step]
        low, high = np.cos(min(rows[-1] + radius, np.pi)), np.cos(max(rows[0] - radius, 0))
        band = (data[:, 2] >= low) & (data[:, 2] <= high)
        near, counts = data[band], weights[band].astype(np.float32)
        for left in range(0, len(phi), step) if len(near) else ():
            tile = grid[top : top + step, left : left + step]
            centre = tile[len(tile) // 2, tile.shape[1] // 2]
            own, others = (tile.reshape(-1, 3) - centre) / chord, (near - centre) / chord
            own2, others2 = np.einsum("ij,ij->i", own, own), np.einsum("ij,ij->i", others, others)
            inside = np.flatnonzero(others2 < (1 + np.sqrt(own2.max())) ** 2)
            if not len(inside):
                continue
            a = np.column_stack([2 * own, 1 - own2, np.ones(len(own))]).astype(np.float32)
            b = np.column_stack([others[inside], np.ones(len(inside)), -others2[inside]])
            total = sums[top : top + step, left : left + step]
            for at in range(0, len(inside), 128):
                room = b[at : at + 128].astype(np.float32) @ a.T
                np.maximum(room, 0, out=room)
                part, raised = (
                    counts[inside[at : at + 128]],
                    room if power == 1 else room * room if power == 2 else room**power,
                )
                for order, term in enumerate(terms[::-1]):
                    raised = raised * room if order else raised
                    total += ((part * term) @ raised).reshape(total.shape)
    return sums.astype(float)
