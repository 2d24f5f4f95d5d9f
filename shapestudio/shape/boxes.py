"""Upright boxes around points."""

import numpy as np

from shapestudio.shape.preshapes import Array

#: Least x, least y, greatest x, greatest y.
Box = tuple[float, float, float, float]


def bounds(points: Array, margin: float = 0.06) -> Box:
    """The box around points, with a margin on each axis."""
    x, y = points[..., 0], points[..., 1]
    low, high = np.array([np.nanmin(x), np.nanmin(y)]), np.array([np.nanmax(x), np.nanmax(y)])
    pad = margin * np.where(high - low > 1e-9, high - low, max((high - low).max(), 1e-3) * 5)
    return low[0] - pad[0], low[1] - pad[1], high[0] + pad[0], high[1] + pad[1]


def box_around(points: Array, margin: float = 0.15) -> Box:
    """The bounds of some points, widened by a share of their longer side."""
    flat = points.reshape(-1, 2)
    low, high = np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)
    pad = margin * ((high - low).max() or 1)
    return low[0] - pad, low[1] - pad, high[0] + pad, high[1] + pad
