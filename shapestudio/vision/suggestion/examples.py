"""Finished specimens: what is kept of each, and the patches that are cut from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import map_coordinates

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import checkpoint
from shapestudio.shape.preshapes import Array, as_shapes, to_complex, to_points
from shapestudio.shape.splines import warp
from shapestudio.vision.suggestion import patches, poses
from shapestudio.vision.suggestion.features import Pyramid
from shapestudio.vision.suggestion.poses import Pose, misfit_of, pose_of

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
    pyramid.keep_only(
        centre, float(np.nanmax(abs(points - centre))) + 0.35 * length, length / LEVELS[-1]
    )
    return Example(pyramid, points, mirrored, key)


def placing(reference: Array, example: Example) -> tuple[Pose, Array]:
    """An example's pose, and its shape in that frame with any missing points filled in."""
    points, known = example.points, np.isfinite(example.points)
    plain, other = (
        misfit_of(reference, points, h) for h in (example.mirrored, not example.mirrored)
    )
    pose = pose_of(reference, points, example.mirrored != (other < plain / 2))
    shape = pose.to_frame(points)
    if not known.all():
        ends = to_points(reference[known]), to_points(shape[known])
        shape[~known] = to_complex(warp(*ends, to_points(reference[~known]), 0.1))
    return pose, shape


def reference_shape(examples: Sequence[Example]) -> Array:
    """The shape that patches are cut for. It is settled by the first few examples."""
    first = max(examples, key=lambda example: np.isfinite(example.points).sum())
    shape = first.points.conj() if first.mirrored else first.points
    shape = np.where(np.isfinite(shape), shape, np.nanmean(shape))
    for _ in range(2):
        shape = (shape - shape.mean()) / length_of(shape)
        shape = np.mean([placing(shape, example)[1] for example in examples], axis=0)
    middle = complex(*(to_points(shape).min(axis=0) + to_points(shape).max(axis=0)) / 2)
    return (shape - middle) / length_of(shape)


def cuttings(example: Example, reference: Array, pose: Pose, shape: Array) -> tuple[Array, Array]:
    """An example's patches ``(levels, CHANNELS, k, …)``, and its views for the search."""
    key = reference.tobytes()
    if key not in (cut := dict(example.cut)):
        checkpoint()
        rows, cores = np.arange(len(shape)), []
        for level in LEVELS:
            axes = patches.local_axes(reference, shape, rows, level)
            cores.append(patches.unit_cores(patches.cut(example.pyramid, pose, shape, axes, level)))
        known = np.isfinite(example.points)[:, None, None]
        # The bend is smooth, so it is worked out on a coarse lattice and read off from that.
        lattice = np.stack(np.meshgrid(*[np.linspace(-1.3, 1.3, 27)] * 2), axis=-1)
        bent = to_complex(warp(to_points(reference), to_points(shape), lattice, 1.0))
        places = poses.view_places()
        at = [(places.imag + 1.3) * 10, (places.real + 1.3) * 10]
        places = pose.to_photo(map_coordinates(bent, at, order=1, mode="nearest"))
        views = poses.whole_views(example.pyramid, places, abs(pose.factor))
        cut = {key: ((np.array(cores) * known).astype(np.float16), views)}
        example.cut.clear()
        example.cut.update(cut)
    return cut[key]
