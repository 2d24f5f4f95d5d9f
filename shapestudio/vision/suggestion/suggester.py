"""The landmark suggester."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import map_coordinates

from shapestudio.errors import ShapeStudioError
from shapestudio.parallel import one_core
from shapestudio.progress import checkpoint
from shapestudio.shape.preshapes import Array, squared, to_complex, to_points
from shapestudio.vision.suggestion import patches, poses
from shapestudio.vision.suggestion.examples import (
    LEVELS,
    Example,
    cuttings,
    example_of,
    length_of,
    placing,
    reference_shape,
)
from shapestudio.vision.suggestion.features import Pyramid
from shapestudio.vision.suggestion.poses import Pose, misfit_of, pose_of
from shapestudio.vision.suggestion.prior import covariance_of, weigh

#: The log likelihood that a whole unit of correlation is worth.
EVIDENCE = 24


@dataclass(frozen=True, eq=False)
class Suggestion:
    #: ``(k, 2)``. Points that were given are unchanged, with confidence 1.
    points: Array
    #: ``(k,)``, from 0 to 1.
    confidence: Array
    #: Whether the specimen is of the kind that the examples mark as mirrored.
    mirrored: bool = False


@dataclass(frozen=True, eq=False)
class _Match:
    """One level's correlations, around the points of the photo where they were taken."""

    level: int
    rows: Array
    centres: Array
    axes: Array
    values: Array

    def at(self, rows: Array, places: Array) -> Array:
        """The correlations at places ``(rows, m)``; zero for landmarks that were not matched."""
        own = np.minimum(np.searchsorted(self.rows, rows), len(self.rows) - 1)
        apart, (right, down) = places - self.centres[own, None], self.axes[own].T[..., None]
        area = (right.conj() * down).imag
        x, y = (apart.conj() * down).imag / area, (right.conj() * apart).imag / area
        side = len(patches.STEPS)
        x, y = (np.clip(2 * (v + patches.SEARCH), 0, side - 1) for v in (x, y))
        found = map_coordinates(
            self.values.reshape(-1, side), [y + side * own[:, None], x], order=1
        )
        return found * (self.rows[own] == rows)[:, None]


@dataclass(frozen=True, eq=False)
class _Fit:
    pose: Pose
    #: On the photo.
    points: Array
    bonus: float = 0.0
    matches: tuple[_Match, ...] = ()
    variances: Any = None
    score: float = 0.0


