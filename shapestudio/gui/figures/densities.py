"""Densities on a sphere, as a (φ, θ) map and as a globe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from skimage.measure import find_contours

from shapestudio.gui.figures.marks import (
    HEAT,
    Colour,
    Dots,
    Figure,
    Lines,
    Mark,
    Raster,
    by_class,
    circle,
    legend_of,
)
from shapestudio.shape.preshapes import Array, normalised
from shapestudio.shape.spheres import from_angles, to_angles
from shapestudio.stats.heatmaps import Heatmap, heatmap, window_around
from shapestudio.study.densities import Panel
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.tables import Table, shown

#: What to show, beside a class's own code: all specimens, or every class's contours.
ALL, EACH = -1, -2
_GAP = np.full((1, 2), np.nan)
_INK = "#3a3f47"


@dataclass(frozen=True, eq=False)
class Drawn:
    """One sphere's density, ready for both pictures."""

    space: Morphospace
    panel: Panel
    radius: float
    heat: Heatmap
    pixels: Array
    rows: Array
    #: Lines in (φ, θ), with their colour, and whether they are the 95% ones.
    contours: Sequence[tuple[Array, Colour, bool]]


def _contours(heat: Heatmap, colour: Colour) -> list[tuple[Array, Colour, bool]]:
    step = len(heat.phi) // 128 or 1
    start = np.array([heat.phi[0], heat.theta[0]])
    cell = step * (np.array([heat.phi[1], heat.theta[1]]) - start)
    found = []
    for level, outer in zip(heat.levels(), (False, True), strict=True):
        lines = find_contours(heat.values[::step, ::step], level)
        found.append(
            (
                np.vstack(
                    [
                        _GAP,
                        *(part for line in lines for part in (start + line[:, ::-1] * cell, _GAP)),
                    ]
                ),
                colour,
                outer,
            )
        )
    return found


def draw_density(space: Morphospace, panel: Panel, times: float = 1.0, show: int = ALL) -> Drawn:
    """Each density has its own cross-validated radius, multiplied by ``times``."""
    points, kind = panel.sphere.points, panel.sphere.space
    rows = np.flatnonzero((space.codes == show) | (show < 0))
    classes = dict(list(space.members().items())[:12]) if show == EACH else {}
    limit = np.pi if kind == "sphere" else np.pi / 2
    radius, *others = (
        min(times * panel.radius_of(some), limit) for some in (rows, *classes.values())
    )
    window = window_around(points, max(radius, panel.radius, *others))
    heat = heatmap(points[rows], radius, kind, panel.kernel, window)
    tones = heat.values * ((90 if show == EACH else 255) / (heat.values.max() or 1))
    contours = [] if show == EACH else _contours(heat, _INK)
    for (code, members), own in zip(classes.items(), others, strict=True):
        contours += _contours(heatmap(points[members], own, kind, panel.kernel, window, 128), code)
    return Drawn(
        space, panel, radius, heat, HEAT[np.clip(tones, 0, 255).astype(int)], rows, contours
    )


def _graticule(window: Sequence[float]) -> list[Array]:
    """Meridians and parallels in (φ, θ) degrees, at a spacing that suits a window."""
    span = np.degrees(max(window[1] - window[0], window[3] - window[2]))
    step = max((s for s in (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30) if s <= span / 4), default=0.05)
    phi, theta = (
        np.arange(
            max(np.floor(a / step) - 12, least / step) * step,
            min(b + 12.5 * step, most + 1e-9),
            step / 4,
        )
        for (a, b), least, most in (
            (np.degrees(window[:2]), -180, 180),
            (np.degrees(window[2:]), 0, 180),
        )
    )
    grid = np.stack(np.meshgrid(phi, theta), axis=-1)
    return [grid[::4], grid.transpose(1, 0, 2)[::4]]


def _figure(
    drawn: Drawn,
    title: str,
    under: list[Mark],
    places: Array,
    lines: Sequence[Array],
    **more: object,
) -> Figure:
    space, heat = drawn.space, drawn.heat
    codes = space.codes[drawn.rows]
    contours = [
        Lines(line, colour, 1.1 if outer else 1.7, dashed=outer)
        for line, (_, colour, outer) in zip(lines, drawn.contours, strict=True)
    ]
    dots = [
        Dots(d.points, d.colour, d.size * 0.75, 1 if len(codes) < 500 else 0.35)
        for d in by_class(places, codes)
        if isinstance(d, Dots)
    ]
    rims = [Dots(d.points, "#ffffff", d.size + 2) for d in dots if len(codes) < 500]
    each = any(isinstance(colour, int) for _, colour, _ in drawn.contours)

    def numbers() -> Table:
        grid = np.stack(
            [*np.meshgrid(np.degrees(heat.phi), np.degrees(heat.theta)), heat.values], axis=-1
        )
        return Table(
            title, ["phi (degrees)", "theta (degrees)", "density"], grid.reshape(-1, 3).tolist()
        )

    return Figure(
        title,
        [*under, *rims, *dots, *contours],
        ids=space.sample.ids[drawn.rows],
        spots=places[:, None],
        legend=legend_of(space.classes, codes),
        colour_bar=(HEAT[: 91 if each else 256], "0", f"{shown(float(heat.values.max()))} /sr"),
        numbers=numbers,
        **more,  # type: ignore[arg-type]
    )


