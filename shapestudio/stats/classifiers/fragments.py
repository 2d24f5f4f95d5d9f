"""Kernel ridge regression on contour fragments: the default classifier for outlines."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from threading import Lock

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError
from shapestudio.parallel import in_threads
from shapestudio.progress import checkpoint
from shapestudio.shape.fragments import closeness, codebook
from shapestudio.shape.preshapes import Array, as_shapes, to_complex
from shapestudio.stats.classifiers.base import HeldOut, ShapeClassifier, Training, candidates
from shapestudio.stats.folds import rows_by

#: Past this many specimens, the kernel takes a low-rank form on `CENTRES` of them.
EXACT_LIMIT = 8000
CENTRES = 3000

# Features depend on one outline alone, so folds, refits and edits all reuse them.
_recent: OrderedDict[bytes, Array] = OrderedDict()
_recent_lock = Lock()


def _squared_distances(a: Array, b: Array) -> Array:
    """The mean squared difference between every row of a and every row of b."""
    apart = a @ b.T
    apart *= -2
    apart += np.sum(a * a, axis=1, keepdims=True)
    apart += np.sum(b * b, axis=1)
    apart *= 1 / b.shape[1]
    return apart


def _quick_distances(a: Array, b: Array) -> Array:
    """`_squared_distances` in single precision, which is enough once the rows are centred."""
    centre = b.mean(axis=0)
    others = b - centre
    return _squared_distances(others if a is b else a - centre, others)


def _to_inverse_root(matrix: Array) -> None:
    """Turn a positive definite matrix, by halves, into the upper triangle U with inverse U Uᵀ.

    SciPy's routines are no quicker, and hold Python's lock for seconds, which freezes the window.
    """
    if len(matrix) <= 128:
        matrix[:] = np.linalg.inv(np.linalg.cholesky(matrix).T)
        return
    checkpoint()
    half = len(matrix) // 2
    first, across, second = matrix[:half, :half], matrix[:half, half:], matrix[half:, half:]
    _to_inverse_root(first)
    whitened = first.T @ across
    second -= whitened.T @ whitened
    _to_inverse_root(second)
    np.negative(first @ whitened @ second, out=across)
    matrix[half:, :half] = 0


def _solved(distances: Array, width: float, ridges: Array, targets: Array) -> tuple[Array, Array]:
    """The root of (K + ridges)⁻¹, and the weights that fit the targets."""
    root = np.multiply(distances, -1 / width, dtype=float)
    np.exp(root, out=root)
    root[np.diag_indices(len(root))] += ridges
    _to_inverse_root(root)
    return root, root @ (root.T @ targets)


def _left_out(root: Array, weights: Array, targets: Array, rows: Array) -> Array:
    """Exactly the scores that these rows get from a fit without them."""
    own = root[rows]
    return targets[rows] - np.linalg.solve(own @ own.T, weights[rows])


def _snapped(values: Array) -> Array:
    """The nearest powers of two. Folds then share their settings, and so one matrix inverse."""
    return 2.0 ** np.round(np.log2(values))


class ContourFragments(ShapeClassifier):
    """Classifies closed outlines by which fragments of curve they contain.

    Outlines may have any number of points. With ``mirror``, an outline and its mirror image are
    the same. ``width`` scales the RBF kernel, relative to the spread of the training features.
    """

    title = "Contour fragments"
    batch = 512

    def __init__(
        self,
        ridge: float = 0.03,
        width: float = 1.0,
        mirror: bool = True,
        closed: bool | None = None,
        priors: str = "equal",
    ) -> None:
        super().__init__(closed, priors)
        self.ridge = ridge
        self.width = width
        self.mirror = mirror

    def _settle(self, shapes: Array) -> None:
        if self.closed is False:
            raise ShapeStudioError("Contour fragments need outlines. Use another method.")
        candidates(self.ridge, [], "ridge")
        candidates(self.width, [], "width")
        self.closed_, self.handed_, self.inputs_ = True, False, shapes.shape[1]
        self.codes_, self.usual_, self.spread_ = codebook(bool(self.mirror))

    def _checked(self, X: ArrayLike) -> Array:
        self._require_training()
        return as_shapes(X)

    def _describe(self, z: Array) -> Array:
        return (closeness(z, self.codes_) - self.usual_) / self.spread_

    def _described(self, shapes: Array) -> Array:
        book = self.usual_[:8].tobytes()
        keys = [blake2b(shape.tobytes(), key=book, digest_size=16).digest() for shape in shapes]
        features = np.empty((len(shapes), len(self.usual_)), dtype=np.float32)
        with _recent_lock:
            new = np.array([row for row, key in enumerate(keys) if key not in _recent], dtype=int)
            for row in np.delete(np.arange(len(keys)), new):
                features[row] = _recent[keys[row]]
        parts = [new[at : at + 16] for at in range(0, len(new), 16)]
        done = in_threads(lambda rows: self._describe(to_complex(shapes[rows])), parts)
        for rows, found in zip(parts, done, strict=True):
            features[rows] = found
        with _recent_lock:
            _recent.update((keys[row], features[row].copy()) for row in new[-EXACT_LIMIT:])
            while len(_recent) > EXACT_LIMIT:
                _recent.popitem(last=False)
        return features

    def _tuning(self, spread: float, counts: Array) -> tuple[float, tuple[float, ...]]:
        """The kernel's width, and each class's ridge. Small classes are fitted more closely."""
        width = self.width * float(_snapped(np.array(max(2 * spread, 1e-9))))
        return width, tuple(self.ridge * _snapped(np.maximum(counts, 1) / counts.mean()))

    def _exemplars(self, training: Training) -> Array:
        return training.sample(EXACT_LIMIT if len(training.codes) <= EXACT_LIMIT else CENTRES)

    def _learn(self, training: Training) -> HeldOut:
        features, codes = training.rows, training.codes
        power, total = _moments(features)
        spread = _spread(power.sum(), total, len(codes))
        self.width_, by_class = self._tuning(spread, np.bincount(codes))
        targets, ridges = np.eye(training.classes)[codes], np.array(by_class)[codes]
        if len(codes) > EXACT_LIMIT:
            return self._learn_low_rank(training, targets, ridges)
        root, self.weights_ = _solved(
            _quick_distances(features, features), self.width_, ridges, targets
        )
        units = rows_by(training.units)
        scores = [_left_out(root, self.weights_, targets, rows) for rows in units]
        return HeldOut(np.concatenate(units), np.concatenate(scores))

    def _learn_low_rank(self, training: Training, targets: Array, ridges: Array) -> HeldOut:
        features, centres = training.rows, self.exemplars_

        def kernel(rows: Array) -> Array:
            return np.exp(_quick_distances(rows, centres) / -self.width_, dtype=float)

        def equations(rows: Array) -> tuple[Array, Array]:
            gram, pull = np.zeros((len(centres),) * 2), np.zeros((len(centres), targets.shape[1]))
            for part in np.array_split(rows, len(rows) // 2000 + 1):
                checkpoint()
                scale = ridges[part, None] ** -0.5
                design = kernel(features[part]) * scale
                gram += design.T @ design
                pull += design.T @ (targets[part] * scale)
            return gram, pull

        train, test = next(training.folds(10))
        gram, pull = equations(train)
        gram += kernel(centres) + 1e-3 * np.eye(len(gram))
        scores = kernel(features[test]) @ np.linalg.solve(gram, pull)
        more_gram, more_pull = equations(np.delete(np.arange(len(features)), train))
        self.weights_ = np.linalg.solve(gram + more_gram, pull + more_pull)
        return HeldOut(test, scores)

    def _scores(self, rows: Array) -> Array:
        apart = _squared_distances(rows.astype(float), self.exemplars_.astype(float))
        return np.exp(apart * (-1 / self.width_)) @ self.weights_

    def _distances(self, rows: Array, others: Array) -> Array:
        return np.sqrt(np.maximum(_quick_distances(rows, others), 0))

    def fold_scores(
        self, shapes: Array, codes: Array, folds: Sequence[Array]
    ) -> Iterator[tuple[Array, Array]]:
        """Each fold's rows, and the scores that a fit on the other folds gives them.

        The result is that of refitting, but folds with the same settings share one inverse.
        """
        self._settle(shapes)
        features = self._described(shapes)
        distances = _quick_distances(features, features)
        power, total = _moments(features)
        counts = np.bincount(codes)
        alike = defaultdict(list)
        for rows in folds:
            rest = total - features[rows].sum(axis=0, dtype=float)
            spread = _spread(power.sum() - power[rows].sum(), rest, len(codes) - len(rows))
            left = counts - np.bincount(codes[rows], minlength=len(counts))
            alike[self._tuning(spread, left)].append(rows)
        targets = np.eye(len(counts))[codes]
        for (width, by_class), members in alike.items():
            root, weights = _solved(distances, width, np.array(by_class)[codes], targets)
            for rows in members:
                yield rows, _left_out(root, weights, targets, rows)


def _moments(features: Array) -> tuple[Array, Array]:
    """Each row's mean square, and the sum of the rows."""
    power = np.einsum("ij,ij->i", features, features, dtype=float) / features.shape[1]
    return power, features.sum(axis=0, dtype=float)


def _spread(power: float, total: Array, count: int) -> float:
    """The mean variance of the features, from sums over some rows."""
    return float(power / count - np.mean((total / count) ** 2))
