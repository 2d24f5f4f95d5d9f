"""Suggestions for the specimen on the desk. They are not stored until they are accepted."""

from collections.abc import Callable

import numpy as np

from shapestudio.gui.digitizing.canvas import DOUBTFUL as DOUBT_COLOUR
from shapestudio.gui.digitizing.canvas import EDGE, PROPOSED, WHITE, edged_dots, edged_line
from shapestudio.gui.digitizing.tool import Desk, pyramid_of
from shapestudio.gui.figures.marks import Mark, Words
from shapestudio.gui.tasks import Task
from shapestudio.shape.preshapes import Array
from shapestudio.study import suggestions
from shapestudio.study.edits import change
from shapestudio.study.samples import point_names
from shapestudio.study.values import Specimen, Suggested


class Proposals:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.session, self.enabled = desk, desk.session, True
        self._task = Task(desk.session.workers)
        #: The specimen and the suggester that were last asked about, and the answer.
        self._asked: tuple[object, object] = (None, None)
        self._answer: tuple[Specimen, Array] | None = None
        self.session.suggesting.learned.connect(self.ask)

    @property
    def suggested(self) -> Suggested | None:
        """What is proposed for the points that are still open."""
        specimen = self.desk.specimen
        if not specimen or not suggestions.open_to_suggestion(specimen, self.session.study.scheme):
            return None
        fresh = (
            self._answer
            and self._answer[0].id == specimen.id
            and len(self._answer[0].landmarks) == len(specimen.landmarks)
        )
        return (
            self._answer[0].suggested
            if self._answer and fresh and self.enabled
            else specimen.suggested
        )

    @property
    def awaited(self) -> bool:
        """Whether there is nothing to accept yet, but soon will be."""
        specimen, scheme = self.desk.specimen, self.session.study.scheme
        wanted = self.enabled and specimen and suggestions.open_to_suggestion(specimen, scheme)
        coming = self._task.busy or self.session.suggesting.busy
        return bool(wanted and coming and not self.suggested)

    @property
    def points(self) -> Array:
        specimen, suggested = self.desk.specimen, self.suggested
        if not (specimen and suggested):
            return np.empty((0, 2))
        return np.where(
            np.array([[letter == "-"] for letter in specimen.letters], dtype=bool).reshape(-1, 1),
            suggested.points,
            np.nan,
        )

    def follow(self) -> None:
        specimen = self.desk.specimen
        if (
            self.enabled
            and specimen
            and suggestions.open_to_suggestion(specimen, self.session.study.scheme)
        ):
            self.session.suggesting.update()
        self.ask()

    def ask(self) -> None:
        specimen, photo, scheme = self.desk.specimen, self.desk.photo, self.session.study.scheme
        suggester = self.session.suggesting.suggester
        if self._asked == (specimen, suggester):
            return
        self._task.cancel()
        self._asked = None, None
        if not (
            self.enabled
            and specimen
            and specimen.photo
            and photo
            and suggester
            and suggestions.open_to_suggestion(specimen, scheme)
        ):
            return
        given, path = suggestions.trusted_points(specimen, scheme), specimen.photo
        if len(given) != len(suggester.mean_):
            return
        self._asked = specimen, suggester
        near = self._earlier_points(specimen)
        taken = suggestions.taken_on_photo(self.session.study, specimen)

        def work() -> tuple[Specimen, Array]:
            found = suggester.suggest(pyramid_of(path, photo.stamp), given, near, taken)
            return suggestions.with_suggestion(specimen, found, scheme), found.points

        self._task.start(work, self._take, lambda error: None)

    def _earlier_points(self, specimen: Specimen) -> Array | None:
        """The last answer saves the search, if it was believed and all it rested on still holds."""
        if not self._answer:
            return None
        before, points = self._answer
        same = before.id == specimen.id and before.landmarks.shape == specimen.landmarks.shape
        same = same and len(points) == len(point_names(self.session.study.scheme))
        kept = same and (before.landmarks == specimen.landmarks)[before.placed].all()
        return points if kept and before.suggested and before.suggested.found else None

    def _take(self, answer: tuple[Specimen, Array]) -> None:
        self._answer = answer
        self.desk.redraw()

    def doubtful(self) -> list[int]:
        """The open landmarks that are doubtful, the least sure first."""
        if not (suggested := self.suggested):
            return []
        order = np.argsort(suggested.confidence).tolist()
        proposed = np.isfinite(self.points[:, 0])
        return [i for i in order if proposed[i] and suggested.confidence[i] < suggestions.DOUBTFUL]

    def accept(self, then: Callable[[], None]) -> None:
        specimen, suggested = self.desk.specimen, self.suggested
        if specimen and suggested:
            self.desk.edit(
                "Accept Suggestions",
                lambda study: change(
                    study,
                    [specimen.id],
                    lambda now: suggestions.accepted(now.but(suggested=suggested)),
                ),
                then=then,
            )

    def marks(self, named: bool) -> list[Mark]:
        if not (suggested := self.suggested):
            return []
        points, marks = self.points, list[Mark]()
        sure = suggested.confidence >= suggestions.DOUBTFUL
        for index, curve in enumerate(suggested.curves):
            if self.desk.specimen and not len(self.desk.specimen.curve(index)):
                marks += edged_line(curve, PROPOSED, dashed=True)
        size = 10 if len(points) < 60 else 6
        marks += edged_dots(points[sure], PROPOSED, size, hollow=True) + edged_dots(
            points[~sure], DOUBT_COLOUR, size, hollow=True
        )
        for index in (
            np.flatnonzero(np.isfinite(points[:, 0])).tolist() if named and len(points) < 60 else ()
        ):
            text = f"{index + 1}" if sure[index] else f"{index + 1}?"
            marks.append(
                Words(
                    points[index],
                    text,
                    WHITE if sure[index] else "#ffc9bd",
                    (1.7, -1.3),
                    EDGE,
                )
            )
        return marks
