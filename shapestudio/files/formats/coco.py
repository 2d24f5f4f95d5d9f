"""COCO keypoints. A specimen is an annotation, and y points down."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import located, relative, write_lines
from shapestudio.files.encoding import MALFORMED
from shapestudio.files.formats.records import assemble, no_landmarks, whole_points, with_links
from shapestudio.progress import steps
from shapestudio.study.values import Specimen, Study


def recognises(text: str) -> bool:
    return text.lstrip().startswith("{")


def read(path: Path, text: str, up: bool | None) -> Study:
    try:
        return _study(json.loads(text), path, bool(up))
    except ShapeStudioError:
        raise
    except json.JSONDecodeError as error:
        raise ShapeStudioError(f"{path.name}, line {error.lineno}: {error.msg}.") from None
    except (*MALFORMED, OverflowError):
        raise ShapeStudioError(f"{path.name} is not laid out as COCO keypoints are.") from None


def _study(data: Any, path: Path, up: bool) -> Study:
    annotations = [entry for entry in data.get("annotations", []) if entry.get("keypoints")]
    if not annotations:
        raise no_landmarks(path)
    files = {image["id"]: image.get("file_name") for image in data.get("images", [])}
    categories = {category["id"]: category for category in data.get("categories", [])}
    used = [
        categories.get(id, {}) for id in dict.fromkeys(a.get("category_id") for a in annotations)
    ]
    if any(category.get("keypoints") != used[0].get("keypoints") for category in used):
        raise ShapeStudioError(f"The categories of {path.name} have different keypoints. Split it.")
    specimens = []
    for id, entry in enumerate(annotations, 1):
        triples = np.array(entry["keypoints"], dtype=float).reshape(-1, 3)
        if (abs(triples) > 1e15).any():
            raise ValueError
        points = whole_points(np.where(triples[:, 2:] > 0, triples[:, :2], np.nan))
        file = files.get(entry.get("image_id"))
        labels = {str(column): str(value) for column, value in entry.get("labels", {}).items()}
        if len(used) > 1:
            labels["category"] = str(categories[entry["category_id"]]["name"])
        name = str(entry.get("name", entry.get("id", id)))
        specimens.append(
            Specimen(id, name, located(file, path.parent) if file else None, points, labels)
        )
    study = assemble(specimens, up, [str(name) for name in used[0].get("keypoints", [])])
    return with_links(study, used[0].get("skeleton", []))


def _annotation(specimen: Specimen) -> dict[str, Any]:
    there = specimen.placed
    points = specimen.landmarks[there] if there.any() else np.zeros((1, 2))
    size, rows = np.ptp(points, axis=0).tolist(), specimen.landmarks.tolist()
    return {
        "category_id": 1,
        "keypoints": [v for x, y in rows for v in ((x, y, 2) if x == x else (0, 0, 0))],
        "num_keypoints": int(there.sum()),
        "bbox": [*points.min(axis=0).tolist(), *size],
        "area": size[0] * size[1],
        "iscrowd": 0,
        "name": specimen.name,
        "labels": dict(specimen.labels),
    }


def _lines(study: Study, folder: Path) -> Iterator[str]:
    images: dict[object, dict[str, Any]] = {}
    yield '{"annotations": ['
    for id, specimen in enumerate(steps(study.specimens, len(study.specimens)), 1):
        file = relative(specimen.photo, folder) if specimen.photo else ""
        image = images.setdefault(file or id, {"id": len(images) + 1, "file_name": file})
        if specimen.stamp:
            image.update(width=specimen.stamp.width, height=specimen.stamp.height)
        entry = {"id": id, "image_id": image["id"], **_annotation(specimen)}
        yield json.dumps(entry) + "," * (id < len(study.specimens))
    skeleton = [[a + 1, b + 1] for a, b in study.scheme.links]
    category = {"id": 1, "name": "specimen", "keypoints": study.scheme.names, "skeleton": skeleton}
    yield f'], "images": {json.dumps([*images.values()])},'
    yield f'"categories": {json.dumps([category])}}}'


def write(study: Study, path: Path) -> None:
    write_lines(path, _lines(study, path.parent))
