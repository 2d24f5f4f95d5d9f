"""A study's values as JSON and bytes, as study, model and scheme files hold them."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import read_text, write_lines
from shapestudio.shape.preshapes import Array
from shapestudio.study.schemes import check_scheme
from shapestudio.study.values import Curve, Landmark, Scheme, Settings, Specimen, Suggested, Tracing
from shapestudio.vision.recipes import Recipe, Stroke
from shapestudio.vision.stamps import Stamp

#: What decoding raises on values that are not laid out as they should be.
MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError, RecursionError)

_PLAIN = ("scale", "unit", "marks", "mirrored", "excluded", "repeat_of", "floating", "extras")


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def recipe_from(data: dict[str, Any]) -> Recipe:
    strokes = tuple(Stroke(_tuples(s["points"]), s["radius"], s["inside"]) for s in data["strokes"])
    return Recipe(data["threshold"], data["smoothing"], _tuples(data["target"]), strokes)


def settings_from(data: dict[str, Any]) -> Settings:
    return Settings(**{**data, "recipe": recipe_from(data["recipe"])})


def scheme_from(data: dict[str, Any]) -> Scheme:
    return Scheme(
        tuple(Landmark(str(item["name"]), str(item.get("note", ""))) for item in data["landmarks"]),
        _tuples(data.get("links", [])),
        _tuples(data.get("pairs", [])),
        tuple(Curve(**curve) for curve in data.get("curves", [])),
        _tuples(data.get("sliders", [])),
    )


def save_scheme(scheme: Scheme, path: Path) -> None:
    write_lines(path, [json.dumps({"shapestudio_scheme": 1, **asdict(scheme)}, indent=1)])


def load_scheme(path: Path) -> Scheme:
    text = read_text(path)
    try:
        data = json.loads(text)
        if data["shapestudio_scheme"] > 1:
            raise ShapeStudioError(f"{path.name} is from a newer ShapeStudio. Update to open it.")
        check_scheme(scheme := scheme_from(data))
    except ShapeStudioError:
        raise
    except MALFORMED:
        raise ShapeStudioError(f"{path.name} is not a landmark scheme.") from None
    return scheme


def encode_specimen(specimen: Specimen, photo: str) -> tuple[bytes, bytes]:
    """A specimen's fields as JSON, and its points as little-endian doubles.

    An array is written in the JSON as its first and past-the-end row among the points.
    """
    arrays, end = [], 0

    def span(points: Array) -> tuple[int, int]:
        nonlocal end
        arrays.append(points.astype("<f8", copy=False).tobytes())
        end += len(points)
        return end - len(points), end

    fields: dict[str, Any] = {"name": specimen.name, "landmarks": span(specimen.landmarks)}
    fields |= {"photo": photo, "labels": dict(specimen.labels)}
    fields |= {name: getattr(specimen, name) for name in _PLAIN}
    fields |= {"curves": [*map(span, specimen.curves)], "handles": [*map(span, specimen.handles)]}
    if specimen.outline is not None:
        fields["outline"] = span(specimen.outline)
    if stamp := specimen.stamp:
        fields["stamp"] = stamp.width, stamp.height, stamp.orientation, stamp.digest
    if specimen.tracing:
        fields["tracing"] = asdict(specimen.tracing)
    if suggested := specimen.suggested:
        fields["suggested"] = {
            "points": span(suggested.points),
            "confidence": suggested.confidence.tolist(),
            "curves": [*map(span, suggested.curves)],
            "mirrored": suggested.mirrored,
            "curve_confidence": suggested.curve_confidence,
        }
    kept = {name: value for name, value in fields.items() if value or name == "name"}
    return json.dumps(kept).encode(), b"".join(arrays)


def decode_specimen(
    id: int, fields: dict[str, Any], data: bytes, locate: Callable[[str], Path]
) -> Specimen:
    points = np.frombuffer(data, "<f8").reshape(-1, 2)
    for name, value in fields.items():
        if name in ("landmarks", "outline"):
            fields[name] = points[value[0] : value[1]]
        elif name == "photo":
            fields[name] = locate(value)
        elif name == "stamp":
            fields[name] = Stamp(*value)
        elif name in ("curves", "handles"):
            fields[name] = tuple(points[start:end] for start, end in value)
        elif name == "extras":
            fields[name] = _tuples(value)
        elif name == "tracing":
            fields[name] = Tracing(**{**value, "recipe": recipe_from(value["recipe"])})
        elif name == "suggested":
            curves = tuple(points[start:end] for start, end in value["curves"])
            proposed, confidence = points[slice(*value["points"])], np.array(value["confidence"])
            fields[name] = Suggested(
                proposed, confidence, curves, value["mirrored"], value.get("curve_confidence")
            )
    return Specimen(id, **fields)
