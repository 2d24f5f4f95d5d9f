"""Curves through clicked points: smooth, or snapped to the edge between them."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline
from skimage.graph import route_through_array

from shapestudio.shape.preshapes import Array, to_complex, to_points
from shapestudio.vision.suggestion.features import Pyramid


def _distinct(handles: Array) -> Array:
    z = to_complex(handles)
    return z[np.concatenate([[True], abs(np.diff(z)) > 1e-9])] if len(z) else z


def smooth_curve(handles: Array) -> Array:
    """A spline through the points. Many points, as imported curves have, are joined straight."""
    z = _distinct(handles)
    if not 3 <= len(z) <= 25:
        return to_points(z)
    along = np.concatenate([[0], np.cumsum(np.sqrt(abs(np.diff(z))))])
    at = np.interp(np.arange(12 * (len(z) - 1) + 1) / 12, np.arange(len(z)), along)
    return make_interp_spline(along, to_points(z), bc_type="natural")(at)


@lru_cache(64)
def _snapped(pyramid: Pyramid, start: complex, end: complex) -> Array:
    """The cheapest path between two points, where a step is cheap on a strong edge."""
    span = int(np.clip(abs(end - start), 4, 160))
    unit, margin = (end - start) / span, span // 3 + 3
    places = start + unit * (
        np.arange(-margin, span + margin + 1) + 1j * np.arange(-margin, margin + 1)[:, None]
    )
    colours = pyramid.sample(places, abs(unit))
    strength = np.sqrt(sum(ndimage.gaussian_gradient_magnitude(c, 1.0) ** 2 for c in colours))
    cost = 1 / (0.05 + strength / (np.quantile(strength, 0.99) + 1))
    route, _ = route_through_array(cost, (margin, margin), (margin, margin + span))
    path = ndimage.gaussian_filter1d(places[tuple(np.array(route).T)], 1.2, mode="nearest")
    return np.concatenate([[start], path[1:-1]])


def snapped_curve(pyramid: Pyramid, handles: Array) -> Array:
    """A path through the points that follows the photo's edges between them."""
    z = _distinct(handles)
    return to_points(
        np.concatenate([*(_snapped(pyramid, a, b) for a, b in pairwise(z.tolist())), z[-1:]])
    )
