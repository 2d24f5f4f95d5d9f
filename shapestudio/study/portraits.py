"""Specimens' photos, bent to other shapes."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import steps
from shapestudio.shape.boxes import Box
from shapestudio.shape.outlines import match_starts
from shapestudio.shape.preshapes import Array, spread_out, to_complex, to_points
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.outlining import photo_of
from shapestudio.vision.photos import photo_size, read_reduced
from shapestudio.vision.stamps import Stamp
from shapestudio.vision.warping import warped_photo

#: A mean photo is made from at most this many specimens.
MOST_PHOTOS = 40


@lru_cache(2)
def _reduced(path: Path, stamp: Stamp | None, longest: int) -> Array:
    return read_reduced(path, longest)


def _on_photo(space: Morphospace, row: int) -> tuple[Array, Array]:
    """A reduced photo, and the points on it that correspond to those of the aligned shapes."""
    specimen, z = space.sample.specimens[row], to_complex(space.sample.shapes[row])
    if space.sample.closed:
        z = (
            match_starts((z - z.mean())[None], to_complex(space.alignment.shapes[row]))[0]
            + z.mean()
        )
    points = to_points(z) * [-1 if specimen.mirrored else 1, 1]
    size = photo_size(photo_of(specimen))
    photo = _reduced(
        photo_of(specimen),
        specimen.stamp,
        int(max(size) * min(1, 400 / np.ptp(points, axis=0).max())),
    )
    return photo, (points + 0.5) * (photo.shape[1] / size[0]) - 0.5


def portrait(space: Morphospace, row: int, shape: Array, box: Box) -> Array:
    """One specimen's photo, bent to a shape."""
    return warped_photo(*_on_photo(space, row), shape, box)


def mean_portrait(space: Morphospace, rows: Array, shape: Array, box: Box) -> Array:
    """The average of some specimens' photos, each bent to one shape."""
    rows = np.array([row for row in rows if space.sample.specimens[row].stamp], dtype=int)
    chosen, colours, weights = (
        rows[spread_out(rows, MOST_PHOTOS)].tolist(),
        np.zeros(1),
        np.zeros(1),
    )
    for row in steps(chosen, len(chosen)):
        try:
            bent = portrait(space, row, shape, box)
        except ShapeStudioError:
            continue  # A photo that cannot be read is reported where it is shown.
        there = bent[..., 3:] / 255
        colours, weights = colours + bent[..., :3] * there, weights + there
    if not weights.any():
        raise ShapeStudioError("None of these specimens has a photo that can be read.")
    return np.dstack([colours / np.maximum(weights, 1), 255 * (weights > 0)]).astype(np.uint8)
