"""A study as immutable values. An edit makes a new study that shares its unchanged specimens."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.shape.preshapes import Array
from shapestudio.vision.recipes import Recipe
from shapestudio.vision.stamps import Stamp

NO_POINTS: Array = np.empty((0, 2))

#: How a landmark came to be where it is, by the letter that `Specimen.marks` holds for it.
ORIGINS = {"p": "placed", "a": "accepted", "e": "estimated", "s": "skipped", "-": "none"}

#: Below this mean confidence, a photo is said to hold no such specimen.
NOT_FOUND = 0.2

#: Metres in each unit of length that can be converted to the others.
UNITS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "µm": 1e-6, "um": 1e-6, "nm": 1e-9, "in": 0.0254}


@dataclass(frozen=True, slots=True)
class Landmark:
    name: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Curve:
    """An open curve that every specimen has, and how it enters the analyses."""

    name: str
    #: How many semilandmarks it is resampled to. With 0 it is kept but not analysed.
    points: int = 10
    #: The landmarks at its ends, if it runs between two. They are not counted again.
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True, slots=True)
class Scheme:
    """What is digitized on every specimen. Indices refer to `landmarks`."""

    landmarks: tuple[Landmark, ...] = ()
    links: tuple[tuple[int, int], ...] = ()
    #: Left and right partners. Landmarks in no pair lie on the midline.
    pairs: tuple[tuple[int, int], ...] = ()
    curves: tuple[Curve, ...] = ()
    #: (before, sliding, after) for landmarks that are themselves semilandmarks.
    sliders: tuple[tuple[int, int, int], ...] = ()

    @classmethod
    def numbered(cls, count: int) -> "Scheme":
        return cls(tuple(Landmark(str(number)) for number in range(1, count + 1)))

    @property
    def names(self) -> list[str]:
        return [landmark.name for landmark in self.landmarks]

    @property
    def named(self) -> bool:
        """Whether the landmarks have names of their own, and not only numbers."""
        return not all(name.isdecimal() for name in self.names)


@dataclass(frozen=True, slots=True, eq=False)
class Suggested:
    """Proposed points, which no analysis or export sees until they are accepted."""

    #: ``(k, 2)``, NaN where nothing is proposed.
    points: Array
    #: ``(k,)``, from 0 to 1.
    confidence: Array
    curves: tuple[Array, ...] = ()
    mirrored: bool = False
    #: The mean confidence of the proposed curves' points, where it is known.
    curve_confidence: float | None = None

    @property
    def overall(self) -> float:
        """The mean confidence of the proposed landmarks and curves."""
        each = self.confidence[np.isfinite(self.points[:, 0])].tolist()
        if self.curve_confidence is not None:
            each += [self.curve_confidence for curve in self.curves if len(curve)]
        return sum(each) / len(each) if each else 1.0

    @property
    def found(self) -> bool:
        return self.overall >= NOT_FOUND


@dataclass(frozen=True, slots=True)
class Tracing:
    """How a specimen's outline came about."""

    recipe: Recipe = field(default_factory=Recipe)
    #: "traced", "corrected" (by a person) or "imported". Only the first is ever traced again.
    origin: str = "imported"
    doubt: float = 0.0
    cause: str = ""
    #: Whether a person chose the first point.
    pinned: bool = False


@dataclass(frozen=True, eq=False)
class Specimen:
    """One object. Its points are in the pixels of its photo, x right and y down."""

    id: int
    name: str
    photo: Path | None = None
    #: ``(k, 2)``, NaN where a landmark is missing.
    landmarks: Array = field(default_factory=lambda: NO_POINTS)
    labels: Mapping[str, str] = field(default_factory=dict)
    curves: tuple[Array, ...] = ()
    outline: Array | None = None
    #: Units a pixel.
    scale: float | None = None
    unit: str = ""
    #: A letter of `ORIGINS` for each landmark. Empty if all that are there were placed.
    marks: str = ""
    #: For each curve, the points that were clicked to draw it.
    handles: tuple[Array, ...] = ()
    suggested: Suggested | None = None
    tracing: Tracing | None = None
    stamp: Stamp | None = None
    #: Whether analyses use the mirror image of the points.
    mirrored: bool = False
    excluded: bool = False
    #: The id of the specimen that this one digitizes again.
    repeat_of: int | None = None
    #: Whether y was negated on import, and still waits for the height of its photo.
    floating: bool = False
    #: Lines of the source file that mean nothing here, kept for writing back.
    extras: tuple[tuple[str, str], ...] = ()

    def but(self, **changes: Any) -> "Specimen":
        """A copy with some fields changed."""
        return replace(self, **changes)

    @property
    def title(self) -> str:
        """The name, with the photo's after it if it is only a number."""
        return (
            f"{self.name} ({self.photo.name})"
            if self.photo and self.name.isdecimal()
            else self.name
        )

    @property
    def placed(self) -> Array:
        """Marks the landmarks that have a position."""
        return np.isfinite(self.landmarks[:, 0])

    @property
    def off_photo(self) -> Array:
        """The indices of the landmarks that lie more than a pixel outside its photo."""
        if self.stamp is None or self.floating:
            return np.empty(0, dtype=int)
        size = np.array([self.stamp.width, self.stamp.height])
        return np.flatnonzero((abs(self.landmarks - (size - 1) / 2) > size / 2 + 1).any(axis=1))

    @property
    def figure(self) -> Array:
        """The points that show its shape: the outline, or else the landmarks that are placed."""
        return self.landmarks[self.placed] if self.outline is None else self.outline

    @property
    def all_points(self) -> Array:
        """Those of its landmarks, curves and outline together."""
        outline = NO_POINTS if self.outline is None else self.outline
        return np.vstack([self.landmarks[self.placed], *self.curves, outline])

    @property
    def letters(self) -> str:
        """`marks`, spelled out for every landmark."""
        return self.marks or "".join("p" if there else "-" for there in self.placed.tolist())

    @property
    def origins(self) -> list[str]:
        """For each landmark: placed, accepted, estimated, skipped or none."""
        return [ORIGINS[letter] for letter in self.letters]

    @property
    def annotated(self) -> bool:
        return self.outline is not None or any(map(len, self.curves)) or bool(self.placed.any())

    def curve(self, index: int) -> Array:
        """One curve, which is empty until it is drawn."""
        return self.curves[index] if index < len(self.curves) else NO_POINTS


