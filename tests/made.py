"""Generated shapes, photos and studies."""

import numpy as np
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import shapestudio as ss
from shapestudio.shape.outlines import resample_outline
from shapestudio.shape.preshapes import to_complex, to_points

seeds = st.integers(0, 2**31)
#: A file name and a format for everything that can be written.
TARGETS = [
    ("a.tps", None),
    ("a.csv", None),
    ("a.tsv", None),
    ("a.xlsx", None),
    ("a.csv", "long"),
    ("a.txt", None),
    ("a.nts", None),
    ("a.txt", "morphologika"),
    ("a.xml", None),
    ("a.json", None),
    ("a.shapes", None),
]


def landmarks(n=30, k=8, classes=1, apart=0.25, noise=0.06, seed=0):
    """Noisy copies of one shape for each class, and their labels."""
    rng = np.random.default_rng(seed)
    turns = np.exp(2j * np.pi * (np.arange(k) * 0.382 + rng.uniform(0, 0.05, k)))
    base = to_points(turns * rng.uniform(0.6, 1.6, k))
    means = base + apart * rng.normal(size=(classes, k, 2))
    codes = np.arange(n) % classes
    return means[codes] + noise * rng.normal(size=(n, k, 2)), np.array([f"c{c}" for c in codes])


def outlines(n=30, k=100, classes=1, noise=0.02, seed=0):
    """Lobed outlines with arbitrary start points, and their labels."""
    rng = np.random.default_rng(seed)
    angles, orders = np.linspace(0, 2 * np.pi, 300, endpoint=False), np.arange(2, 8)
    means, codes = 0.25 * rng.normal(size=(classes, 6, 2)) / orders[:, None], np.arange(n) % classes
    waves = to_complex(means[codes] + noise * rng.normal(size=(n, 6, 2)) / orders[:, None])
    rings = np.exp((waves @ np.exp(1j * np.outer(orders, angles))).real + 1j * angles)
    shapes = [resample_outline(to_points(np.roll(ring, rng.integers(300))), k) for ring in rings]
    return np.array(shapes), np.array([f"c{c}" for c in codes])


def posed(shapes, seed=0):
    """Each shape moved, scaled and rotated at random."""
    rng, n = np.random.default_rng(seed), len(shapes)
    factors = np.exp(rng.normal(size=(n, 1)) + 2j * np.pi * rng.uniform(size=(n, 1)))
    return to_points(to_complex(shapes) * factors + 20 * to_complex(rng.normal(size=(n, 1, 2))))


def viewed(shapes, seed=0, tilt=0.08):
    """Each shape through its own random homography; with no tilt, an affine map."""
    rng = np.random.default_rng(seed)
    unit = (shapes - shapes.mean(axis=1, keepdims=True)) / shapes.std(axis=1).max(axis=1)[
        :, None, None
    ]
    maps = np.eye(3) + rng.uniform(-1, 1, (len(shapes), 3, 3)) * [0.3, 0.3, tilt]
    seen = np.concatenate([unit, np.ones_like(unit[..., :1])], axis=2) @ maps
    return seen[..., :2] / seen[..., 2:]


def study_of(shapes, labels=None, outlines=False, **fields):
    k = 0 if outlines else shapes.shape[1]
    specimens = tuple(
        ss.Specimen(
            row + 1,
            f"s{row + 1}",
            labels={} if labels is None else {"kind": str(labels[row])},
            **{"outline" if outlines else "landmarks": shape},
            **fields,
        )
        for row, shape in enumerate(shapes)
    )
    columns = () if labels is None else ("kind",)
    return ss.Study(specimens, ss.Scheme.numbered(k), columns).configured(classes="".join(columns))


def picture(rings, size=(320, 240), ink=(60, 110, 50), paper=(225, 220, 210), noise=3, seed=0):
    """A photo of filled outlines, given in its pixels."""
    image = Image.new("RGB", (4 * size[0], 4 * size[1]), paper)
    for ring in rings:
        ImageDraw.Draw(image).polygon((4 * np.asarray(ring) + 2).ravel().tolist(), fill=ink)
    grain = np.random.default_rng(seed).normal(0, noise, (size[1], size[0], 3))
    return np.clip(np.asarray(image.reduce(4)) + grain, 0, 255).astype(np.uint8)


def filled(ring, shape):
    from skimage.draw import polygon2mask

    return polygon2mask(shape[:2], np.asarray(ring)[:, ::-1])


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()
