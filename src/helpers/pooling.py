"""Meta-analysis: one effect from those of several studies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from helpers.messages import Refusal, unknown


class Pooled(NamedTuple):
    """A pooled effect with its 95% interval. tau2 is the variance between studies, q is Cochran's Q."""

    effect: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray
    tau2: np.ndarray
    q: np.ndarray
    i2: np.ndarray
    weights: np.ndarray


def interval(
    effect: np.ndarray, se: np.ndarray, df: float = np.inf
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ends of the 95% interval and the two-sided p, by Student's t (the normal, at infinite df)."""
    reach = special.stdtrit(df, 0.975) * se
    return effect - reach, effect + reach, 2 * special.stdtr(df, -np.abs(effect) / np.maximum(se, 1e-12))


def pool(
    effects: ArrayLike, variances: ArrayLike, method: str = "DL", test: str = "z", least_tau2: float = 0.0
) -> Pooled:
    """Pool the studies along the last axis; any other axes are separate analyses.

    `method` is "EE" (equal effects), or random effects by "DL" (DerSimonian and Laird 1986) or "REML", with
    tau2 floored at 0. `test` is "z", "knha" (Knapp-Hartung: t with k - 1 degrees of freedom, not truncated)
    or "robust": its sandwich (HC2) form, the same under equal weights, which does not need the variances to
    be right. The weights use `least_tau2` in place of a smaller tau2.
    """
    for kind, name, known in (
        ("method", method, ["DL", "REML", "EE"]),
        ("test", test, ["z", "knha", "robust"]),
    ):
        if name not in known:
            raise unknown(kind, name, known)
    y, v = np.broadcast_arrays(np.atleast_1d(effects).astype(float), np.asarray(variances, float))
    k = y.shape[-1]
    if k < 2 or not (np.isfinite(y + v) & (v > 0)).all():
        raise Refusal("Pooling needs two studies or more, each with a finite effect and a positive variance.")

    def weigh(tau2: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        w = 1 / (v + tau2[..., None])
        mean = (w * y).sum(-1) / w.sum(-1)
        return w, mean, w * (y - mean[..., None]) ** 2

    w, _, misfit = weigh(np.zeros(y.shape[:-1]))
    q, typical = misfit.sum(-1), (k - 1) / (w.sum(-1) - (w**2).sum(-1) / w.sum(-1))
    tau2 = np.maximum(q / (k - 1) - 1, 0) * typical * (method != "EE")
    for _step in range(1_000 if method == "REML" else 0):
        w, _, misfit = weigh(tau2)
        change = (w * (misfit - 1)).sum(-1) / (w**2).sum(-1) + 1 / w.sum(-1)
        before, tau2 = tau2, np.maximum(tau2 + change, 0)
        if (np.abs(tau2 - before) < 1e-10 * typical).all():
            break
    w, effect, misfit = weigh(np.maximum(tau2, least_tau2))
    share = w / w.sum(-1, keepdims=True)
    scale = (misfit * (share / (1 - share) if test == "robust" else 1 / (k - 1))).sum(-1)
    se = np.sqrt((1 if test == "z" else scale) / w.sum(-1))
    low, high, p = interval(effect, se, np.inf if test == "z" else k - 1)
    i2 = 1 - (k - 1) / np.maximum(q, k - 1) if method == "EE" else tau2 / (tau2 + typical)
    return Pooled(effect, se, low, high, p, tau2, q, 100 * i2, share)
