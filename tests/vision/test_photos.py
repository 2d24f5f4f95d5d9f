from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import shapestudio as ss
from shapestudio.vision import photos

PIXELS = np.random.default_rng(0).integers(0, 255, (3, 5, 3), np.uint8).repeat(16, 0).repeat(16, 1)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_applied_once(tmp_path, suffix, orientation):
    image = Image.fromarray(PIXELS)
    image.getexif()[274] = orientation
    image.save(
        path := tmp_path / f"é ph{suffix}",
        exif=image.getexif(),
        **({"quality": 98, "subsampling": 0} if suffix == ".jpg" else {"lossless": True}),
    )
    shown = np.asarray(ImageOps.exif_transpose(image))
    assert abs(ss.read_photo(path).astype(int) - shown).max() < 6
    assert photos.photo_size(path) == shown.shape[1::-1]
    assert photos.read_reduced(path, 40).shape[:2] == (len(shown) // 2, shown.shape[1] // 2)


@pytest.mark.parametrize(
    ("mode", "name"), [("P", "a.gif"), ("CMYK", "a.tif"), ("RGBA", "a.png"), ("RGB", "a.bmp")]
)
def test_colour_modes(tmp_path, mode, name):
    Image.fromarray(PIXELS).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert abs(ss.read_photo(tmp_path / name)[..., :3].astype(int) - PIXELS).max() < 2


@pytest.mark.parametrize(("order", "name"), [("<u2", "a.tif"), (">u2", "a.tif"), ("<u2", "a.png")])
def test_sixteen_bit_grey_is_not_turned_white(tmp_path, order, name):
    deep = (PIXELS[..., 0].astype(int) * 200).astype(order)
    Image.fromarray(deep).save(tmp_path / name)
    assert (ss.read_photo(tmp_path / name) == deep).all()
    assert np.corrcoef(photos.read_reduced(tmp_path / name, 80).ravel(), deep.ravel())[0, 1] > 0.99


def test_heic_is_read_upright():
    """The file holds `PIXELS`, marked to be shown turned a quarter clockwise."""
    path = Path(__file__).with_name("turned.heic")
    assert np.median(abs(ss.read_photo(path).astype(int) - np.rot90(PIXELS, -1))) < 4
    assert photos.photo_size(path) == (48, 80)


def test_bad_photos_are_named(tmp_path, monkeypatch):
    Image.fromarray(PIXELS).save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-40])
    (tmp_path / "text.png").write_text("not a photo")
    for name, words in (
        ("cut.jpg", "truncated"),
        ("text.png", "not a photo"),
        ("gone.jpg", "missing"),
    ):
        with pytest.raises(ss.ShapeStudioError, match=f"{name}.*{words}"):
            ss.read_photo(tmp_path / name)
    monkeypatch.setattr(photos, "MAX_PIXELS", 1000)
    with pytest.raises(ss.ShapeStudioError, match="past the limit"):
        ss.read_photo(tmp_path / "cut.jpg")
