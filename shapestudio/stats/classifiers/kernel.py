"""The rotation-invariant kernel classifier for spherical-homoscedastic shapes."""

import numpy as np

from shapestudio.shape.preshapes import TINY, Array, spread_out
from shapestudio.stats.classifiers.base import HeldOut, ShapeClassifier, Training, candidates

#: σ² is tried at these multiples of the usual gap 1 − |x* y| within a class.
WIDTHS = 3.0 ** np.array([-1.5, 0, 1, 2.5])
#: The components are tried at these shares of a class's size, so that the choice made on part of
#: the specimens holds for all of them.
SHARES = np.array([0, 0.02, 0.05, 0.12, 0.3, 0.7])
#: A larger class is represented by this many of its specimens (Nyström's method).
CENTRES = 512


def _gaps(a: Array, b: Array) -> Array:
    return 1 - abs(a @ b.conj().T)


def _log_kernel(gaps: Array, width: Array | float) -> tuple[Array, Array]:
    """Kernel rows divided by their largest entry, and its log, so that no row underflows."""
    nearest = np.min(gaps, axis=-1, keepdims=True)
    return np.exp((nearest - gaps) / width), -nearest / width


def _whiteners(kernels: Array) -> Array:
    """Eigenvectors over the roots of their eigenvalues, largest first.

    The kernel is not positive definite. Eigenvalues that are no larger than the most negative
    one is deep carry no shape, and get zero.
    """
    values, vectors = np.linalg.eigh(kernels)
    floor = np.maximum(-2 * values[..., :1], 1e-9 * values[..., -1:])
    scales = np.where(values > floor, 1 / np.sqrt(np.maximum(values, floor)), 0)
    return (vectors * scales[..., None, :])[..., ::-1]


class KernelSH(ShapeClassifier):
    """Each class is a few directions in the space of k(x, y) = exp(−(1 − |x* y|)/σ²).

    A shape goes to the class that holds most of it. The paper's rule is ``components=1``.
    Settings left as None are chosen by leaving out one training specimen, or group, at a time;
    where that would take more than about a second, several are left out at a time.
    """

    title = "Kernel SH"
    start_detail = 0.5

    def __init__(
        self,
        sigma: float | None = None,
        components: int | None = None,
        closed: bool | None = None,
        priors: str = "equal",
    ) -> None:
        super().__init__(closed, priors)
        self.sigma = sigma
        self.components = components

    def _learn(self, training: Training) -> HeldOut:
        z, codes = training.rows, training.codes
        members = [np.flatnonzero(codes == code) for code in range(training.classes)]
        centres = [rows[spread_out(rows, CENTRES)] for rows in members]
        within = [_gaps(z[rows], z[rows]) for rows in centres]
        usual = np.median(np.concatenate([gaps[np.triu_indices(len(gaps), 1)] for gaps in within]))
        widths = candidates(self.sigma, np.sqrt(WIDTHS * max(usual, 1e-10)), "sigma") ** 2
        stacked, typical = widths[:, None, None], np.mean(list(map(len, centres)))

        def ranks(rows: int) -> Array:
            shares = np.maximum(np.ceil(SHARES * typical * rows / len(z)), 1)
            return candidates(self.components, shares, "components").astype(int)

        whole: dict[int, Array] = {}

        def class_scores(code: int, train: Array, test: Array) -> Array:
            kept = np.isin(centres[code], train, kind="table")
            kept[0] |= not kept.any()
            if kept.all() and code in whole:
                whiteners = whole[code]
            else:
                whiteners = _whiteners(np.exp(-within[code][np.ix_(kept, kept)] / stacked))
                if kept.all():
                    whole[code] = whiteners
            kernel, shift = _log_kernel(_gaps(z[test], z[centres[code][kept]]), stacked)
            held = np.cumsum((kernel @ whiteners) ** 2, axis=2)
            return (
                np.log(held[..., np.minimum(ranks(len(train)), kept.sum()) - 1] + TINY) + 2 * shift
            )

        def scores_of(train: Array, test: Array) -> Array:
            scores = np.array([class_scores(code, train, test) for code in range(len(centres))])
            return scores.transpose(1, 3, 2, 0).reshape(-1, len(test), len(centres))

        # One round of fits, for every class and width, in rough microseconds.
        cost = len(widths) * sum(30 + 0.1 * len(rows) ** 2 for rows in centres)
        units = len(np.unique(training.units))
        affordable = units * (cost / len(centres) + 150 * len(centres)) < 1e6
        best, held = training.tune(scores_of, units if affordable else max(4, int(3e5 / cost)))
        final = np.minimum(ranks(len(z)), max(map(len, centres)))
        width, self.components_ = widths[best // len(final)], int(final[best % len(final)])
        self.sigma_ = float(np.sqrt(width))
        self.centres_ = z[np.concatenate(centres)]
        self.bounds_ = np.cumsum([0, *map(len, centres)])
        self.directions_ = np.zeros((len(self.centres_), self.components_))
        for code, rows in enumerate(members):
            directions = _whiteners(np.exp(-within[code] / width))
            if len(rows) > CENTRES:
                mapped = np.exp(-_gaps(z[rows], z[centres[code]]) / width) @ directions
                directions = directions @ np.linalg.eigh(mapped.T @ mapped)[1][:, ::-1]
            directions = directions[:, : self.components_]
            self.directions_[self._span(code), : directions.shape[1]] = directions
        return held

    def _span(self, code: int) -> slice:
        return slice(int(self.bounds_[code]), int(self.bounds_[code + 1]))

    def _scores(self, rows: Array) -> Array:
        scores = []
        for span in map(self._span, range(len(self.bounds_) - 1)):
            kernel, shift = _log_kernel(_gaps(rows, self.centres_[span]), self.sigma_**2)
            held = kernel @ self.directions_[span]
            scores.append(np.log(np.sum(held * held, axis=1, keepdims=True) + TINY) + 2 * shift)
        return np.concatenate(scores, axis=1)

    def settings(self) -> str:
        return f"σ = {self.sigma_:.3g}, {self.components_} components"
