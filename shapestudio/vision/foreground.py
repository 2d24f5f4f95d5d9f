"""Telling objects from their background, on a reduced copy of a photo."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2lab
from skimage.filters import threshold_otsu

from shapestudio.shape.preshapes import Array
from shapestudio.vision.photos import eight_bit, pixels_of

#: The longest side at which objects are looked for in a photo, and in a mask.
PHOTO_SIDE = 640
MASK_SIDE = 2400


@dataclass(frozen=True, eq=False)
class Scene:
    """A photo, and the evidence for an object at each pixel of a reduced copy of it."""

    photo: Array
    #: Each reduced pixel averages this many, squared, of the photo's.
    step: int
    #: About −1 for sure background and +1 for sure object.
    evidence: Array
    #: The reduced colours ``(h, w, channels)``; None for a mask, whose evidence is exact.
    colours: Array | None = None
    #: The inverse covariance of the background's colours.
    metric: Array | None = None


def reduced(image: Array, step: int) -> Array:
    """Average blocks of step × step pixels."""
    return image if step == 1 else pixels_of(Image.fromarray(image).reduce(step))


def _border(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _as_mask(photo: Array) -> Array | None:
    """The channel that marks the object, if there is one: alpha, or a nearly two-valued image."""
    sample = photo[:: max(1, photo.shape[0] // 128), :: max(1, photo.shape[1] // 128)]
    if photo.ndim == 3:
        if photo.shape[2] == 4 and np.mean(_border(sample[..., 3]) < 128) > 0.3:
            return photo[..., 3]
        if np.ptp(sample[..., :3], axis=2).max() > 8:
            return None
        photo, sample = photo[..., 0], sample[..., 0]
    low, high = int(photo.min()), int(photo.max())
    slack = (high - low) // 25
    between = np.mean((sample > low + slack) & (sample < high - slack))
    ends = min(np.mean(sample <= low + slack), np.mean(sample >= high - slack))
    if between > ends / 3:
        return None
    # The corners count for most, since a tightly cropped object covers much of the border.
    middle = (low + high) / 2
    light = np.mean(_border(sample) > middle) + np.mean(
        photo[[0, 0, -1, -1], [0, -1, 0, -1]] > middle
    )
    return 255 - photo if light > 1 else photo


def find_foreground(image: Array) -> Scene:
    """Weigh each pixel of a photo or a mask as object or background."""
    photo = eight_bit(image)
    if (mask := _as_mask(photo)) is not None:
        step = -(-max(mask.shape) // MASK_SIDE)
        low, high = float(mask.min()), float(mask.max())
        values = reduced(np.ascontiguousarray(mask), step).astype(np.float32)
        return Scene(photo, step, (values - (low + high) / 2) * (2 / ((high - low) or 1)))
    photo = np.ascontiguousarray(photo[..., :3]) if photo.ndim == 3 else photo
    step = min(-(-max(photo.shape[:2]) // PHOTO_SIDE), max(1, min(photo.shape[:2]) // 16))
    colours = np.atleast_3d(reduced(photo, step)).astype(np.float32)
    lab = rgb2lab(colours / 255) if colours.shape[2] == 3 else colours / 2.55
    evidence = _evidence(ndimage.gaussian_filter(lab, (0.7, 0.7, 0)))
    return Scene(photo, step, evidence, colours, _metric(colours, evidence < -0.3))


def _surface_terms(height: int, width: int, degree: int) -> Array:
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    x = np.linspace(-1, 1, width, dtype=np.float32)
    orders = [(i, total - i) for total in range(degree + 1) for i in range(total + 1)]
    return np.array([(x**i * y**j).ravel() for i, j in orders]).T


def _misfit(lab: Array, terms: Array, rows: Array, stiffness: float, robust: bool) -> Array:
    """Squared Mahalanobis distances from a smooth surface that is fitted to some pixels."""
    rows = rows[:: max(1, len(rows) // 5000)]
    design, seen = terms[rows].astype(float), lab[rows].astype(float)
    sizes = np.sum((seen - np.median(seen, axis=0)) ** 2, axis=1)
    kept = sizes <= np.quantile(sizes, 0.6 if robust else 0.98)
    ridge = np.diag([0] + [stiffness] * (terms.shape[1] - 1))
    for _ in range(6):
        part = design[kept]
        surface = np.linalg.solve(part.T @ part + ridge * len(part), part.T @ seen[kept])
        residuals = seen - design @ surface
        spread = residuals[kept].T @ residuals[kept] / kept.sum() + 0.3 * np.eye(lab.shape[1])
        whiten = np.linalg.cholesky(np.linalg.inv(spread))
        kept = np.sum((residuals @ whiten) ** 2, axis=1) < (14 if robust else 30)
    white = (lab - terms @ surface.astype(np.float32)) @ whiten.astype(np.float32)
    return np.einsum("ij,ij->i", white, white)


def _weighed(lab: Array, rim: Array, robust: bool) -> Array:
    height, width, channels = lab.shape
    pixels = lab.reshape(-1, channels)
    terms = _surface_terms(height, width, 4)
    background = rim
    # First the rim alone stands for the background; then all that turned out to be like it.
    for count, stiffness in ((6, 1e-3), (15, 1e-4)) if robust else ((1, 0), (1, 0)):
        misfit = _misfit(pixels, terms[:, :count], np.flatnonzero(background), stiffness, robust)
        level = np.log1p(misfit / 4).reshape(height, width)
        cut = max(float(threshold_otsu(level[::2, ::2])), float(np.log1p(9 / 4)))
        objects = ndimage.maximum_filter(filled(level > cut), min(height, width) // 40 + 1)
        background = ~objects if objects.mean() < 0.97 else rim
    return np.clip((level - cut) / cut, -1, 1)


def _largest(mask: Array) -> Array:
    labels, _ = ndimage.label(mask)
    return labels == np.bincount(labels.ravel(), minlength=2)[1:].argmax() + 1


def _evidence(lab: Array) -> Array:
    """Weigh pixels under two ideas of the background, and keep the more convincing result.

    One takes every colour on the rim as background, which suits a table before a wall and
    forgives shadows. The other is one smooth surface, which suits uneven light, faint objects,
    and rulers or specimens that reach the rim.
    """
    rim = np.ones(lab.shape[:2], dtype=bool)
    depth = max(1, round(0.04 * min(rim.shape)))
    rim[depth:-depth, depth:-depth] = False
    broad, smooth = _weighed(lab, rim, robust=False), _weighed(lab, rim, robust=True)
    found, rival = _largest(broad > 0), filled(_largest(smooth > 0))
    clear = found.mean() > 0.005 and np.median(broad[found]) > 0.3
    # What only the smooth surface finds is background if it leaves the frame on a wide front.
    extra = rival & ~filled(found)
    spills = np.sum(extra & rim) > 0.05 * extra.sum() and found[rim].mean() < extra[rim].mean() / 10
    alike = extra.sum() < 0.25 * rival.sum() and found[rim].mean() < 0.005
    # A shadow stands out less than its object does. What stands out as much is part of the object.
    core = ndimage.binary_erosion(extra, iterations=2)
    solid = core.sum() > 0.02 * found.sum() and np.median(smooth[core]) > 0.75 * np.median(
        smooth[found]
    )
    return _by_colour(lab, broad) if clear and (spills or (alike and not solid)) else smooth


def _by_colour(lab: Array, evidence: Array) -> Array:
    """Lean each pixel to the side, object or background, on which its colour is more common."""
    cells = ((lab - lab.min(axis=(0, 1))) / 3).astype(int)
    shape = tuple(cells.max(axis=(0, 1)) + 1)
    index = np.ravel_multi_index(tuple(np.moveaxis(cells, 2, 0)), shape)

    def commonness(where: Array) -> Array:
        counts = np.bincount(index[where], minlength=int(np.prod(shape))).astype(np.float32)
        return ndimage.gaussian_filter(counts.reshape(shape), 1).ravel()[index] + 0.01

    leaned = evidence
    for _ in range(3):
        inside = filled(leaned > 0)
        own, other = commonness(inside), commonness(~inside)
        leaned = evidence + 0.5 * ndimage.gaussian_filter((own - other) / (own + other), 1)
    return np.clip(leaned, -1, 1)


def filled(mask: Array) -> Array:
    """A mask with its holes filled. One labelling is much quicker than a flood by dilation."""
    labels, _ = ndimage.label(~np.pad(mask, 1))
    return labels[1:-1, 1:-1] != 1


def _metric(colours: Array, background: Array) -> Array:
    seen = colours[::2, ::2][background[::2, ::2]]
    spread = np.atleast_2d(np.cov(seen.T)) if len(seen) > 9 else 0
    return np.linalg.inv(spread + 30 * np.eye(colours.shape[2])).astype(np.float32)
