"""Builds the shipped lexicon from the American books."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm import tqdm

from helpers.book_features import WORD, words
from helpers.contexts import framed_vectors
from helpers.corpus import Corpus
from helpers.encoder import load_encoder
from helpers.features import Features, load_features
from helpers.lexicon import PATH, Lexicon, load_lexicon, unit
from helpers.passages import find, sentence_key, sources
from helpers.settings import Settings
from helpers.stored import write_arrays
from helpers.word_lists import entry_vectors, pole_weights

_BOOKS = 3  # a word must be in this many
_CONTEXTS = 6  # sentences are encoded until every word has this many, or all it has
_DIMENSIONS = 320
_WHITENED = (
    100  # the leading components, which are mostly grammar, are scaled down to about this one's spread
)


def mean_vectors(corpus: Corpus, features: Features) -> dict[str, np.ndarray]:
    """Each word's vector, averaged over blinded sentences of the books."""
    counts, book = sum(features.counts.values()), features.characters["book"].to_numpy()
    books = sum(counts[book == name].sum(0) > 0 for name in np.unique(book))  # type: ignore[index]
    wanted = set(np.array(features.vocabulary)[books >= _BOOKS].tolist())
    candidates: set[str] = set()
    for found in map(find, sources(corpus)):
        candidates |= {passage.blinded for passage in found.passages} | {said for *_, said in found.speech}
    seen, chosen = Counter[str](), []
    for sentence in sorted((s for s in candidates if len(s) <= 300), key=lambda s: (sentence_key(s), s)):
        present = wanted.intersection(words(sentence))
        if any(seen[word] < _CONTEXTS for word in present):
            chosen.append(sentence)
            seen.update(present)
    sums: dict[str, np.ndarray] = {}
    uses = Counter[str]()
    with tqdm(desc="Encoding the lexicon", total=len(chosen), mininterval=5, unit=" sentences") as bar:
        for batch in load_encoder(Settings()).encode(chosen):
            for index, offsets, vectors in batch:
                for word in WORD.finditer(chosen[index].lower()):
                    first, end = np.searchsorted(offsets[1:-1, 0], word.span()) + 1
                    if word[0] in wanted and first < end:
                        sums[word[0]] = sums.get(word[0], 0) + vectors[first:end].mean(0)
                        uses[word[0]] += 1
            bar.update(len(batch))
    return {word: sums[word] / uses[word] for word in sorted(sums)}


def build_lexicon(corpus: Corpus) -> None:
    features, settings = load_features(corpus), Settings()
    means = mean_vectors(corpus, features)
    centre = np.mean(list(means.values()), 0)
    # Words of the shipped lists that the books lack are encoded in frames, and moved to match the rest.
    listed = sorted({word for entry in corpus.traits["word"] for word in words(entry)})
    framed = dict(zip(listed, framed_vectors(listed, settings), strict=True))
    shift = np.mean([framed[word] - means[word] for word in listed if word in means], 0)
    means = dict(sorted(({word: vector - shift for word, vector in framed.items()} | means).items()))

    raw = unit(np.array(list(means.values())) - centre)
    _, spread, axes = np.linalg.svd(raw, full_matrices=False)
    basis = axes[:_DIMENSIONS].T / np.sqrt(1 + (spread[:_DIMENSIONS] / spread[_WHITENED]) ** 2)
    rounded = np.round(unit(raw @ basis) * 4 * _DIMENSIONS**0.5).astype(np.int8)
    row_of, ones = {word: row for row, word in enumerate(means)}, np.ones(len(means), np.float32)
    draft = Lexicon(
        row_of, unit(rounded.astype(np.float32)), ones, basis, ones[:0], features.centres(), centre + shift
    )

    counts = draft.weighted(sum(features.counts.values()), features.vocabulary)
    rarity = 1 + np.log(counts.shape[0] / (1 + (counts > 0).sum(0)))
    draft = replace(draft, weights=(rarity * _leaning(draft, corpus.traits)).astype(np.float32))
    usage = draft.weighted(features.counts["about"], features.vocabulary).sum(0)
    arrays = vars(replace(draft, vectors=rounded, word_centre=usage @ draft.vectors / usage.sum()))
    arrays["words"] = np.frombuffer(" ".join(arrays.pop("row_of")).encode(), np.uint8)
    write_arrays(PATH, ((name, a.astype("f2") if a.dtype.kind == "f" else a) for name, a in arrays.items()))
    load_lexicon.cache_clear()


def _leaning(lexicon: Lexicon, traits: pd.DataFrame) -> np.ndarray:
    """How far each word leans toward either pole of the shipped word lists; 1 on average."""
    towards = entry_vectors(traits["word"].tolist(), Settings(), lexicon).T @ pole_weights(traits).to_numpy()
    leaning = np.linalg.norm(lexicon.vectors @ towards, axis=1)
    return leaning / leaning.mean()
