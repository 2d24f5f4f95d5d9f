"""ShapeStudio: planar shape analysis, from photos to models.

Shapes are float arrays ``(specimens, points, 2)``, x right and y down. Names load on first use,
so importing this package is instant and never imports Qt.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "errors": ["ShapeStudioError"],
    "shape.preshapes": ["preshapes", "shape_distance"],
    "shape.procrustes": ["align"],
    "shape.eigenshapes": ["eigenshapes", "principal_components"],
    "shape.elliptic": ["elliptic_fourier"],
    "shape.splines": ["estimate_missing"],
    "shape.projective": ["projective_coordinates", "propose_frame"],
    "stats.bingham": ["bingham_log_constant", "fit_bingham", "sample_bingham"],
    "stats.classifiers.auto": ["AutoClassifier"],
    "stats.classifiers.density": ["DensityClassifier"],
    "stats.classifiers.discriminant": ["LinearDiscriminant"],
    "stats.classifiers.fragments": ["ContourFragments"],
    "stats.classifiers.kernel": ["KernelSH"],
    "stats.classifiers.spectral": ["ComplexBingham", "ComplexNormal", "KentHybrid"],
    "stats.validation": ["cross_validate"],
    "stats.density": ["KernelDensity"],
    "stats.anova": ["disparity", "pairwise_tests", "procrustes_anova"],
    "stats.covariation": ["allometry", "two_block_pls"],
    "stats.outliers": ["outliers"],
    "stats.replicates": ["average_shapes", "measurement_error", "symmetry"],
    "vision.suggestion.suggester": ["LandmarkSuggester"],
    "vision.photos": ["read_photo"],
    "vision.tracing": ["trace_outline"],
    "study.values": ["Scheme", "Specimen", "Study"],
    "study.lessons": ["lesson_of"],
    "study.models": ["Model", "train_model", "validate"],
    "study.predictions": ["predict_study"],
    "study.outlining": ["trace_study"],
    "study.samples": ["sample_of"],
    "study.morphospace": ["morphospace"],
    "files.exchange": ["read", "read_all"],
    "files.exports": ["LossWarning", "write"],
    "files.models": ["load_model", "save_model"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'shapestudio' has no attribute {name!r}")
    return getattr(import_module(f"shapestudio.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