@dataclass(frozen=True, slots=True)
class Settings:
    """The choices that shape a study's analyses."""

    about: str = ""
    #: The label column that holds the classes.
    classes: str = ""
    #: The label column whose specimens are held out together in validation.
    individual: str = ""
    #: "landmarks" or "outlines". Empty for whichever more specimens have.
    use: str = ""
    outline_points: int = 100
    #: The landmark that outlines start nearest to.
    start_landmark: int | None = None
    #: "bending", "procrustes" or "none". Empty slides curves by bending, and outlines not at all.
    slide: str = ""
    size_corrected: bool = False
    #: A label column; specimens that share its value are analysed as their mean shape.
    average_by: str = ""
    #: "symmetric" or "asymmetric" for that part of shapes with left–right pairs.
    part: str = ""
    #: How photos are traced where a specimen has no recipe of its own.
    recipe: Recipe = field(default_factory=Recipe)


@dataclass(frozen=True, eq=False)
class Study:
    specimens: tuple[Specimen, ...] = ()
    scheme: Scheme = field(default_factory=Scheme)
    #: The names of the label columns.
    columns: tuple[str, ...] = ()
    settings: Settings = field(default_factory=Settings)
    #: The files that it was imported from, which an export does not replace unasked.
    sources: tuple[Path, ...] = ()
    #: What reading it turned up. These are not stored.
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Study of {len(self.specimens)} specimens, {len(self.scheme.landmarks)} landmarks>"

    @cached_property
    def rows(self) -> Mapping[int, int]:
        """Each specimen's place in `specimens`, by its id."""
        return {specimen.id: row for row, specimen in enumerate(self.specimens)}

    def by_id(self, id: int) -> Specimen:
        return self.specimens[self.rows[id]]

    def each(self, ids: Iterable[int]) -> list[Specimen]:
        """The specimens with these ids, but for any that are gone."""
        return [self.by_id(id) for id in ids if id in self.rows]

    @cached_property
    def classes(self) -> list[str]:
        """The values of the class column, in order."""
        column = self.settings.classes
        return sorted({specimen.labels.get(column, "") for specimen in self.specimens} - {""})

    @property
    def next_id(self) -> int:
        return max(self.rows, default=0) + 1

    def but(self, **changes: Any) -> "Study":
        """A copy with some fields changed."""
        changed = replace(self, **changes)
        if "specimens" not in changes:
            changed.__dict__["rows"] = self.rows
        return changed

    def configured(self, **settings: Any) -> "Study":
        """A copy with some `Settings` changed."""
        return self.but(settings=replace(self.settings, **settings))

    def updated(self, specimens: Iterable[Specimen]) -> "Study":
        """A copy in which these specimens replace the ones with their ids."""
        everyone = list(self.specimens)
        for specimen in specimens:
            everyone[self.rows[specimen.id]] = specimen
        changed = replace(self, specimens=tuple(everyone))
        changed.__dict__["rows"] = self.rows
        return changed

    def column_named(self, name: str) -> str:
        """The label column with this name, in any letter case."""
        for column in sorted(self.columns, key=lambda column: column != name):
            if column.casefold() == name.casefold():
                return column
        there = (
            f"The columns are {listed(self.columns, 20)}." if self.columns else "There are none."
        )
        raise ShapeStudioError(f"There is no label column “{name}”. {there}")


#: A study as one or more smaller ones with its scheme and settings. It can be gone through again.
Parts = Iterable[Study]
