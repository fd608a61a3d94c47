"""Classic CEAT (Guo and Caliskan 2021), for teaching and for published tests.

It treats each draw as a study, so its p-value shrinks for as long as one keeps drawing. Findings come from
`helpers.comparisons`.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.messages import Refusal, log, some
from helpers.pooling import Pooled, pool

CHUNK = 128

Contexts = Mapping[str, np.ndarray]
Associations = Sequence[ArrayLike]


def effect_size(x: ArrayLike, y: ArrayLike) -> float:
    """Cohen's d as WEAT has it: the difference of means over the SD (n - 1) of both sets together."""
    both = np.concatenate([x, y])
    if not (np.size(x) and np.size(y) and np.ptp(both) > 0):
        raise Refusal("An effect size needs scores on both sides, none missing and not all the same.")
    return float((np.mean(np.asarray(x)) - np.mean(np.asarray(y))) / both.std(ddof=1))


def _combine(differences: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, Pooled]:
    """Each draw's d, and their pooling. As published, a draw's variance is that of its associations."""
    if variances.shape[-1] < 2 or not variances.any():
        raise Refusal("CEAT needs two draws or more, and associations that are not all the same.")
    varied = variances > 1e-12 * variances.max()  # A draw of equal scores has no d.
    effects = differences[..., varied] / np.sqrt(variances[varied])
    return effects, pool(effects, variances[varied], "DL", "z")


def _result(differences: np.ndarray, variances: np.ndarray, notes: list[str]) -> pd.Series:
    effects, pooled = _combine(differences, variances)
    found = {name: float(getattr(pooled, name)) for name in ("effect", "low", "high", "p")}
    return pd.Series({**found, "effects": effects, "note": " ".join(notes)})


def classic_ceat(
    x: Contexts, y: Contexts, a: Contexts, b: Contexts, draws: int = 10_000, seed: int = 0
) -> pd.Series:
    """The combined effect, positive when X is nearer to A and Y to B: effect, low, high, p, effects, note.

    Each set maps a word to its vectors (contexts, dimensions). A draw takes one context of every word, with
    replacement. `effects` holds each draw's d, and `note` names the words that have no context.
    """
    sets, notes = [], []
    for name, words in zip("XYAB", (x, y, a, b), strict=True):
        found = [np.asarray(words[word], np.float32) for word in sorted(words) if len(words[word])]
        missing = [word for word in words if not len(words[word])]
        note = (
            f"{name}: {len(found)} of {len(words)} found; no context for {some(missing, 50) or 'any word'}."
        )
        if not found:
            raise Refusal(f"{note} Choose words that the texts use.")
        if missing:
            log.warning(note)
            notes.append(note)
        sets.append([vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in found])
    rng, n = np.random.default_rng(seed), len(sets[0])
    differences, variances = np.empty(draws), np.empty(draws)
    for start in range(0, draws, CHUNK):
        size = min(CHUNK, draws - start)
        X, Y, A, B = ((word[rng.integers(len(word), size=size)] for word in words) for words in sets)
        # The mean of cosines is the dot product with the mean of unit vectors.
        direction = sum(A) / len(sets[2]) - sum(B) / len(sets[3])
        s = np.array([np.vecdot(word, direction) for side in (X, Y) for word in side], float)
        differences[start : start + size] = s[:n].mean(axis=0) - s[n:].mean(axis=0)
        variances[start : start + size] = s.var(axis=0, ddof=1)
    return _result(differences, variances, notes)


def _characters(x: Associations, y: Associations) -> tuple[list[np.ndarray], np.ndarray]:
    """The scores of each character, and the weights that turn them into mean X less mean Y."""
    scores = [s[np.isfinite(s)] for s in (np.asarray(s, float) for s in (*x, *y))]
    scored, in_x = np.array([len(s) > 0 for s in scores], bool), np.arange(len(scores)) < len(x)
    if not (scored[in_x].any() and scored[~in_x].any()):
        raise Refusal("CEAT needs a character with passages on each side. Choose other groups.")
    return scores, scored * np.where(in_x, 1 / scored[in_x].sum(), -1 / scored[~in_x].sum())


def _draw(
    scores: list[np.ndarray], weights: np.ndarray, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each draw, the difference under each row of `weights`, and the variance over characters."""
    scored = np.flatnonzero([len(s) for s in scores])
    differences, total, squares = np.zeros((*weights.shape[:-1], draws)), np.zeros(draws), np.zeros(draws)
    for start in range(0, len(scored), CHUNK):
        chunk = scored[start : start + CHUNK]
        drawn = np.array([scores[i][rng.integers(len(scores[i]), size=draws)] for i in chunk])
        drawn -= scores[scored[0]][0]  # Any origin among the scores keeps the sum of squares accurate.
        differences += weights[..., chunk] @ drawn
        total += drawn.sum(axis=0)
        squares += np.einsum("cd,cd->d", drawn, drawn)
    return differences, (squares - total**2 / len(scored)) / (len(scored) - 1)


def classic_from_associations(
    x: Associations, y: Associations, draws: int = 10_000, seed: int = 0
) -> pd.Series:
    """Classic CEAT with characters for target words, each given as the association scores of its passages."""
    scores, weights = _characters(x, y)
    found = np.count_nonzero(weights)
    notes = [f"{found} of {len(scores)} characters have passages."] if found < len(scores) else []
    return _result(*_draw(scores, weights, draws, np.random.default_rng(seed)), notes)


def classic_false_positives(
    x: Associations,
    y: Associations,
    draws: int = 1_000,
    shuffles: int = 200,
    seed: int = 0,
    books: ArrayLike | None = None,
) -> float:
    """How often classic CEAT gives p < 0.05 once the two groups are shuffled; a sound test would give 0.05.

    With `books` (one for each character of x, then of y) the shuffling stays within each book.
    """
    scores, weights = _characters(x, y)
    rng, shuffled = np.random.default_rng(seed), np.tile(weights, (shuffles, 1))
    books = np.zeros(len(scores)) if books is None else np.asarray(books)
    for book in np.unique(books):
        members = np.flatnonzero((books == book) & (weights != 0))
        shuffled[:, members] = rng.permuted(shuffled[:, members], axis=1)
    differences, variances = _draw(scores, shuffled, draws, rng)
    return float(np.mean([_combine(row, variances)[1].p < 0.05 for row in differences]))
