"""The list of methods, and the one that chooses among the others."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import clone

from shapestudio.errors import one_of
from shapestudio.shape.outlines import is_closed
from shapestudio.shape.preshapes import Array, fingerprints, spread_out, unit_shapes
from shapestudio.stats.classifiers.base import ShapeClassifier
from shapestudio.stats.classifiers.density import DensityClassifier
from shapestudio.stats.classifiers.discriminant import LinearDiscriminant
from shapestudio.stats.classifiers.fragments import ContourFragments
from shapestudio.stats.classifiers.kernel import KernelSH
from shapestudio.stats.classifiers.spectral import ComplexBingham, ComplexNormal, KentHybrid
from shapestudio.stats.classifiers.wrappers import Wrapper
from shapestudio.stats.folds import rows_by
from shapestudio.stats.methods import METHODS

#: About this many specimens are enough to tell which method is best.
COMPARED = 1200


class AutoClassifier(Wrapper):
    """Picks a method by inner cross-validation. `chosen_` is it, and `reason_` says why.

    It keeps to the usual method for the kind of data unless another is clearly better, since
    the best of several noisy scores is mostly the luckiest.
    """

    title = "Automatic"

    def fit_fold(self, shapes: Array, labels: Array, groups: Array) -> Self:
        closed = is_closed(shapes, self.closed)
        names = ["fragments", "lda", "kernel"] if closed else ["lda", "normal", "kent", "kernel"]
        # On a large set the methods are compared on a part, and only the winner sees it all.
        codes, keys = np.unique(labels, return_inverse=True)[1], fingerprints(unit_shapes(shapes))
        each = max(20, COMPARED // (codes.max() + 1)) if len(codes) > 2 * COMPARED else len(codes)
        some = np.sort(
            np.concatenate([rows[spread_out(keys[rows], each)] for rows in rows_by(codes)])
        )
        made = [classifier(name, closed).set_params(priors=self.priors) for name in names]
        fits = [clone(one).fit_fold(shapes[some], labels[some], groups[some]) for one in made]
        marks = np.array([fit.held_out_ for fit in fits])
        marks = marks[:, (marks >= 0).all(axis=0)]
        gains = (marks - marks[0]).sum(axis=1)
        clear = gains > 1.64 * np.sqrt((marks != marks[0]).sum(axis=1))
        best = int(np.argmax(gains * clear))
        self.chosen_ = (
            fits[best] if len(some) == len(codes) else made[best].fit_fold(shapes, labels, groups)
        )
        self.classes_, self.inputs_ = self.chosen_.classes_, self.chosen_.inputs_
        scores = ", ".join(f"{f.title} {m.mean():.0%}" for f, m in zip(fits, marks, strict=True))
        usual = f"the usual method for {'outlines' if closed else 'landmarks'}"
        why = f"it clearly beat {usual}" if best else f"it is {usual} and none was clearly better"
        self.reason_ = f"{self.chosen_.title}, because {why} in inner folds ({scores})."
        return self

    def settings(self) -> str:
        return self.reason_


_MAKERS: dict[str, Callable[..., ShapeClassifier]] = {
    "auto": AutoClassifier,
    "lda": LinearDiscriminant,
    "normal": ComplexNormal,
    "kent": KentHybrid,
    "bingham": ComplexBingham,
    "bingham-saddlepoint": partial(ComplexBingham, method="saddlepoint"),
    "kernel": KernelSH,
    "fragments": ContourFragments,
    "density": DensityClassifier,
    "density-affine": partial(DensityClassifier, space="affine"),
    "density-projective": partial(DensityClassifier, space="projective"),
}


def classifier(method: str, closed: bool) -> ShapeClassifier:
    """An untrained classifier, by its name in `shapestudio.stats.methods.METHODS`."""
    one_of(method, METHODS, "The method")
    return _MAKERS[method](closed=closed)
