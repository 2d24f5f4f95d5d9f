"""Noticing slips on a specimen that has just been finished."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from shapestudio.errors import listed
from shapestudio.shape.preshapes import Array, mean_shape, mirrored_against, squared, unit_shapes
from shapestudio.stats.outliers import FAR, outliers
from shapestudio.study import edits
from shapestudio.study.values import Study


@dataclass(frozen=True)
class Slip:
    message: str
    #: The landmarks to look at.
    landmarks: tuple[int, ...] = ()
    #: What the fix is called, and the fix.
    remedy: str = ""
    fix: edits.Edit | None = None


def find_slip(study: Study, id: int) -> Slip | None:
    """A likely swap, mirror image or stray point, judged by up to 300 finished specimens."""
    specimen, names = study.by_id(id), study.scheme.names
    k = len(names)
    others = (s for s in study.specimens if s.id != id and not s.excluded)
    finished = (s for s in others if len(s.landmarks) == k and np.isfinite(s.landmarks).all())
    everyone = [specimen, *(s for s, _ in zip(finished, range(300), strict=False))]
    there = specimen.placed
    if len(there) == k and (outside := tuple(specimen.off_photo.tolist())):
        return Slip(f"Outside the photo: {_named(outside, names)}.", outside, "Go to it")
    if len(there) != k or there.sum() < 3 or len(everyone) < 2:
        return None
    shapes = np.array([s.landmarks[there] * [-1 if s.mirrored else 1, 1] for s in everyone])
    if (np.ptp(shapes, axis=1).max(axis=1) == 0).any():
        return None
    z, index = unit_shapes(shapes), np.flatnonzero(there).tolist()
    mean = mean_shape(z[1:])
    if mirrored_against(z[:1], mean)[0] and mirrored_against(z[1:], mean).mean() < 0.5:
        message = "This specimen is a mirror image of the others."
        return Slip(message, (), "Mirror it", lambda now: edits.mirror(now, [id]))
    if pair := _swapped(z[0], mean, float(np.median(1 - squared(z[1:] @ mean.conj())))):
        a, b = index[pair[0]], index[pair[1]]
        message = f"Landmarks {names[a]} and {names[b]} seem to be swapped."
        return Slip(message, (a, b), "Swap them", lambda now: edits.swap(now, id, a, b))
    if len(everyone) < 7:
        return None
    classes = [s.labels.get(study.settings.classes, "") for s in everyone]
    found = outliers(shapes, classes, closed=False)
    if found.scores[0] < 1.5 * FAR:
        return None
    if strays := tuple(index[point] for point in found.at_fault(0)):
        return Slip(f"Far from the usual place: {_named(strays, names)}.", strays, "Go to it")
    message = "This shape is far from all the others."
    return Slip(message, (), "Exclude it", lambda now: edits.set_fields(now, [id], excluded=True))


def _named(landmarks: tuple[int, ...], names: list[str]) -> str:
    return f"landmark{'s' * (len(landmarks) > 1)} {listed([names[index] for index in landmarks])}"


def _swapped(z: Array, mean: Array, usual: float) -> tuple[int, int] | None:
    """The two points whose exchange takes away most of an unusually large misfit."""
    a, b = np.array(list(combinations(range(len(z)), 2))).T
    fit = np.vdot(mean, z)
    misfits = 1 - squared(fit - (z[a] - z[b]) * (mean[a] - mean[b]).conj())
    best, misfit = int(misfits.argmin()), 1 - abs(fit) ** 2
    if misfits[best] < 0.6 * misfit and misfit > 1.5 * usual + 1e-5:
        return int(a[best]), int(b[best])
    return None
