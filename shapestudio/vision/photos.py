"""The one photo loader. A photo is only ever read."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import blake2b, file_digest
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.preshapes import Array
from shapestudio.vision.stamps import Stamp

#: Larger photos are refused from their header.
MAX_PIXELS = 500_000_000

# That limit takes the place of Pillow's own, which refuses ordinary scans.
Image.MAX_IMAGE_PIXELS = None
# Blocks this large come from the system already cleared. Clearing a scan's would stall the window.
Image.core.set_block_size(2**26)


@cache
def _learn_heic() -> None:
    from pi_heif import register_heif_opener

    register_heif_opener()


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[Image.Image]:
    _learn_heic()
    name = Path(path).name
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ShapeStudioError(
                    f"{name} is {image.width:,} × {image.height:,} pixels, past the limit of "
                    f"{MAX_PIXELS // 10**6} megapixels. Crop it or scale it down."
                )
            yield image
    except ShapeStudioError:
        raise
    except FileNotFoundError:
        raise ShapeStudioError(f"The photo {name} is missing.") from None
    except Image.UnidentifiedImageError:
        raise ShapeStudioError(f"{name} cannot be read: it is damaged, or not a photo.") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "it is truncated or damaged"
        raise ShapeStudioError(f"{name} cannot be read: {cause}.") from None


def _shown_size(image: Image.Image) -> tuple[int, int, int]:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    # Pillow reports a TIFF's size with the orientation already applied.
    turned = orientation in (5, 6, 7, 8) and image.format != "TIFF"
    width, height = image.size[::-1] if turned else image.size
    return width, height, orientation if orientation in range(1, 9) else 1


def photo_size(path: str | PathLike[str]) -> tuple[int, int]:
    """The width and height that a viewer shows."""
    with _opened(path) as image:
        return _shown_size(image)[:2]


def stamp_of(path: str | PathLike[str]) -> Stamp:
    with _opened(path) as image, Path(path).open("rb") as file:
        digest = file_digest(file, lambda: blake2b(digest_size=12)).hexdigest()
        return Stamp(*_shown_size(image), digest)


def strips(image: Image.Image) -> Iterator[tuple[slice, Array]]:
    """An image's pixels, a few rows at a time. Copying all at once would hold up other threads."""
    step = max(1, 500_000 // image.width)
    for top in range(0, image.height, step):
        bottom = min(top + step, image.height)
        whole = bottom - top == image.height
        yield (
            slice(top, bottom),
            np.asarray(image if whole else image.crop((0, top, image.width, bottom))),
        )


def pixels_of(image: Image.Image) -> Array:
    pixels: Array = np.empty(0)
    for rows, strip in strips(image):
        if not rows.start:
            pixels = np.empty((image.height, *strip.shape[1:]), strip.dtype)
        pixels[rows] = strip
    return pixels


def _plain(image: Image.Image) -> Image.Image:
    """Upright, and in grey, 16-bit grey, RGB or RGBA."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I") or image.mode == "F":
        values = pixels_of(image)
        if values.dtype.itemsize > 2:
            values = np.nan_to_num(values.astype(np.float32))
            values = (values - values.min()) * (65535 / (np.ptp(values) or 1))
        return Image.fromarray(values.astype(np.uint16))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def read_photo(path: str | PathLike[str]) -> Array:
    """A photo as a viewer shows it: ``(h, w)`` grey, or ``(h, w, 3 or 4)``.

    The type is uint8, or uint16 for deeper grey photos.
    """
    with _opened(path) as image:
        return pixels_of(_plain(image))


def read_reduced(path: str | PathLike[str], longest: int) -> Array:
    """A photo in 8 bits and at most this long, decoded no finer than that needs."""
    with _opened(path) as image:
        scale = longest / max(image.size)
        image.draft(None, (round(image.width * scale) + 1, round(image.height * scale) + 1))
        small = _plain(image)
        if small.mode == "I;16":
            small = Image.fromarray(eight_bit(np.asarray(small)))
        small.thumbnail((longest, longest), Image.Resampling.BILINEAR)
        return np.asarray(small)


def eight_bit(image: Array) -> Array:
    """Any grey, RGB or RGBA array as uint8. Deeper values are scaled by the largest of them."""
    array = np.asarray(image)
    if array.ndim == 3 and array.shape[2] in (1, 2):
        array = array[..., 0] if array.shape[2] == 1 else array[..., [0, 0, 0, 1]]
    layout = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if not layout or array.dtype.kind not in "buif" or min(array.shape[:2]) < 2:
        raise ShapeStudioError(
            f"A photo is an array (height, width) or (height, width, 3 or 4), not {array.shape}."
        )
    if array.dtype == np.uint8:
        return array
    values = np.nan_to_num(array.astype(np.float32), copy=False, posinf=0, neginf=0)
    values -= min(values.min(), 0)
    values *= 255 / (values.max() or 1)
    return (values + 0.5).astype(np.uint8)
