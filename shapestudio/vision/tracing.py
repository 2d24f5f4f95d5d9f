"""From a photo or a mask to the outline of an object in it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.measure import find_contours

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.outlines import resample_outline, signed_areas
from shapestudio.shape.preshapes import Array, to_complex
from shapestudio.vision.foreground import Scene, filled, find_foreground, reduced
from shapestudio.vision.recipes import Recipe, Stroke

#: The longest side at which an object's edge is located.
EDGE_SIDE = 1400
#: An outline is kept with at most this many points.
MOST_POINTS = 2000

_Box = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Traced:
    """An outline, clockwise on screen from its point farthest from the centroid."""

    points: Array
    #: From 0 to 1, with its main cause.
    doubt: float
    cause: str


@dataclass(frozen=True, eq=False)
class _Object:
    box: _Box
    mask: Array
    #: Larger for what is likelier to be the specimen.
    appeal: float
    #: The share of the frame's border that it covers, relative to its own size.
    contact: float
    ruler: bool


def trace_outline(image: Array, points: int = 100) -> Array:
    """The outline ``(points, 2)`` of the main object in a photo or a mask."""
    if points < 3:
        raise ShapeStudioError(f"An outline needs at least 3 points, not {points}.")
    return resample_outline(trace(find_foreground(image)).points, points)


def trace(scene: Scene, recipe: Recipe = Recipe()) -> Traced:  # noqa: B008 (it is immutable)
    """Trace the object that a recipe points at, or else the main one."""
    objects = _objects(scene, recipe)
    if recipe.target is not None:
        x, y = (np.array(recipe.target) + 0.5) / scene.step - 0.5
        return _traced(scene, min(objects, key=lambda found: _gap(found, x, y)), recipe, 0)
    rival = objects[1].appeal / objects[0].appeal if len(objects) > 1 else 0
    return _traced(scene, objects[0], recipe, rival)


def trace_every(scene: Scene, recipe: Recipe) -> list[tuple[tuple[float, float], Traced]]:
    """A point inside each object on a scan, and its outline, in reading order.

    Rulers, specks and whatever runs far along the border are left out.
    """
    objects = _objects(scene, recipe)
    objects = [found for found in objects if not found.ruler and found.contact < 0.3] or objects
    areas = np.array([found.mask.sum() for found in objects])
    # The size that half of all object pixels belong to is the size of a typical specimen.
    typical = np.quantile(areas, 0.5, weights=areas, method="inverted_cdf")
    results = []
    for found in (found for found, area in zip(objects, areas, strict=True) if area > typical / 12):
        depth = ndimage.distance_transform_edt(np.pad(found.mask, 1))[1:-1, 1:-1]
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        x, y = (
            np.array([column + found.box[1].start, row + found.box[0].start]) + 0.5
        ) * scene.step
        results.append(((float(x - 0.5), float(y - 0.5)), _traced(scene, found, recipe, 0)))
    results.sort(key=lambda result: result[1].points[:, 1].min())
    lines: list[list[tuple[tuple[float, float], Traced]]] = []
    for result in results:
        if not lines or result[1].points[:, 1].min() > lines[-1][0][1].points[:, 1].max():
            lines.append([])
        lines[-1].append(result)
    return [result for line in lines for result in sorted(line, key=lambda item: item[0][0])]


def _gap(found: _Object, x: float, y: float) -> float:
    rows, columns = np.nonzero(found.mask)
    return float(np.hypot(columns + found.box[1].start - x, rows + found.box[0].start - y).min())


def _painted(field: Array, strokes: tuple[Stroke, ...], origin: Array, step: float) -> Array:
    """Set a field to ±1 under brush strokes. Its pixels are ``step`` wide, from ``origin`` on."""
    if not strokes:
        return field
    canvas = Image.fromarray(field.astype(np.float32))
    pen = ImageDraw.Draw(canvas)
    for stroke in strokes:
        path = ((np.array(stroke.points) + 0.5 - origin) / step - 0.5).tolist()
        radius, value = max(stroke.radius / step, 1), 1 if stroke.inside else -1
        pen.line([tuple(point) for point in path], value, round(2 * radius))
        for point in path:
            pen.circle(point, radius, value)
    return np.asarray(canvas)


def _objects(scene: Scene, recipe: Recipe) -> list[_Object]:
    """The objects in a scene, the likeliest specimen first."""
    evidence = scene.evidence - 0.9 * recipe.threshold
    labels, _ = ndimage.label(_painted(evidence, recipe.strokes, np.zeros(2), scene.step) > 0)
    height, width = labels.shape
    boxes = ndimage.find_objects(labels)
    extents = np.array([(r.stop - r.start) * (c.stop - c.start) for r, c in boxes])
    objects = []
    taken = np.zeros(labels.shape, dtype=bool)
    for index in np.argsort(-extents, kind="stable")[:2000]:
        box = boxes[index]
        if extents[index] < max(9, labels.size // 40_000):
            break
        own = labels[box] == index + 1
        if taken[box][own].any():
            continue
        mask = filled(own)
        sides = [
            mask[0] * (box[0].start == 0),
            mask[-1] * (box[0].stop == height),
            mask[:, 0] * (box[1].start == 0),
            mask[:, -1] * (box[1].stop == width),
        ]
        contact = sum(map(np.count_nonzero, sides)) / (2 * sum(mask.shape))
        # A frame around the picture holds the specimen; any other object's holes belong to it.
        if contact < 0.6:
            taken[box] |= mask
        off_centre = np.hypot(
            (box[0].start + box[0].stop) / height - 1, (box[1].start + box[1].stop) / width - 1
        )
        ruler = len(boxes) > 1 and _is_ruler(mask)
        area = np.count_nonzero(mask if contact < 0.6 else own)
        appeal = area * np.exp(-(off_centre**2) - 4 * contact) * (0.03 if ruler else 1)
        objects.append(_Object(box, mask, float(appeal), float(contact), ruler))
    if not objects:
        raise ShapeStudioError("No object stands out from the background.")
    return sorted(objects, key=lambda found: -found.appeal)


def _is_ruler(mask: Array) -> bool:
    """Whether a mask is a long rectangle, at any angle."""
    stride = max(1, min(mask.shape) // 40)
    points = np.argwhere(mask[::stride, ::stride]).astype(float)
    if len(points) < 4:
        return False
    short, long = np.ptp(points @ np.linalg.eigh(np.cov(points.T))[1], axis=0) + 0.5
    return bool(long > 2.5 * short and len(points) > 0.87 * short * long)


def _without_trailers(mask: Array, border: Array) -> Array:
    """Take off thin things that run along the photo's border, such as a leg or a table's edge."""
    radius = 0.06 * np.sqrt(mask.sum())
    core = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1] > radius
    if not core.any():
        return mask
    thin, count = ndimage.label(mask & (ndimage.distance_transform_edt(~core) > radius + 1))
    trailing = np.bincount(thin[border], minlength=count + 1) > 2 * radius
    trailing[0] = False
    return mask & ~trailing[thin]


def _traced(scene: Scene, found: _Object, recipe: Recipe, rival: float) -> Traced:
    pad = 2 if scene.colours is None else 6
    rows, columns = (
        slice(max(part.start - pad, 0), min(part.stop + pad, size))
        for part, size in zip(found.box, scene.evidence.shape, strict=True)
    )
    mask = np.zeros((rows.stop - rows.start, columns.stop - columns.start), dtype=bool)
    top, left = found.box[0].start - rows.start, found.box[1].start - columns.start
    mask[top : top + found.mask.shape[0], left : left + found.mask.shape[1]] = found.mask
    origin = np.array([columns.start, rows.start]) * scene.step
    if found.contact and scene.colours is not None:
        inner = np.zeros(scene.evidence.shape, dtype=bool)
        inner[1:-1, 1:-1] = True
        mask = _without_trailers(mask, ~inner[rows, columns])
    if scene.colours is None:
        level = abs(scene.evidence[rows, columns] - 0.9 * recipe.threshold) + 1e-6
        field, step, faint = np.where(mask, level, -level), scene.step, 0.0
    else:
        field, step, faint = _edge_field(scene, (rows, columns), mask, recipe.threshold)
    field = _painted(field, recipe.strokes, origin, step)
    contours = find_contours(np.pad(field, 1, constant_values=-1), 0)
    if not contours:
        raise ShapeStudioError("No object stands out from the background.")
    longest = max(contours, key=lambda line: abs(signed_areas(to_complex(line)[None])[0, 0]))
    points = _finished((longest[:-1, ::-1] - 0.5) * step + origin - 0.5, step, recipe.smoothing)
    doubts = {
        "it touches the border": min(0.9, 0.35 + 2 * found.contact) if found.contact else 0,
        "there is another object like it": min(0.8, 1.2 * rival),
        "part of its edge is faint": faint / (faint + 0.35),
        "it is very small": float(np.clip(1.5 - np.sqrt(mask.sum()) / 20, 0, 1)),
    }
    cause = max(doubts, key=doubts.__getitem__)
    doubt = float(1 - np.prod(1 - np.array([*doubts.values()])))
    return Traced(points, doubt, cause if doubts[cause] > 0.3 else "")


def _edge_field(scene: Scene, box: _Box, mask: Array, threshold: float) -> tuple[Array, int, float]:
    """A finer field that is zero where a pixel is half object and half background.

    Also gives its pixels' width, and the share of the edge that is faint.
    """
    assert scene.colours is not None
    colours = scene.colours[box]
    soft = ndimage.gaussian_filter(mask.astype(np.float32), 1.2)

    def local_mean(weights: Array) -> Array:
        weighted = np.dstack([colours * weights[..., None], weights + 1e-9])
        sums = ndimage.uniform_filter(ndimage.uniform_filter(weighted, (5, 5, 0)), (5, 5, 0))
        return sums[..., :-1] / np.maximum(sums[..., -1:], 1e-9)

    inner = local_mean(soft**6 * mask * (1.02 - soft))
    outer = local_mean((1 - soft) ** 6 * ~mask * (soft + 0.02))
    pull = (inner - outer) @ scene.metric
    contrast = np.sum(pull * (inner - outer), axis=2)
    band = (soft > 0.02) & (soft < 0.98)
    trust = contrast / (contrast + 1) * band
    gain = pull * (trust / (contrast + 1e-6))[..., None]
    offset = -np.sum(gain * outer, axis=2) - trust * (0.45 + 0.4 * threshold)
    # Away from the coarse edge, and where colours say little, the coarse mask decides.
    lean = 2 * soft - 1
    prior = lean * (0.2 + 0.3 * (1 - trust)) + 0.6 * lean**9
    step = -(-max(mask.shape) * scene.step // EDGE_SIDE)
    rows, columns = (slice(part.start * scene.step, part.stop * scene.step) for part in box)
    fine = np.atleast_3d(reduced(scene.photo[rows, columns], step))

    def enlarged(values: Array) -> Array:
        height, width = fine.shape[:2]
        if values.shape == (height, width):
            return values
        image = Image.fromarray(np.pad(values, (0, 2), mode="edge").astype(np.float32))
        ratio = step / scene.step
        area = (0, 0, width * ratio, height * ratio)
        return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, area))

    share = enlarged(offset) + sum(
        enlarged(gain[..., c]) * fine[..., c] for c in range(fine.shape[2])
    )
    field = ndimage.gaussian_filter(np.clip(share, -0.5, 0.5), 0.6) + enlarged(prior)
    edge = (soft > 0.3) & (soft < 0.7)
    return field, step, float(np.mean(contrast[edge] < 4)) if edge.any() else 1.0


def _finished(contour: Array, step: int, smoothing: float) -> Array:
    """Space a contour evenly, take the pixel steps out of it, and start it at its tip."""
    length = np.hypot(*(np.roll(contour, 1, axis=0) - contour).T).sum()
    count = int(np.clip(length / step, 32, MOST_POINTS))
    points = resample_outline(contour, count)
    width = np.hypot(step * count / length, smoothing * 0.01 * count)
    points = ndimage.gaussian_filter1d(points, width, axis=0, mode="wrap")
    tip = np.argmax(np.sum((points - points.mean(axis=0)) ** 2, axis=1))
    return np.roll(points, -int(tip), axis=0)