def map_figure(drawn: Drawn) -> Figure:
    left, right, top, bottom = np.degrees(drawn.heat.window).tolist()
    box, sphere = (left, top, right, bottom), drawn.panel.sphere
    under: list[Mark] = [Raster(drawn.pixels, box)]
    for lines in _graticule(drawn.heat.window):
        under.append(Lines(np.clip(lines[:, [0, -1]], box[:2], box[2:]), _INK, 0.6, 0.25))
    return _figure(
        drawn,
        drawn.panel.title,
        under,
        np.degrees(to_angles(sphere.points[drawn.rows])),
        [np.degrees(line) for line, _, _ in drawn.contours],
        box=box,
        labels=("φ (degrees)", "θ (degrees)"),
        y_down=True,
        caption=(
            f"Radius {np.degrees(drawn.radius):.3g}°. Contours hold 50% (solid) and 95% (dashed)."
        ),
        shape_at=lambda at: sphere.shape_at(from_angles(*np.radians(at))),
    )


def opening_view(drawn: Drawn) -> tuple[float, float, float]:
    """The (φ, θ) to face, and the half width of a view that shows the data's patch."""
    points = drawn.panel.sphere.points
    centre = normalised(points.mean(axis=0) + 1e-12)
    reach = np.arccos(np.clip((points @ centre).min(), -1, 1)) + drawn.panel.radius
    phi, theta = to_angles(centre).tolist()
    return phi, theta, 1.05 if reach > 0.45 else float(1.05 * reach)


def globe_figure(drawn: Drawn, phi: float, theta: float, half: float, side: int = 300) -> Figure:
    """The sphere seen from (φ, θ), with a small whole globe in the corner when it is close up."""
    east = np.array([-np.sin(phi), np.cos(phi), 0])
    turn = np.array([east, from_angles(phi, theta - np.pi / 2), from_angles(phi, theta)])

    def projected(vectors: Array) -> Array:
        seen = vectors @ turn.T
        return np.where(seen[..., 2:] > 0, seen[..., :2], np.nan)

    def from_map(angles: Array) -> Array:
        return projected(from_angles(angles[..., 0], angles[..., 1]))

    wide = min(half * 1.8, 1.0)
    along = np.linspace(-wide, wide, 2 * side + 1, dtype="f")[1::2]
    x, y = np.meshgrid(along, along)
    z = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    vectors = np.stack([x, y, z], axis=-1) @ turn.astype("f")
    left, right, top, bottom = drawn.heat.window
    if drawn.panel.sphere.space == "axes":
        vectors *= np.sign(vectors @ from_angles((left + right) / 2, (top + bottom) / 2))[..., None]
    size = len(drawn.pixels)
    at = (to_angles(vectors) - np.array([left, top], "f")) * np.array(
        [size / (right - left), size / (bottom - top)], "f"
    )
    padded = np.pad(drawn.pixels, [(1, 1), (1, 1), (0, 0)])
    padded[[0, -1]] = padded[:, [0, -1]] = HEAT[0]
    index = np.clip(at + 1, 0, size + 1).astype(int)
    pixels = padded.view("u4")[index[..., 1], index[..., 0]].view("u1")
    light = np.clip(0.6 + 0.39 * z + 0.1 * (y - x), 0.3, 1)
    pixels = (pixels * light[..., None]).astype(np.uint8)
    pixels[..., 3] = (z > 0) * 255
    under: list[Mark] = [
        Raster(pixels, (-wide, -wide, wide, wide)),
        Lines(circle((0, 0), 1), _INK, 1.6),
    ]
    grid = _graticule(drawn.heat.window if half < 0.6 else (-np.pi, np.pi, 0, np.pi))
    under += [Lines(from_map(np.radians(lines)), _INK, 0.6, 0.3) for lines in grid]
    if half < 0.6:
        corner, small = np.array([-0.78, -0.78]) * half, 0.19 * half
        under.append(Lines(circle(corner, small), "#ffffff", 1, fill=0.9))
        whole = _graticule((-np.pi, np.pi, 0, np.pi))
        under += [
            Lines(corner + small * from_map(np.radians(lines)), _INK, 0.6, 0.55) for lines in whole
        ]
        patch = projected(from_angles((left + right) / 2, (top + bottom) / 2)[None])
        under += [Lines(circle(corner, small), _INK, 1), Dots(corner + small * patch, "#d9504a", 6)]

    def shape_at(point: Array) -> Array | None:
        height = 1 - point @ point
        return (
            drawn.panel.sphere.shape_at(np.append(point, height**0.5) @ turn)
            if height > 0
            else None
        )

    return _figure(
        drawn,
        f"Globe: {drawn.panel.title}",
        under,
        projected(drawn.panel.sphere.points[drawn.rows]),
        [from_map(line) for line, _, _ in drawn.contours],
        box=(-half, -half, half, half),
        equal=True,
        shape_at=shape_at,
    )
