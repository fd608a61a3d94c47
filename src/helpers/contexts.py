"""Vectors of single words: in sentence frames of our own, or in the sentences of a corpus."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from helpers.corpus import Corpus
from helpers.grammar import STATES, is_verb
from helpers.passages import sentence_key, sources
from helpers.sentences import paragraphs, sentences
from helpers.settings import Settings
from helpers.vectors import POOLS, View, embed

_DEED_FRAMES = ("Robin {} Morgan.", "For years Robin {}, as everyone knew.", "That evening Robin {} again.")
_OTHER_FRAMES = ("Robin was {}.", "Robin had always been a {} person.", "Morgan spoke of the {} to Robin.")
_LONGEST = 300  # characters in a sentence that serves as a context


def marked_vectors(views: Sequence[View], settings: Settings) -> np.ndarray:
    """The vector of the marked words of each view."""
    return embed(views, settings)[0][:, POOLS.index("mention")].astype(np.float32)


def framed_vectors(entries: Sequence[str], settings: Settings) -> np.ndarray:
    """Each word or phrase, averaged over three plain sentences that suit a deed or else a quality."""
    views = []
    for entry in entries:
        first = entry.split()[0].lower()
        for frame in _DEED_FRAMES if is_verb(first) and first not in STATES else _OTHER_FRAMES:
            at = frame.index("{}")
            views.append(View(frame.format(entry), ((at, at + len(entry)),)))
    return marked_vectors(views, settings).reshape(len(entries), 3, -1).mean(1)


def word_in_sentences(word: str, texts: Sequence[str], settings: Settings = Settings()) -> np.ndarray:
    """The word's vector in each of these sentences, all of which must hold it."""
    places = [text.lower().index(word.lower()) for text in texts]
    views = [View(text, ((at, at + len(word)),)) for text, at in zip(texts, places, strict=True)]
    return marked_vectors(views, settings)


def find_contexts(corpus: Corpus, words: Sequence[str]) -> pd.DataFrame:
    """Sentences that hold each word as it is typed, in an order fixed by their hash: book, word, view."""
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})\b")
    rows = []
    for source in sources(corpus):
        text = source.text or "\n\n".join(text for _, text in source.rows)
        for paragraph in paragraphs(text):
            for start, end in sentences(text, paragraph) if pattern.search(text, *paragraph) else []:
                sentence = " ".join(text[start:end].split())
                for found in pattern.finditer(sentence) if len(sentence) <= _LONGEST else []:
                    rows.append(
                        (source.book, found[0], View(sentence, (found.span(),)), sentence_key(sentence))
                    )
    table = pd.DataFrame(rows, columns=["book", "word", "view", "key"])
    return table.sort_values("key", kind="stable", ignore_index=True).drop(columns="key")


def word_contexts(
    corpus: Corpus, words: Sequence[str], most: int = 40, settings: Settings = Settings()
) -> dict[str, np.ndarray]:
    """Each word's vectors in up to `most` of the corpus's own sentences: what classic CEAT draws from."""
    found = find_contexts(corpus, words).groupby("word").head(most)
    contexts = defaultdict(list)
    for word, vector in zip(found.word, marked_vectors(found.view.tolist(), settings), strict=True):
        contexts[word].append(vector)
    return {word: np.array(contexts[word]) for word in words}
