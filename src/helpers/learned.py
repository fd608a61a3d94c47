"""The second instrument: the paper's regressor, trained on ratings, never on those of the author it scores."""

import numpy as np
import pandas as pd
from cachetools import LRUCache
from scipy import sparse

from helpers.berwsvm import BERWSVR, training_rows
from helpers.cache import key_of
from helpers.features import Features
from helpers.grammar import ACTS, UNDERGOES
from helpers.lexicon import load_lexicon, unit, weighted_words
from helpers.passages import LIMIT
from helpers.paths import DATA
from helpers.settings import Settings
from helpers.sheets import read_sheet
from helpers.vectors import POOLS
from helpers.word_lists import list_scores

FOLDS = 10
MOST_ROWS = 3000
# Each block's share of the kernel: pooled vectors, the meaning of all the words, and the words themselves.
_POOL_SHARES = {"near": 0.1, ACTS: 0.1, UNDERGOES: 0.02, "mention": 0.08}
_CHANNEL_SHARES = {"about": 0.4, ACTS: 0.45, UNDERGOES: 0.08, "says": 0.07}
_MEANING_SHARE, _WORD_SHARE, _LIST_SCALE = 0.45, 0.26, 3.0
_BOOK_STYLE = 0.2  # how much of the book's average is taken for its manner, not its people, and removed
_C, _EPSILON = 1.0, 0.2
_COMMON = 40  # a word that more characters share is quicker to multiply as a dense column


def _design(
    features: Features, centres: np.ndarray | None, lists: pd.DataFrame | None
) -> tuple[np.ndarray, sparse.csr_array]:
    """The dense and the sparse columns that the regressor sees: words, and vectors and list scores if given."""
    lexicon, dense, words = load_lexicon(), [], []
    for channel, weighted in weighted_words(features).items():
        share = _CHANNEL_SHARES[channel]
        dense.append(lexicon.meaning(weighted) * (share * _MEANING_SHARE) ** 0.5)
        lengths = np.sqrt((weighted**2).sum(1)).clip(1e-9)
        words.append(sparse.diags_array((share * _WORD_SHARE) ** 0.5 / lengths) @ weighted)
    if centres is not None:
        for pool, share in _POOL_SHARES.items():
            dense.append(
                unit(features.pooled(pool) - centres[POOLS.index(pool)]) * features.has(pool) * share**0.5
            )
    if lists is not None:  # what the word lists know of deeds that the ratings seldom meet
        dense.append(list_scores(features, lists, Settings()).to_numpy(np.float32) * _LIST_SCALE)
    return np.hstack(dense), sparse.hstack(words, format="csr")


def _book_style(features: Features) -> tuple[sparse.csr_array, sparse.csr_array]:
    """A and B, such that A @ (B @ X) is the part of each book's average that is taken off its rows of X."""
    book = pd.factorize(features.characters["book"])[0]
    weight = features.characters["passages"].clip(upper=LIMIT).to_numpy(np.float32)
    share, rows = weight / np.bincount(book, weight).clip(1)[book].astype(np.float32), np.arange(len(book))
    to_rows = sparse.csr_array((np.full(len(book), _BOOK_STYLE, np.float32), (rows, book)))
    return to_rows, sparse.csr_array((share, (book, rows)))


def assign_folds(units: pd.Series) -> dict[str, int]:
    """A fold for each author (or other unit), so that the folds hold about as many rated characters each."""
    sizes, folds = np.zeros(FOLDS), {}
    for name, size in units.value_counts().sort_index().sort_values(ascending=False, kind="stable").items():
        folds[str(name)] = fold = int(sizes.argmin())
        sizes[fold] += size
    return folds


