"""Cutting patches from a photo at any scale, and describing their pixels."""

from functools import cache

import numpy as np
from PIL import Image

from shapestudio.shape.preshapes import Array
from shapestudio.vision.photos import eight_bit, pixels_of

#: Edge directions, then brightness and two colours.
CHANNELS = 9
_DIRECTIONS = np.exp(1j * np.pi * np.arange(3) / 3)
_OPPONENTS = np.array([[0.3, 0.55, 0.15, 0], [0.7, -0.7, 0, 0], [0.35, 0.35, -0.7, 0]], "f")


class Pyramid:
    """A photo, or a part of it, at every halving of its size."""

    def __init__(self, photo: Array) -> None:
        pixels = eight_bit(photo)
        image = Image.fromarray(pixels[..., :3] if pixels.ndim == 3 else pixels)
        self.size = complex(*image.size)
        self._images: dict[int, Image.Image] = {0: image}
        self._pixels: dict[int, Array] = {}
        self._origin, self._finest = 0j, 0

    def image(self, octave: int) -> Image.Image:
        if octave not in self._images:
            nearest = max(known for known in list(self._images) if known < octave)
            self._images[octave] = self._images[nearest].reduce(2 ** (octave - nearest))
        return self._images[octave]

    def keep_only(self, centre: complex, reach: float, step: float) -> None:
        """Let go of what lies beyond a square, or is finer than a sampling step needs."""
        octave = self._octave(step)
        image, at, half = self.image(octave), centre / 2**octave, reach / 2**octave
        corners = np.array([[at.real - half, at.imag - half], [at.real + half, at.imag + half]])
        (left, top), (right, bottom) = (
            np.clip(corners, 0, np.array(image.size) - 1).astype(int).tolist()
        )
        self._images = {octave: image.crop((left, top, right + 1, bottom + 1))}
        self._pixels, self._finest, self._origin = {}, octave, complex(left, top) * 2**octave

    def _octave(self, step: float) -> int:
        return int(np.clip(np.floor(np.log2(step) + 0.2), self._finest, 12))

    def sample(self, places: Array, step: float) -> Array:
        """Brightness and two colours ``(3, ...)`` at complex places about ``step`` pixels apart."""
        octave = self._octave(step)
        if octave not in self._pixels:
            # A pixel as one 32-bit number is fetched in one step.
            self._pixels[octave] = pixels_of(self.image(octave).convert("RGBX")).view("u4")[..., 0]
        pixels = self._pixels[octave]
        height, width = pixels.shape
        at = ((places.ravel() - self._origin + (0.5 + 0.5j)) * 0.5**octave).astype("F")
        x, y = np.clip(at.real - 0.5, 0, width - 1), np.clip(at.imag - 0.5, 0, height - 1)
        left, top = np.floor(x), np.floor(y)
        x -= left
        y -= top
        first = top.astype(np.intp) * width + left.astype(np.intp)

        def colours(offset: int) -> Array:
            found = pixels.take(first + offset, mode="clip").view("u1").reshape(-1, 4)
            return _OPPONENTS @ found.astype("f").T

        upper, lower = colours(0), colours(width)
        upper += (colours(1) - upper) * x
        lower += (colours(width + 1) - lower) * x
        return (upper + (lower - upper) * y).reshape(3, *places.shape)


@cache
def _blur(size: int, width: float, slope: bool = False) -> Array:
    matrix = np.exp(-0.5 * ((np.arange(size)[:, None] - np.arange(size)) / width) ** 2)
    matrix = np.where(matrix > 1e-6, matrix, 0) / matrix.sum(axis=1, keepdims=True)
    return (np.gradient(matrix, axis=0) if slope else matrix).astype("f")


def blurred(values: Array, width: float, slope: str = "") -> Array:
    """A Gaussian blur over the last two axes, or its derivative along "x" or "y"."""
    height, across = values.shape[-2:]
    rows = values.reshape(-1, across) @ _blur(across, width, slope == "x").T
    return _blur(height, width, slope == "y") @ rows.reshape(values.shape)


def describe(colours: Array) -> Array:
    """Features ``(CHANNELS, ...)`` that light and contrast hardly change, each near zero mean."""
    # On a root scale, detail in dark parts counts as much as in light ones.
    root = np.sqrt(colours[0] + 10)
    colours = colours * (11.7 / root)
    colours[0] = 23.5 * root
    across, down = blurred(colours, 0.5, "x"), blurred(colours, 0.5, "y")
    power = np.sum(across * across + down * down, axis=0)
    # The floor keeps noise on a smooth surface from being raised to the strength of an edge.
    gain = 1 / np.sqrt(blurred(power, 3.0) + 0.7)
    features = np.empty((CHANNELS, *colours.shape[1:]), "f")
    for index, direction in enumerate(_DIRECTIONS.tolist()):
        slope = direction.real * across + direction.imag * down
        features[index] = 0.35 * slope[0]
        features[3 + index] = np.sqrt(np.sum(slope * slope, axis=0))
    # Strong edges are damped, so that an outline does not drown the veins beside it.
    features[:6] *= gain * (power * gain * gain + 0.05) ** -0.2
    features[3:6] = blurred(features[3:6], 0.6) - 0.8 * blurred(features[3:6], 3.0)
    features[6:] = (colours - blurred(colours, 3.0)) * (0.25 * gain)
    features[7:] *= 1.5
    return features
