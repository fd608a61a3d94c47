"""A passage's vectors: its word pieces pooled around the mention, and by the character's role."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from helpers.cache import key_of, model_version, recall, remember
from helpers.grammar import ACTS, UNDERGOES, Sentence
from helpers.passages import Passage
from helpers.sentences import Span
from helpers.settings import Settings

POOLS = ("near", ACTS, UNDERGOES, "mention", "cls")
_FALLOFF = 8  # word pieces over which a weight falls to 1/e
_WINDOW = 200  # characters kept on each side of the mention in a very long sentence
_SAVE_EVERY = 2000  # passages


class View(NamedTuple):
    """The string that is encoded, and the spans in it that concern one character."""

    text: str
    mentions: tuple[Span, ...]
    acts: tuple[Span, ...] = ()
    undergoes: tuple[Span, ...] = ()


def view_of(passage: Passage, blinded: bool = True) -> View:
    text, people = (passage.blinded, passage.blinded_people) if blinded else (passage.text, passage.people)
    if not passage.own:  # a row of a table that describes its character without naming them
        return View(text, ((0, len(text)),), ((0, len(text)),))
    own = [people[at] for at in passage.own]
    told = Sentence(text, people).told(own)
    return View(text, tuple(own), tuple(told[ACTS]), tuple(told[UNDERGOES]))


def windowed(view: View) -> View:
    """A very long sentence cut down to the words around its first mention."""
    if len(view.text) <= 2 * _WINDOW + 100:
        return view
    at = view.mentions[0][0]
    start = view.text.find(" ", at - _WINDOW, at) + 1 if at > _WINDOW else 0
    start = max(start, at - _WINDOW)
    end = start + 2 * _WINDOW + 100
    spans = (
        tuple((a - start, min(b, end) - start) for a, b in part if start <= a < end) for part in view[1:]
    )
    return View(view.text[start:end], *spans)


def pool_weights(view: View, offsets: np.ndarray) -> np.ndarray:
    """For each of POOLS, a weight for each word piece. Longer stretches count for more, by a square root."""
    real = offsets[:, 1] > offsets[:, 0]
    weights = np.zeros((len(POOLS), len(offsets)), np.float32)
    for row, spans in enumerate((view.acts, view.undergoes, view.mentions), 1):
        for start, end in spans:
            weights[row, real & (offsets[:, 0] < end) & (offsets[:, 1] > start)] = 1
    distance = np.abs(np.arange(len(offsets))[:, None] - np.flatnonzero(weights[3])).min(
        1, initial=len(offsets)
    )
    # What is done to someone stays out of the picture of what they are like.
    weights[0] = np.exp(-distance / _FALLOFF) * real * (1 - weights[2])
    weights[4, 0] = 1
    return weights / np.sqrt(weights.sum(1, keepdims=True).clip(1e-9))


def embed(
    views: Sequence[View], settings: Settings, progress: Callable[[float], object] = lambda share: None
) -> tuple[np.ndarray, np.ndarray]:
    """Each view's mean vectors (views, POOLS, dimensions) and their weights (views, POOLS).

    Only views that are not in the cache are encoded, and each sentence among them once.
    """
    model = key_of(model_version(settings.model), settings.layer, settings.precision, POOLS, _FALLOFF)
    views = [windowed(view) for view in views]
    keys = [key_of(model, tuple(view)) for view in views]
    known = recall(keys)
    missing: dict[str, dict[str, View]] = defaultdict(dict)
    for key, view in zip(keys, views, strict=True):
        if key not in known:
            missing[view.text][key] = view
    if missing:
        from helpers.encoder import load_encoder

        sentences, fresh, letters = list(missing), {}, sum(map(len, missing)) or 1
        for batch in load_encoder(settings).encode(sentences):
            for index, offsets, vectors in batch:
                for key, view in missing[sentences[index]].items():
                    weights = pool_weights(view, offsets)
                    totals = weights.sum(1, keepdims=True)
                    fresh[key] = (
                        np.hstack([totals, weights / totals.clip(1e-9) @ vectors]).astype("<f2").tobytes()
                    )
            progress(sum(len(sentences[encoded.index]) for encoded in batch) / letters)
            if len(fresh) >= _SAVE_EVERY:
                remember(fresh)
                known, fresh = known | fresh, {}
        remember(fresh)
        known |= fresh
    pooled = np.frombuffer(b"".join(known[key] for key in keys), "<f2")
    pooled = pooled.reshape(len(views), len(POOLS), -1 if views else 1)
    return pooled[..., 1:], pooled[..., 0].astype(np.float32)