class LandmarkSuggester:
    """Proposes landmarks on a photo, after one finished example or more.

    >>> suggester = LandmarkSuggester().fit(photos, landmarks)  # doctest: +SKIP
    >>> suggester.suggest(another_photo).points  # doctest: +SKIP
    """

    examples_: Sequence[Example] = ()

    def fit(self, images: Iterable[Array], landmarks: Iterable[ArrayLike]) -> Self:
        """Learn from photos and their ``(k, 2)`` landmarks, which are NaN where one is missing."""
        shapes = list(landmarks)
        photos = iter(images)
        examples = [example_of(photo, shape) for shape, photo in zip(shapes, photos, strict=False)]
        if len(examples) < len(shapes) or next(photos, None) is not None:
            raise ShapeStudioError("Give one set of landmarks for each photo.")
        return self.learn(examples)

    @one_core()
    def learn(self, examples: Sequence[Example]) -> Self:
        """`fit` from examples. Those that an earlier suggester has seen cost almost nothing."""
        if len({len(example.points) for example in examples}) != 1:
            raise ShapeStudioError("Give at least one example, and the same landmarks on each.")
        reference = reference_shape(examples[:5])
        placings = [placing(reference, example) for example in examples]
        known: Any = np.isfinite([example.points for example in examples])
        shapes = np.array([shape for _, shape in placings])
        cores: Any = 0
        views: Any = 0
        for example, (pose, shape) in zip(examples, placings, strict=True):
            own_cores, own_views = cuttings(example, reference, pose, shape)
            cores, views = cores + own_cores.astype("f"), views + own_views
        self.reference_, self.mean_ = reference, shapes.mean(axis=0)
        self.covariance_, self.seen_ = covariance_of(shapes), known.any(axis=0)
        self.cores_ = cores / np.maximum(known.sum(axis=0), 1)[:, None, None].astype("f")
        self.templates_, self.weights_ = poses.search_templates(views, self.mean_)
        self.factors_ = np.array([pose.factor for pose, _ in placings])
        self.diagonals_ = np.array([abs(example.pyramid.size) for example in examples])
        self.hands_ = np.array([pose.mirrored for pose, _ in placings])
        self.marks_mirrored_ = any(example.mirrored for example in examples)
        self.examples_ = examples
        return self._ready()

    def _ready(self) -> Self:
        self._spectra = [patches.spectra(cores) for cores in self.cores_]
        self._rows = [_apart(self.mean_, self.seen_, 2.5 / level) for level in LEVELS]
        return self

    def state(self) -> list[Any]:
        """What was learned, as arrays. It holds averages of patches, and no photo."""
        return [getattr(self, name) for name in _STORED]

    @classmethod
    def from_state(cls, state: Sequence[Any]) -> Self:
        made = cls()
        vars(made).update(zip(_STORED, state, strict=True))
        return made._ready()

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers get the state alone."""
        return (self.from_state, (self.state(),)) if hasattr(self, "mean_") else (type(self), ())

    @one_core()
    def suggest(
        self,
        image: Array | Pyramid,
        placed: ArrayLike | None = None,
        near: Array | None = None,
        taken: Sequence[Array] = (),
    ) -> Suggestion:
        """Propose all landmarks, around those that are ``placed`` (NaN for the others).

        ``near`` is an earlier suggestion's points on this photo, which saves most of the search.
        ``taken`` holds the centres of other specimens on the photo, which are passed over.
        """
        if not hasattr(self, "mean_"):
            raise ShapeStudioError("This suggester has no examples yet. Call fit first.")
        k = len(self.mean_)
        if placed is not None and np.shape(placed) != (k, 2):
            raise ShapeStudioError(f"placed must be ({k}, 2), with NaN where nothing is placed.")
        given = np.full(k, np.nan + 0j) if placed is None else to_complex(np.array(placed, float))
        pyramid = image if isinstance(image, Pyramid) else Pyramid(image)
        fits = self._starts(pyramid, given, near)
        centres = to_complex(np.reshape(taken, (-1, 2)))
        fits = [
            f for f in fits if (abs(centres - f.points.mean()) > 0.2 * abs(f.pose.factor)).all()
        ] or fits
        for depth, kept in enumerate((12, 5, 2, 1, 1)):
            # Past two samples a pixel, a finer level shows nothing new.
            if depth < 2 or abs(fits[0].pose.factor) / LEVELS[depth] > 0.5:
                fits = [self._refined(pyramid, fit, given, depth) for fit in _distinct(fits, kept)]
                fits.sort(key=lambda fit: -fit.score)
        fit, there = fits[0], np.isfinite(given)
        points = np.where(there, given, np.where(self.seen_, fit.points, complex(np.nan, np.nan)))
        confidence = np.where(there, 1.0, self._confidence(fit, there.sum() > 1) * self.seen_)
        return Suggestion(to_points(points), confidence, fit.pose.mirrored and self.marks_mirrored_)

    def _starts(self, pyramid: Pyramid, given: Array, near: Array | None) -> list[_Fit]:
        """The poses worth refining, the likeliest first."""
        there, hands = np.isfinite(given), sorted(set(self.hands_.tolist()))
        if there.sum() >= 2 and length_of(given) > 0 and length_of(self.mean_[there]) > 0.15:
            misfits = [
                misfit_of(self.mean_, given, hand) + 4e-4 * length_of(given) ** 2
                for hand in (False, True)
            ]
            likely = [hand for hand in (False, True) if misfits[hand] < 4 * misfits[not hand]]
            hands = [hand for hand in likely if hand in hands] or likely
            found = [(0.0, pose_of(self.mean_, given, hand)) for hand in hands]
        else:
            found = self._searched(pyramid, given, hands, near)
        return [
            _Fit(pose, self._through(pose, given), 0.3 * score + self._familiar(pose, pyramid))
            for score, pose in found[:60]
        ]

    def _searched(
        self, pyramid: Pyramid, given: Array, hands: Sequence[bool], near: Array | None
    ) -> list[tuple[float, Pose]]:
        def missed(pose: Pose) -> float:
            return float(np.nansum(abs(pose.to_frame(given) - self.mean_)))

        if near is not None:
            earlier = to_complex(near)
            hand = min(hands, key=lambda hand: misfit_of(self.mean_, earlier, hand))
            if missed(pose := pose_of(self.mean_, earlier, hand)) < 0.2:
                return [(0.0, pose)]
        diagonal, seen = abs(pyramid.size), abs(self.factors_)
        usual = min(np.min(seen / self.diagonals_) * diagonal, seen.min())
        least = max(min(diagonal / 7, 0.7 * usual), diagonal / 25, 8)
        lengths = diagonal / 1.19 ** np.arange(max(np.log(diagonal / least) / np.log(1.19), 1))
        found = [
            (score - missed(pose), pose)
            for hand in hands
            for score, pose in poses.search(pyramid, self.templates_, self.weights_, lengths, hand)
        ]
        return sorted(found, key=lambda item: -item[0] - self._familiar(item[1], pyramid))

    def _familiar(self, pose: Pose, pyramid: Pyramid) -> float:
        """A small bonus for a pose like an example's, which settles a tie between look-alikes."""
        ratios = np.log(pose.factor / self.factors_)
        relative = ratios.real + np.log(self.diagonals_ / abs(pyramid.size))
        sizes = np.minimum(abs(ratios.real), abs(relative)).min()
        turns = np.mean(np.exp(-2 * ratios.imag**2) * (self.hands_ == pose.mirrored))
        return float(0.05 * (turns + np.exp(-4 * sizes**2)))

    def _through(self, pose: Pose, given: Array) -> Array:
        """The likeliest shape in a pose that passes through the given points."""
        if not np.isfinite(given).any():
            return pose.to_photo(self.mean_)
        none = np.zeros((0, 1))
        rows = np.zeros(0, dtype=int)
        belief = weigh(self.mean_, self.covariance_, pose.to_frame(given), rows, none, none, 1)
        return pose.to_photo(belief.points)

    def _refined(self, pyramid: Pyramid, fit: _Fit, given: Array, depth: int) -> _Fit:
        checkpoint()
        level, rows = LEVELS[depth], self._rows[depth]
        pose = pose_of(self.mean_, fit.points, fit.pose.mirrored)
        shape = pose.to_frame(fit.points)
        axes = patches.local_axes(self.reference_, shape, rows, level)
        features = patches.cut(pyramid, pose, shape[rows], axes, level)
        values = patches.correlations(features, self._spectra[depth][:, rows])
        match = _Match(level, rows, fit.points[rows], pose.to_photo(axes) - pose.shift, values)
        places = shape[rows, None] + patches.spread_over(axes, patches.OFFSETS)
        evidence = values.astype(float)
        for back, earlier in enumerate(fit.matches[:-3:-1], 1):
            evidence += 0.6**back * earlier.at(rows, pose.to_photo(places))
        # Landmarks whose patches overlap see the same pixels, which must not count twice.
        crowd = np.exp(-squared(shape[rows, None] - shape[rows]) * (level / 8) ** 2).sum(axis=1)
        evidence *= EVIDENCE / crowd[:, None] ** 0.5
        free = ~np.isfinite(given[rows])
        belief = weigh(
            self.mean_,
            self.covariance_,
            pose.to_frame(given),
            rows[free],
            places[free],
            evidence[free],
            0.5 / level,
        )
        points, matches = pose.to_photo(belief.points), (*fit.matches, match)
        fitness = np.mean([m.at(m.rows, points[m.rows, None]).mean() for m in matches])
        score = float(fitness + fit.bonus - 0.01 * belief.strain)
        return replace(
            fit, pose=pose, points=points, matches=matches, variances=belief.variances, score=score
        )

    def _confidence(self, fit: _Fit, pointed_out: bool) -> Array:
        """Roughly the chance that each point is within 2% of the specimen's length."""
        agreement, scatter = [], []
        for match in fit.matches:
            own = abs(self.mean_[:, None] - self.mean_[match.rows]).argmin(axis=1)
            points = fit.points[match.rows, None]
            agreement.append(match.at(match.rows, points)[own, 0])
            odds = np.exp(
                0.75 * EVIDENCE * (match.values - match.values.max(axis=1, keepdims=True))
            )
            apart = squared(
                match.centres[:, None] + patches.spread_over(match.axes, patches.OFFSETS) - points
            )
            spread = np.sqrt(np.sum(odds * apart, axis=1) / odds.sum(axis=1))
            scatter.append(spread[own] * match.level / abs(fit.pose.factor))
        overall = np.mean(agreement)
        # A point is at risk if it is loosely held, far from its usual place, unlike its examples
        # close up, or could as well lie elsewhere.
        risk = (
            0.5 * np.log(100 * np.sqrt(np.maximum(fit.variances, 1e-8)))
            + np.log1p(100 * abs(fit.pose.to_frame(fit.points) - self.mean_))
            - 1.8 * np.mean(agreement[-3:], axis=0)
            + 1.4 * np.mean(np.log(np.add(scatter[1:3], 1e-3)), axis=0)
            - 2 * overall
            - 1.7
        )
        # The examples' agreement with each other shows how well a true specimen can match.
        count = len(self.factors_)
        alike = np.sqrt(np.sum(self.cores_**2 * patches.window(), axis=(1, 3, 4)))[:, self.seen_]
        presence = (overall / (alike.mean() * (count / (count + 1)) ** 0.7 + 1e-6) - 0.45) / 0.18
        chances = np.clip(presence, 0.6 if pointed_out else 0.02, 1) / (1 + np.exp(risk))
        # Where most points are doubtful, the few that match well may do so by chance.
        return chances * min(1, 2.5 * chances.mean())


_STORED = (
    "reference_", "mean_", "covariance_", "seen_", "cores_", "templates_", "weights_", "factors_",
    "diagonals_", "hands_", "marks_mirrored_",
)  # fmt: skip


def _distinct(fits: Sequence[_Fit], most: int) -> list[_Fit]:
    """The first few fits that are not all but the same as an earlier one."""
    kept: list[_Fit] = []
    for fit in fits:
        near = (0.03 if fit.matches else 0.1) * abs(fit.pose.factor)
        if len(kept) < most and all(abs(fit.points - k.points).mean() > near for k in kept):
            kept.append(fit)
    return kept


def _apart(shape: Array, usable: Array, gap: float) -> Array:
    """The landmarks to match at a level: all but those that crowd an earlier one."""
    kept: list[int] = []
    for index in np.flatnonzero(usable).tolist():
        if len(shape) <= 30 or not kept or abs(shape[kept] - shape[index]).min() > gap:
            kept.append(index)
    return np.array(kept)
