"""One book from text to features. This is the function that a cluster's workers run."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from helpers.grammar import ACTS, UNDERGOES
from helpers.passages import Source, find
from helpers.settings import Settings
from helpers.vectors import POOLS, View, embed, view_of

# "About" is the whole sentence, less what is done to the character.
CHANNELS = ("about", ACTS, UNDERGOES, "says")
WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[!?]")

Arrays = dict[str, np.ndarray]


def words(text: str) -> list[str]:
    return WORD.findall(text.lower().replace("’", "'"))


def words_by_channel(view: View) -> list[list[str]]:
    """The words of a passage in the first three CHANNELS."""
    edges = [0, *(at for span in view.undergoes for at in span), len(view.text)]
    about = zip(edges[::2], edges[1::2], strict=True)
    return [words(" ".join(view.text[a:b] for a, b in spans)) for spans in (about, view.acts, view.undergoes)]


def book_features(
    source: Source, settings: Settings, progress: Callable[[float], object] = lambda share: None
) -> Arrays:
    """For each character of the book: mean `vectors` and their `weights`, word `counts`, and `passages` found."""
    found, blinded = find(source, settings.limit), settings.variant != "written"
    passages, speech = found.passages, found.speech
    if settings.variant == "narration":
        passages, speech = [passage for passage in passages if passage.voice == "narration"], []
    row_of = {person.character: row for row, person in enumerate(source.people)}
    rows = np.array([row_of[passage.character] for passage in passages], int)
    used = np.flatnonzero([passage.used for passage in passages])
    views = [view_of(passage, blinded) for passage in passages]

    vectors, weights = embed([views[at] for at in used], settings, progress)
    sums = np.zeros((len(row_of), *vectors.shape[1:]), np.float32)
    totals = np.zeros((len(row_of), weights.shape[1]), np.float32)
    for row, vector, weight in zip(rows[used], vectors, weights, strict=True):
        sums[row] += vector * weight[:, None]
        totals[row] += weight
    if settings.variant in ("narration", "second encoder"):  # these are never classified
        totals[:, POOLS.index("cls")] = sums[:, POOLS.index("cls")] = 0

    tallies = [Counter[str]() for _ in range(len(row_of) * len(CHANNELS))]
    if settings.variant != "second encoder":  # which is there to be judged on its own vectors
        for row, view in zip(rows, views, strict=True):
            for channel, listed in enumerate(words_by_channel(view)):
                tallies[row * len(CHANNELS) + channel].update(listed)
        for character, written, hidden in speech:
            tallies[row_of[character] * len(CHANNELS) + 3].update(words(hidden if blinded else written))
    vocabulary = {word: column for column, word in enumerate(sorted(set().union(*tallies)))}
    entries = [(vocabulary[word], count) for tally in tallies for word, count in sorted(tally.items())]
    return {
        "passages": np.bincount(rows, minlength=len(row_of)),
        "vectors": (sums / totals.clip(1e-9)[..., None]).astype(np.float16),
        "weights": totals,
        "vocabulary": np.frombuffer(" ".join(vocabulary).encode(), np.uint8),
        "sizes": np.array([len(tally) for tally in tallies]),
        "counts": np.array(entries, np.int32).reshape(-1, 2).T.copy(),
        "notices": np.array(found.notices, str),
    }
