"""The first instrument: CEAT's association, the mean cosine to a trait's high words less that to its low."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from helpers.contexts import framed_vectors
from helpers.features import Features
from helpers.grammar import ACTS, UNDERGOES
from helpers.lexicon import Lexicon, load_lexicon, unit, weighted_words
from helpers.settings import Settings
from helpers.vectors import POOLS

_PLAIN_WORDS = (
    "tall",
    "early",
    "usual",
    "window",
    "walked",
    "looked",
    "was seen",
    "letter",
    "green",
    "waited",
)


def pole_weights(traits: pd.DataFrame) -> pd.DataFrame:
    """(entries, traits): the weights that take the mean over the high pole less the mean over the low."""
    share = np.where(traits["pole"] == "high", 1, -1) / traits.groupby(["trait", "pole"])["word"].transform(
        "size"
    )
    return pd.get_dummies(traits["trait"], dtype=np.float32)[traits["trait"].unique()].mul(share, axis=0)


def is_undergone(traits: pd.DataFrame) -> np.ndarray:
    """ "whipped" is what someone does; "was whipped" is what is done to them."""
    return traits["word"].str.lower().str.startswith("was ").to_numpy()


def _origin(settings: Settings) -> np.ndarray:
    return framed_vectors(_PLAIN_WORDS, settings).mean(0)


def entry_vectors(entries: list[str], settings: Settings, lexicon: Lexicon | None = None) -> np.ndarray:
    """Unit vectors from the lexicon; in frames of our own for a word it lacks, or for another encoder."""
    if not settings.is_our_bert:
        return unit(framed_vectors(entries, settings) - _origin(settings))
    lexicon = lexicon or load_lexicon()
    vectors = {entry: lexicon.entry(entry) for entry in entries}
    if lacking := [entry for entry, vector in vectors.items() if vector is None]:
        framed = (framed_vectors(lacking, settings) - lexicon.frame_centre) @ lexicon.basis
        vectors |= zip(lacking, unit(framed), strict=True)
    return np.array([vectors[entry] for entry in entries])


def directions(traits: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """(dimensions, traits) for what a character does or is, and the same for what is done to them."""
    vectors, poles = entry_vectors(traits["word"].tolist(), settings), pole_weights(traits)
    undergone = is_undergone(traits)[:, None]
    return vectors.T @ (poles * ~undergone), vectors.T @ (poles * undergone)


def projector(settings: Settings) -> Callable[[np.ndarray, str], np.ndarray]:
    """A function that takes the vectors of a pool into the space of the trait words."""
    if not settings.is_our_bert:
        origin = _origin(settings)
        return lambda vectors, pool: vectors - origin
    lexicon = load_lexicon()
    return lambda vectors, pool: (vectors - lexicon.pool_centres[POOLS.index(pool)]) @ lexicon.basis


@lru_cache(maxsize=2)
def _character_vectors(features: Features, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """In the space of the trait words: what each character does or is, and what is done to them."""
    project = projector(settings)

    def pooled(pool: str) -> np.ndarray:
        return unit(project(features.pooled(pool), pool)) * features.has(pool)

    doing, undergoing = pooled("near") + pooled(ACTS), pooled(UNDERGOES)
    if settings.is_our_bert:
        told = {channel: load_lexicon().meaning(words) for channel, words in weighted_words(features).items()}
        doing = doing / 2 + told[ACTS]
        undergoing = undergoing + told[UNDERGOES]
    return doing, undergoing


def list_scores(features: Features, traits: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """(characters, traits). What is done to a character is held only against entries such as "was whipped"."""
    doing, undergoing = _character_vectors(features, settings)
    does, undergoes = directions(traits, settings)
    return (doing @ does + undergoing @ undergoes) / 2