class Model:
    """BERWSVR on the ratings, fitted when first needed with each fold left out. Fold -1 leaves out nothing.

    `ratings`, `folds` and `terms` have a row for each character of `features`; a blank rating takes no part.
    `encoder` made the vectors; without it only the words are used.
    The kernel is linear: Equation 7 gives no more validity here, and this way each word has a weight.
    """

    def __init__(
        self,
        features: Features,
        ratings: pd.DataFrame,
        folds: np.ndarray,
        encoder: Settings | None,
        terms: np.ndarray | None = None,
    ) -> None:
        self.traits, self._centres = list(ratings.columns), features.centres() if encoder else None
        self._lists = read_sheet(DATA / "traits.csv") if encoder and encoder.is_our_bert else None
        rated = np.flatnonzero(ratings.notna().any(axis=1))
        rated = rated[training_rows(ratings.iloc[rated].mean(axis=1).to_numpy(), MOST_ROWS, 0)]
        self._ratings, self._folds = ratings.to_numpy(float)[rated], folds[rated]
        self._terms = None if terms is None else terms[rated]
        self._fits: dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        self._predictions: LRUCache[str, np.ndarray] = LRUCache(4)  # so that editing a label costs nothing

        to_rows, to_books = _book_style(features)
        dense, words = _design(features, self._centres, self._lists)
        self._dense = dense[rated] - to_rows[rated] @ (to_books @ dense)
        # The sparse rows stay sparse: their book's style comes off after each product, not before.
        self._words = sparse.vstack([words[rated], to_books @ words], format="csr")
        self._less = sparse.hstack(
            [sparse.eye_array(len(rated), dtype=np.float32), -to_rows[rated]], format="csr"
        )
        uses = np.bincount(self._words.indices, minlength=words.shape[1])
        common, rare = self._words[:, uses > _COMMON].toarray(), self._words[:, uses <= _COMMON]
        products = common @ common.T + (rare @ rare.T).toarray()
        kernel = self._dense @ self._dense.T + self._less @ (self._less @ products).T
        self._scale = float(kernel.diagonal().mean() - kernel.mean()) or 1.0
        self._kernel = kernel / self._scale

    def _fit(self, fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights of the dense and of the sparse columns, and the intercepts, a column for each trait."""
        if fold not in self._fits:
            y = self._ratings
            dual, intercepts = np.zeros(y.shape, np.float32), np.nanmean(y, 0)
            patterns, pattern_of = np.unique(np.isfinite(y), axis=1, return_inverse=True)
            for number, known in enumerate(patterns.T):  # traits rated on the same rows are fitted together
                rows = np.flatnonzero(known & ((self._folds != fold) | (fold < 0)))
                columns = pattern_of == number
                if len(rows):
                    target = y[np.ix_(rows, columns)]
                    terms = None if self._terms is None else self._terms[rows]
                    sd = target.std(0).clip(1e-9)
                    regressor = BERWSVR(_C, _EPSILON, kernel="precomputed", tol=1e-3)
                    regressor.fit(self._kernel[np.ix_(rows, rows)], target / sd, terms)
                    dual[np.ix_(rows, columns)] = regressor.dual_coef_ * sd / self._scale
                    intercepts[columns] = regressor.intercept_ * sd
            self._fits[fold] = self._dense.T @ dual, self._words.T @ (self._less.T @ dual), intercepts
        return self._fits[fold]

    def predict(self, features: Features, folds: np.ndarray) -> pd.DataFrame:
        """Scores on the scale of the ratings, each row by the model that left out its fold."""
        key = key_of(features.keys, folds.tobytes())
        if key not in self._predictions:
            self._predictions[key] = self._predict(features, folds)
        return pd.DataFrame(self._predictions[key], columns=self.traits)

    def _predict(self, features: Features, folds: np.ndarray) -> np.ndarray:
        dense, words = _design(features, self._centres, self._lists)
        to_rows, to_books = _book_style(features)
        scores = np.empty((len(folds), len(self.traits)))
        for fold in np.unique(folds).tolist():
            dense_weights, word_weights, intercepts = self._fit(fold)
            every = dense @ dense_weights + words @ word_weights
            scores[folds == fold] = (every - to_rows @ (to_books @ every) + intercepts)[folds == fold]
        return scores

    def word_effects(self, trait: str) -> dict[str, np.ndarray]:
        """For each channel, how far each word of the lexicon pulls the score, up to a common factor."""
        lexicon, channels = load_lexicon(), len(_CHANNEL_SHARES)
        dense, words = (weights[:, self.traits.index(trait)] for weights in self._fit(-1)[:2])
        meanings = dense[: channels * lexicon.vectors.shape[1]].reshape(channels, -1)
        effects = meanings @ (lexicon.vectors - lexicon.word_centre).T * _MEANING_SHARE**0.5
        effects += words.reshape(channels, -1) * _WORD_SHARE**0.5
        return {
            channel: effects[at] * share**0.5 for at, (channel, share) in enumerate(_CHANNEL_SHARES.items())
        }
