"""Validating and training classifiers on a study, and the model that results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapestudio import __version__
from shapestudio.errors import ShapeStudioError, naming
from shapestudio.shape.outlines import resample_outline
from shapestudio.shape.preshapes import Array, as_shapes
from shapestudio.stats.methods import METHODS
from shapestudio.stats.validation import Validation, cross_validate
from shapestudio.study.lessons import Lesson, lesson_of
from shapestudio.study.tables import Table
from shapestudio.study.values import UNITS, Scheme, Study
from shapestudio.vision.recipes import Recipe


def first_method(lesson: Lesson) -> str:
    """The method to show first. On a large study, the usual one answers long before "auto" does."""
    usual = "fragments" if lesson.sample.use == "outlines" else "lda"
    return "auto" if len(lesson.labels) <= 300 else usual


def validate(lesson: Lesson, method: str = "auto", folds: int | None = None) -> Validation:
    with naming(lesson.sample.names):
        made = lesson.classifier(method)
        return cross_validate(made, lesson.shapes, lesson.labels, lesson.units, lesson.folds(folds))


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier, with everything that it takes to apply it to new specimens."""

    classifier: Any
    #: "landmarks" or "outlines".
    use: str
    scheme: Scheme = field(default_factory=Scheme)
    #: How photos are traced, for an outline model.
    recipe: Recipe = field(default_factory=Recipe)
    #: The unit that coordinates must be in, if the model corrects for size.
    unit: str = ""
    #: What it was trained on, how, and how well it did.
    card: Mapping[str, Any] = field(default_factory=dict)
    #: A `LandmarkSuggester`, with which a landmark model classifies raw photos.
    suggester: Any = None

    @property
    def classes_(self) -> Array:
        return self.classifier.classes_

    def _shapes(self, shapes: ArrayLike) -> ArrayLike:
        count = self.classifier.inputs_
        if self.use != "outlines":
            return shapes
        if isinstance(shapes, list | tuple) and len(shapes) and np.ndim(shapes[0]) == 2:
            outlines = [as_shapes(outline)[0] for outline in shapes]
        else:
            outlines = list(as_shapes(shapes))
        if any(len(outline) < min(count, 16) for outline in outlines):
            raise ShapeStudioError("This model classifies outlines, but these are a few landmarks.")
        return np.array([o if len(o) == count else resample_outline(o, count) for o in outlines])

    def predict_proba(self, shapes: ArrayLike) -> Array:
        """Probabilities ``(n, classes)``. Outlines may have any number of points."""
        return self.classifier.predict_proba(self._shapes(shapes))

    def predict(self, shapes: ArrayLike) -> Array:
        return self.classifier.predict(self._shapes(shapes))

    def unlike(self, shapes: ArrayLike) -> Array:
        """Mark the shapes that are unlike every class."""
        return self.classifier.unlike(self._shapes(shapes))

    def factor(self, scale: float | None, unit: str) -> float:
        """What a specimen's pixels are multiplied by for this model; NaN if that is unknown."""
        if self.unit in ("", "px"):
            return 1.0
        same = self.unit == (unit or "units")
        ratio = 1.0 if same else UNITS.get(unit, np.nan) / UNITS.get(self.unit, np.nan)
        return (scale or np.nan) * ratio


def fit(lesson: Lesson, method: str = "auto") -> Model:
    """Train on the whole lesson."""
    with naming(lesson.sample.names):
        fitted = lesson.classifier(method).fit(lesson.shapes, lesson.labels, lesson.units)
    names, counts = np.unique(lesson.labels, return_counts=True)
    card = {
        "made_with": f"ShapeStudio {__version__}",
        "about": lesson.study.settings.about,
        "column": lesson.column,
        "specimens": dict(zip(names.tolist(), counts.tolist(), strict=True)),
        "method": METHODS[method],
        "settings": fitted.settings(),
    }
    study = lesson.study
    return Model(fitted, lesson.sample.use, study.scheme, study.settings.recipe, lesson.unit, card)


def summary(lesson: Lesson, result: Validation, folds: int | None = None) -> dict[str, Any]:
    """A validation as plain values, for a model card or for JSON."""
    classes = result.classes.tolist()
    return {
        "validation": lesson.describe(folds),
        "folds": result.folds,
        "accuracy": result.accuracy,
        "interval": list(result.interval),
        "balanced_accuracy": result.balanced_accuracy,
        "chance": result.chance,
        "classes": classes,
        "recall": dict(zip(classes, result.recall.tolist(), strict=True)),
        "confusion": result.confusion.tolist(),
    }


def validated(model: Model, lesson: Lesson, result: Validation, folds: int | None = None) -> Model:
    return replace(model, card={**model.card, **summary(lesson, result, folds)})


def train_model(
    study: Study,
    by: str | None = None,
    method: str = "auto",
    group: str | None = None,
    use: str | None = None,
) -> Model:
    """Train on a study's labelled specimens, and put the validated accuracy on the card."""
    lesson = lesson_of(study, by, group, use)
    return validated(fit(lesson, method), lesson, validate(lesson, method))


def with_suggester(model: Model, study: Study) -> Model:
    """A landmark model that can also place its own landmarks on raw photos."""
    from shapestudio.study.suggestions import learn

    if model.use == "outlines":
        return model
    if (suggester := learn(study)) is None:
        raise ShapeStudioError("A suggester needs finished specimens whose photos can be read.")
    return replace(model, suggester=suggester)


def comparison(
    lesson: Lesson, results: Mapping[str, Validation | str], folds: int | None = None
) -> Table:
    """Methods side by side. One that has no result gives text in its place."""

    def cells(result: Validation | str) -> list[object]:
        if isinstance(result, str):
            return [result if len(result) < 12 else "refused", "", "", "", ""]
        interval = "–".join(f"{100 * end:.0f}" for end in result.interval) + "%"
        times = (f"{seconds:.2f} s" for seconds in (result.training_seconds, result.test_seconds))
        return [f"{result.accuracy:.1%}", interval, f"{result.balanced_accuracy:.1%}", *times]

    header = ["Method", "Accuracy", "95% CI", "Balanced", "Train", "Test"]
    rows = [[METHODS[method], *cells(result)] for method, result in results.items()]
    return Table(f"Methods, by {lesson.describe(folds)}", header, rows)


def accuracy_sentence(lesson: Lesson, result: Validation, folds: int | None = None) -> str:
    low, high = result.interval
    return (
        f"{result.accuracy:.1%} of {len(lesson.labels):,} specimens were classed rightly "
        f"(95% interval {low:.1%} to {high:.1%}; balanced {result.balanced_accuracy:.1%}; "
        f"chance {result.chance:.1%}), by {lesson.describe(folds)}."
    )
