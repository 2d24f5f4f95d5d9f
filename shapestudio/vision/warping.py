"""Bending a photo so that its points take another shape."""

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from shapestudio.shape.boxes import Box
from shapestudio.shape.preshapes import Array
from shapestudio.shape.splines import warp


def warped_photo(photo: Array, points: Array, shape: Array, box: Box, side: int = 320) -> Array:
    """What an 8-bit photo shows in a box around ``shape`` once its points are moved there. RGBA."""
    left, top, right, bottom = box
    scale = side / max(right - left, bottom - top)
    width, height = max(round((right - left) * scale), 2), max(round((bottom - top) * scale), 2)
    # The spline is smooth, so it is evaluated on a lattice and interpolated.
    lattice = np.stack(np.meshgrid(np.linspace(left, right, 33), np.linspace(top, bottom, 33)), -1)
    x, y = (
        np.asarray(
            Image.fromarray(part.astype("f")).resize(
                (width, height), Image.Resampling.BILINEAR, (0.5, 0.5, 32.5, 32.5)
            )
        )
        for part in np.moveaxis(warp(shape, points, lattice, 1e-4), -1, 0)
    )
    planes = [photo] * 3 if photo.ndim == 2 else np.moveaxis(photo[..., :3], -1, 0)
    inside = (x >= 0) & (y >= 0) & (x <= photo.shape[1] - 1) & (y <= photo.shape[0] - 1)
    colours = [map_coordinates(plane, [y, x], order=1) for plane in planes]
    return np.dstack([*colours, inside * np.uint8(255)])
