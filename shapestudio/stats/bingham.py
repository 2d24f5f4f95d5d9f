"""The complex Bingham distribution, with density exp(−Σ κⱼ|zⱼ|²) / c(κ) on the unit sphere."""

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.preshapes import Array, normalised, squared

# The trapezoid rule's nodes on half the contour, in units of the integrand's width.
_STEP = 0.25
_NODES = np.arange(0, 12.1, _STEP)


def _saddle(kappa: Array) -> Array:
    """The s with Σ 1/(s + κⱼ) = 1, for rows of κ whose least entry is zero."""
    s = np.ones((*kappa.shape[:-1], 1))
    for _ in range(100):
        b = 1 / (s + kappa)
        total = b.sum(axis=-1, keepdims=True)
        step = (total - 1) * total / (b * b).sum(axis=-1, keepdims=True)
        s += step
        if abs(step).max() < 1e-12:
            break
    return s


def _exact(kappa: Array) -> tuple[Array, Array, Array]:
    """log c, and the mean and covariance of |zⱼ|², by a contour integral through the saddle."""
    s = _saddle(kappa)
    b = 1 / (s + kappa)
    b2, b3 = (b**2).sum(axis=-1, keepdims=True), (b**3).sum(axis=-1, keepdims=True)
    t, bend = _NODES / np.sqrt(b2), b3 / (3 * b2)
    offsets = 1j * t - bend * t * t
    ratios = 1 / (1 + offsets[..., None] * b[..., None, :])
    weights = np.exp(offsets) * ratios.prod(axis=-1) * (1 + 2j * bend * t)
    weights[..., 0] /= 2
    total = weights.real.sum(axis=-1, keepdims=True)
    poles = ratios * b[..., None, :]
    weighted = poles * (weights / total)[..., None]
    mean = weighted.real.sum(axis=-2)
    second = (np.swapaxes(weighted, -1, -2) @ poles).real * (1 + np.eye(kappa.shape[-1]))
    log_c = _leading(s, b) + np.log(total * _STEP / np.sqrt(b2) / np.pi)[..., 0]
    return log_c, mean, second - mean[..., :, None] * mean[..., None, :]


def _leading(s: Array, b: Array) -> Array:
    return np.log(2) + b.shape[-1] * np.log(np.pi) + s[..., 0] + np.log(b).sum(axis=-1)


def _saddlepoint(kappa: Array) -> tuple[Array, Array]:
    """Kume and Wood's third-order approximation of log c, and minus its gradient."""
    s = _saddle(kappa)
    b = 1 / (s + kappa)
    b2, b3, b4 = ((b**power).sum(axis=-1, keepdims=True) for power in (2, 3, 4))
    correction = -np.log(2 * np.pi * b2) / 2 + 3 * b4 / (4 * b2**2) - 5 * b3**2 / (6 * b2**3)
    by_b2 = -1 / (2 * b2) - 3 * b4 / (2 * b2**3) + 5 * b3**2 / (2 * b2**4)
    slope = -(b**2) * (2 * b * by_b2 - 5 * b**2 * b3 / b2**3 + 3 * b**3 / b2**2)
    mean = b - slope + b**2 * slope.sum(axis=-1, keepdims=True) / b2
    return _leading(s, b) + correction[..., 0], mean


def _checked(concentrations: ArrayLike) -> Array:
    kappa = np.asarray(concentrations, dtype=float)
    if kappa.ndim == 0 or kappa.size == 0 or not np.isfinite(kappa).all():
        raise ShapeStudioError("Concentrations must be a list of finite numbers.")
    return kappa


def bingham_log_constant(concentrations: ArrayLike, exact: bool = True) -> Array:
    """log ∫ exp(−Σ κⱼ|zⱼ|²) over the unit sphere in ℂᵐ, for κ ``(m,)`` or ``(..., m)``.

    ``exact=False`` gives the saddlepoint approximation.

    >>> round(float(np.exp(bingham_log_constant([0, 0])) / np.pi**2), 9)
    2.0
    """
    kappa = _checked(concentrations)
    least = kappa.min(axis=-1, keepdims=True)
    return (_exact if exact else _saddlepoint)(kappa - least)[0] - least[..., 0]


def fit_bingham(eigenvalues: ArrayLike, exact: bool = True) -> Array:
    """The maximum-likelihood κ, least entry 0, for the eigenvalues ``(..., m)`` of n⁻¹ Σ z z*.

    ``exact=False`` maximises the likelihood with the saddlepoint constant.
    """
    values = _checked(eigenvalues)
    if (values <= 0).any():
        raise ShapeStudioError("A Bingham fit needs positive eigenvalues. Add a small ridge.")
    values = values / values.sum(axis=-1, keepdims=True)
    order = np.argsort(-values, axis=-1)
    values = np.take_along_axis(values, order, axis=-1)
    kappa = 1 / values - 1 / values[..., :1]
    scale = values[..., 1:]
    for _ in range(50):
        _, mean, covariance = _exact(kappa)
        if not exact:
            mean = _saddlepoint(kappa)[1]
        misfit = mean[..., 1:] / scale - 1
        if abs(misfit).max(initial=0) < 1e-9:
            break
        hessian = covariance[..., 1:, 1:] / (scale[..., :, None] * scale[..., None, :])
        kappa[..., 1:] += np.linalg.solve(hessian, misfit[..., None])[..., 0] / scale
        kappa = np.maximum(kappa, 0)
    return np.take_along_axis(kappa, np.argsort(order, axis=-1), axis=-1)


def sample_bingham(
    concentrations: ArrayLike, count: int, vectors: Array | None = None, seed: int = 0
) -> Array:
    """Draw ``(count, m)`` unit vectors, with κⱼ along the columns of ``vectors``.

    This is rejection sampling from an angular Gaussian envelope.
    """
    kappa = _checked(concentrations)
    kappa = kappa - kappa.min()
    m, s = len(kappa), _saddle(kappa)[0]
    rng = np.random.default_rng(seed)
    kept = np.empty((0, m), dtype=complex)
    while len(kept) < count:
        z = normalised(rng.normal(size=(count + 16, m, 2)) @ [1, 1j] / np.sqrt(s + kappa))
        energy = s + squared(z) @ kappa
        odds = m - energy + m * np.log(energy / m)
        kept = np.concatenate([kept, z[np.log(rng.uniform(size=len(z))) < odds]])
    return kept[:count] if vectors is None else kept[:count] @ vectors.T
