"""The built-in example: leaves of three made-up species, drawn from a seed."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from shapestudio.assets import RESOURCES
from shapestudio.parallel import in_threads
from shapestudio.shape.preshapes import Array, to_points
from shapestudio.study.values import Landmark, Scheme, Settings, Specimen, Study
from shapestudio.vision.photos import stamp_of

WIDTH, HEIGHT = 720, 540
#: Where the side veins leave the midrib, and where they reach the margin, along the blade.
_VEINS = ((0.04, 0.2), (0.26, 0.48), (0.53, 0.74))


@dataclass(frozen=True, eq=False)
class _Leaf:
    """Complex points, with the base at 0 and the tip near 1."""

    margin: Array
    veins: list[Array]
    stalk: Array
    landmarks: Array


def _grow(species: dict[str, Any], size: float, rng: np.random.Generator) -> _Leaf:
    width = rng.normal(species["width"], 0.024) * size**0.35
    widest = rng.normal(species["widest"], 0.035)
    lobes, bend = rng.normal(species["lobes"], 0.03), rng.normal(0, 0.06)
    reaches = np.array([end for _, end in _VEINS]) + rng.normal(0, 0.012, 3)
    uneven = {side: (rng.normal(1, 0.025), rng.normal(0, 0.008, 3)) for side in (-1, 1)}

    def midrib(t: Any) -> Any:
        return t + 1j * bend * t * (1 - t) * (1 + t)

    def edge(t: Any, side: int) -> Any:
        a, b = 1.7 * widest, 1.7 * (1 - widest)
        body = (t / widest) ** a * ((1 - t) / (1 - widest)) ** b
        tips = np.exp(-(((np.asarray(t)[..., None] - reaches - uneven[side][1]) / 0.06) ** 2))
        half = width * uneven[side][0] * body * (1 + lobes * (tips @ [0.6, 1.2, 1.0] - 0.7))
        return midrib(t) + 1j * side * half

    along, run = np.linspace(0, 1, 140), np.linspace(0, 1, 12)
    teeth = species["teeth"] * (along * 23 % 1 - 0.5) * np.sin(np.pi * along)
    margin = np.concatenate([edge(along, -1) - 1j * teeth, (edge(along, 1) + 1j * teeth)[::-1]])
    forks = np.array([start for start, _ in _VEINS]) + rng.normal(0, 0.008, 3)
    ends = {side: edge(reaches + uneven[side][1], side) for side in (-1, 1)}
    veins = [midrib(along[::7]), midrib(along[-8:])]
    for side in (-1, 1):
        for fork, end in zip(midrib(forks), ends[side], strict=True):
            veins.append(fork + (end - fork).real * run**1.25 + 1j * (end - fork).imag * run)
    landmarks = np.array([0, *ends[-1], 1, *ends[1][::-1], *midrib(forks[1:])])
    return _Leaf(margin, veins, -0.13 * run + 1j * rng.normal(0, 0.02) * run**2, landmarks)


@cache
def _grain() -> Array:
    rng = np.random.default_rng(0)
    blotches = Image.fromarray(rng.normal(0, 0.022, (40, 50)).astype("f"))
    wide = np.asarray(blotches.resize((2 * WIDTH, 2 * HEIGHT), Image.Resampling.BICUBIC))
    return 1 + wide / 2 + rng.normal(0, 0.01, wide.shape).astype("f")


def _photograph(
    leaf: _Leaf, shift: complex, factor: complex, per_mm: float, seed: int
) -> Image.Image:
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", (2 * WIDTH, 2 * HEIGHT), (230, 226, 215))
    pen = ImageDraw.Draw(image)

    def placed(points: Array, offset: complex = 0) -> list[float]:
        return to_points(2 * (points * factor + shift + offset) + (0.5 + 0.5j)).ravel().tolist()

    green = np.array([74, 118, 52]) + rng.normal(0, 6, 3) + rng.normal(0, 7)
    blade, dark, pale = (
        tuple(np.clip(green * t, 0, 255).astype(int).tolist()) for t in (1, 0.72, 1.55)
    )
    pen.polygon(placed(leaf.margin, 1.5 + 2j), fill=(212, 208, 198))
    pen.line(placed(leaf.stalk), fill=(112, 108, 58), width=9, joint="curve")
    pen.polygon(placed(leaf.margin), fill=blade)
    pen.line(placed(leaf.margin), fill=dark, width=2)
    for number, vein in enumerate(leaf.veins):
        for start in vein[2:-4:2] if number > 1 else ():
            twig = start + (vein[-1] - vein[0]) * 0.17 * np.exp(1j * rng.choice([-0.8, 0.8]))
            pen.line(placed(np.array([start, twig])), fill=pale, width=1)
        pen.line(placed(vein), fill=pale, width=7 if number == 0 else 4)
    left, top = 2 * int(rng.integers(30, 90)), 2 * HEIGHT - 100
    pen.rectangle((left - 20, top, left + 100 * per_mm + 24, top + 70), fill=(250, 250, 247))
    for mm in range(51):
        x: Any = left + 2 * mm * per_mm
        pen.line((x, top, x, top + (34 if mm % 10 == 0 else 24 if mm % 5 == 0 else 15)), "#222", 3)
        if mm % 10 == 0:
            pen.text(
                (x, top + 38),
                str(mm // 10) if mm else "0 cm",
                "#222",
                anchor="ma" if mm else "la",
                font_size=24,
            )
    x, y = np.linspace(-1, 1, WIDTH, dtype="f"), np.linspace(-1, 1, HEIGHT, dtype="f")[:, None]
    lamp, (row, column) = rng.uniform(-0.7, 0.7, 2).tolist(), rng.integers(0, HEIGHT, 2)
    light = 0.98 - 0.055 * (x - lamp[0]) ** 2 - 0.045 * (y - lamp[1]) ** 2
    light *= _grain()[row : row + HEIGHT, column : column + WIDTH]
    shade = Image.fromarray(np.minimum(light * 255, 255).astype(np.uint8))
    return Image.composite(image.reduce(2), Image.new("RGB", shade.size), shade)


def draw_example(folder: Path) -> Study:
    """Draw the example's photos into a folder, and give their study."""
    recipe = tomllib.loads((RESOURCES / "example.toml").read_text("utf-8"))
    folder.mkdir(parents=True, exist_ok=True)
    kinds, count = recipe["species"], recipe["leaves"]

    def specimen(row: int) -> Specimen:
        rng = np.random.default_rng([recipe["seed"], row])
        species, size = kinds[row % len(kinds)], rng.lognormal(0, 0.13)
        leaf, length = _grow(species, size, rng), rng.uniform(300, 370)
        factor = length * np.exp(1j * (rng.normal(-np.pi / 2, 0.55)))
        shift = (
            complex(WIDTH / 2, HEIGHT / 2 - 30) + complex(*rng.normal(0, [35, 5])) - 0.44 * factor
        )
        per_mm, path = length / (size * species["millimetres"]), folder / f"leaf_{row + 1:02}.jpg"
        _photograph(leaf, shift, factor, per_mm, row).save(path, quality=88)
        clicks = to_points(leaf.landmarks * factor + shift) + rng.normal(
            0, 0.5, (len(leaf.landmarks), 2)
        )
        clicks[:] = clicks if row < count - recipe["left_to_do"] else np.nan
        labels = {"species": species["name"], "site": recipe["sites"][row // len(kinds) % 2]}
        return Specimen(
            row + 1,
            path.name,
            path,
            clicks,
            labels,
            scale=1 / per_mm,
            unit="mm",
            stamp=stamp_of(path),
        )

    scheme = Scheme(
        tuple(Landmark(*entry) for entry in recipe["landmarks"]),
        links=tuple((a - 1, b - 1) for a, b in recipe["links"]),
        pairs=tuple((a - 1, b - 1) for a, b in recipe["pairs"]),
    )
    settings = Settings(about=recipe["about"], classes="species")
    return Study(tuple(in_threads(specimen, range(count))), scheme, ("species", "site"), settings)
