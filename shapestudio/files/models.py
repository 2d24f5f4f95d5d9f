"""Model files: a zip of one JSON document and NumPy arrays, with no pickle."""

import json
import zlib
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import explained, replacing
from shapestudio.files.encoding import MALFORMED, recipe_from, scheme_from
from shapestudio.shape.preshapes import Array
from shapestudio.stats.classifiers.auto import classifier
from shapestudio.stats.classifiers.base import ShapeClassifier
from shapestudio.stats.classifiers.wrappers import SizeCorrected, innermost
from shapestudio.stats.methods import METHODS
from shapestudio.study.models import Model

SUFFIX = ".shapemodel"
VERSION = 1
#: A model whose arrays come to more than this many bytes is refused.
MOST_BYTES = 8 * 2**30

_KINDS: dict[str, Any] = {
    type(made).__name__: type(made)
    for made in (SizeCorrected(), *(classifier(m, False) for m in METHODS))
}


def _as_model(value: Any) -> Model:
    if isinstance(value, Model):
        return value
    value = getattr(value, "best_estimator_", value)
    working = [step for _, step in getattr(value, "steps", []) if step not in (None, "passthrough")]
    if len(working) == 1:
        return _as_model(working[0])
    if type(value) not in _KINDS.values():
        raise ShapeStudioError(
            "Only ShapeStudio's own classifiers and models can be saved, since a model file holds "
            "no code. Apply other steps to the shapes first."
        )
    value._require_training()
    card = {"method": value.title, "settings": value.settings()}
    return Model(value, "outlines" if innermost(value).closed_ else "landmarks", card=card)


def _encoded(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, ShapeClassifier):
        state = {name: _encoded(item, arrays) for name, item in vars(value).items()}
        return {"classifier": type(value).__name__, "state": state}
    if isinstance(value, np.ndarray):
        arrays.append(np.array(value.tolist()) if value.dtype == object else value)
        return {"array": f"arrays/{len(arrays)}.npy"}
    if isinstance(value, list | tuple):
        return [_encoded(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decoded(value: Any, archive: ZipFile) -> Any:
    if isinstance(value, list):
        return [_decoded(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        with archive.open(value["array"]) as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    made = _KINDS[value["classifier"]]()
    vars(made).update((name, _decoded(item, archive)) for name, item in value["state"].items())
    return made


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Save a fitted classifier or a `Model`. A path that ends in .onnx gets ONNX."""
    whole, path = _as_model(model), Path(path)
    if path.suffix.lower() == ".onnx":
        try:
            from shapestudio.files.onnx_export import save_onnx
        except ImportError:
            raise ShapeStudioError("ONNX export needs one more package: pip install onnx") from None
        save_onnx(whole, path)
        return
    arrays: list[Array] = []
    document = {
        "shapestudio_model": VERSION,
        "card": whole.card,
        "classes": whole.classes_.tolist(),
        "use": whole.use,
        "unit": whole.unit,
        "scheme": asdict(whole.scheme),
        "recipe": asdict(whole.recipe),
        "classifier": _encoded(whole.classifier, arrays),
        "suggester": whole.suggester and _encoded(whole.suggester.state(), arrays),
    }
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        archive.writestr("model.json", json.dumps(document, indent=1))
        for number, array in enumerate(arrays, 1):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def load_model(path: str | PathLike[str]) -> Model:
    """A saved model, with ``.predict(shapes)`` and ``.predict_proba(shapes)``."""
    path = Path(path)
    if path.suffix.lower() == ".onnx":
        raise ShapeStudioError(f"{path.name} is for onnxruntime. Here, use a {SUFFIX} file.")
    with explained(path, "read"), path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                return _read(archive, path.name)
        except _Refused:
            raise
        except (*MALFORMED, BadZipFile, zlib.error, OSError, RuntimeError, EOFError, MemoryError):
            raise ShapeStudioError(f"{path.name} is damaged, or not a ShapeStudio model.") from None


class _Refused(ShapeStudioError):
    """The file is sound, but not for this version."""


def _read(archive: ZipFile, name: str) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise _Refused(f"{name} is larger than the limit of {MOST_BYTES // 2**30} GB.")
    document = json.loads(archive.read("model.json"))
    if document["shapestudio_model"] > VERSION:
        raise _Refused(f"{name} was saved by a newer ShapeStudio. Update to open it.")
    suggester = None
    if document["suggester"]:
        from shapestudio.vision.suggestion.suggester import LandmarkSuggester

        suggester = LandmarkSuggester.from_state(_decoded(document["suggester"], archive))
    fitted = _decoded(document["classifier"], archive)
    # One prediction shows that the parts fit together.
    probe = np.random.default_rng(0).normal(size=(1, fitted.inputs_, 2)) @ [1, 1j]
    if fitted.probabilities(probe).shape != (1, len(fitted.classes_)):
        raise ValueError
    scheme, recipe = scheme_from(document["scheme"]), recipe_from(document["recipe"])
    return Model(
        fitted, document["use"], scheme, recipe, document["unit"], document["card"], suggester
    )
