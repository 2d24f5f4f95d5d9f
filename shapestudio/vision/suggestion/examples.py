"""What is kept of a finished specimen."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.preshapes import Array, as_shapes, to_complex
from shapestudio.vision.suggestion.features import Pyramid

#: The specimen's length in samples, at each scale on which patches are matched.
LEVELS = (40, 80, 160, 320, 640)


@dataclass(frozen=True, eq=False)
class Example:
    pyramid: Pyramid
    #: Complex ``(k,)``, NaN where a landmark is not to be learned from.
    points: Array
    #: Whether the study marks the specimen as mirrored.
    mirrored: bool
    #: Tells the owner's examples apart.
    key: int
    #: Its patches, under the reference shape that they were cut for.
    cut: dict[bytes, tuple[Array, Array]] = field(default_factory=dict)


def length_of(points: Array) -> float:
    """The largest distance between complex points."""
    return float(np.nanmax(abs(points[:, None] - points)))


def example_of(photo: Array, landmarks: ArrayLike, mirrored: bool = False, key: int = 0) -> Example:
    points = to_complex(as_shapes(landmarks, missing=True)[0]).copy()
    points[~np.isfinite(points)] = np.nan
    if len(np.unique(points[np.isfinite(points)])) < 3:
        raise ShapeStudioError("An example needs at least 3 landmarks, in different places.")
    pyramid, length = Pyramid(photo), length_of(points)
    centre = complex(np.nanmean(points))
    if not (0 <= centre.real <= pyramid.size.real and 0 <= centre.imag <= pyramid.size.imag):
        raise ShapeStudioError("The landmarks lie outside their photo. Check which way y points.")
    pyramid.keep_only(centre, np.nanmax(abs(points - centre)) + 0.35 * length, length / LEVELS[-1])
    return Example(pyramid, points, mirrored, key)
