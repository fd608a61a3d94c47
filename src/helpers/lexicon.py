"""The lexicon: BERT's vector for each word, averaged over its uses in the American books.

Only 48 of a character's passages are encoded. The lexicon lets the words of all the others count too, at no
cost, and gives a new word list its vectors without a model. It was made from blinded text, without labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from helpers.book_features import words
from helpers.features import Features
from helpers.grammar import FUNCTION_WORDS
from helpers.paths import DATA

PATH = DATA / "lexicon.npz"


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row at length 1; a row of zeros stays."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


@dataclass(frozen=True, eq=False)
class Lexicon:
    row_of: dict[str, int]
    vectors: np.ndarray  # (words, 320), at unit length
    weights: np.ndarray  # high for a rare word that leans toward some trait; low for "the" and "table"
    basis: np.ndarray  # from BERT's 768 dimensions to these: principal components, partly whitened
    word_centre: np.ndarray  # the average word, in these dimensions
    pool_centres: np.ndarray  # the average character's vector for each pool, in BERT's
    frame_centre: np.ndarray  # the origin for a word that is encoded in a frame, in BERT's

    def weighted(self, counts: sparse.csr_array, vocabulary: Sequence[str]) -> sparse.csr_array:
        """Word counts as weights on the lexicon's words. The tenth use of a word adds less than the first."""
        rows = np.array([self.row_of.get(word, -1) for word in vocabulary], int)
        known = np.flatnonzero(rows >= 0)
        shape = len(vocabulary), len(self.row_of)
        to_lexicon = sparse.csr_array((self.weights[rows[known]], (known, rows[known])), shape=shape)
        return (
            sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), counts.shape)
            @ to_lexicon
        )

    def meaning(self, weighted: sparse.csr_array) -> np.ndarray:
        """The direction in which each row's words depart from the average word."""
        return unit(weighted @ self.vectors - weighted.sum(1)[:, None] * self.word_centre)

    def entry(self, entry: str) -> np.ndarray | None:
        """The vector of a word or phrase, if the lexicon has all of its telling words."""
        telling = [word for word in words(entry) if word not in FUNCTION_WORDS] or words(entry)
        if (
            not telling
            or not entry.replace("’", "'").isascii()
            or not all(word in self.row_of for word in telling)
        ):
            return None
        return unit(self.vectors[[self.row_of[word] for word in telling]].sum(0))


@cache
def load_lexicon() -> Lexicon:
    with np.load(PATH) as stored:
        arrays = {name: stored[name].astype(np.float32) for name in stored.files if name != "words"}
        listed = stored["words"].tobytes().decode().split()
    return Lexicon({word: row for row, word in enumerate(listed)}, unit(arrays.pop("vectors")), **arrays)


def weighted_words(features: Features) -> dict[str, sparse.csr_array]:
    """For each channel, (characters, lexicon words)."""
    lexicon = load_lexicon()
    return {
        channel: lexicon.weighted(counts, features.vocabulary) for channel, counts in features.counts.items()
    }
