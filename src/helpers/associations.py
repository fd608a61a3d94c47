"""Each encoded passage's association with each trait: the contexts that classic CEAT draws from."""

import numpy as np
import pandas as pd
from cachetools import LRUCache

from helpers.cache import key_of
from helpers.corpus import Corpus
from helpers.features import Features, load_features
from helpers.lexicon import unit
from helpers.passages import find, sentence_key, sources
from helpers.settings import Settings
from helpers.stored import write_arrays
from helpers.vectors import POOLS, embed, view_of
from helpers.word_lists import directions, projector

_STEP = 0.005  # of a cosine: a tenth of the spread among passages
_recent: LRUCache[str, pd.DataFrame] = LRUCache(2)


def _list_keys(traits: pd.DataFrame) -> dict[str, str]:
    return {key_of(sorted(rows.to_numpy().tolist())): str(trait) for trait, rows in traits.groupby("trait")}


def passage_associations(corpus: Corpus, settings: Settings, own: bool = False) -> pd.DataFrame:
    """book, character, `key` (a hash of the sentence), and a column for each shipped word list, or each `own` one.

    Without the texts these are the stored ones, less any list that has changed since.
    """
    traits = corpus.traits[corpus.traits["trait"].isin(corpus.own_traits) == own]
    path, lists = corpus.folder / "features" / "passages.npz", _list_keys(traits)
    features = load_features(corpus, settings)
    if path.is_file():
        with np.load(path) as stored:
            current = [key for key in lists if key in stored]
            books = set(stored["books"].tolist())
            if books >= set(features.keys.values()) and (len(current) == len(lists) or not corpus.has_texts):
                scores = {lists[key]: stored[key] * _STEP for key in current}
                table = pd.DataFrame({"book_key": stored["books"][stored["book"]], "row": stored["row"]})
                table = _places(features).merge(table.assign(key=stored["key"], **scores))
                return table.drop(columns=["book_key", "row"])
    if (key := key_of(features.keys, lists)) not in _recent:
        _recent[key] = _computed(corpus, settings, traits)
    return _recent[key]


def _computed(corpus: Corpus, settings: Settings, traits: pd.DataFrame) -> pd.DataFrame:
    does, undergoes = directions(traits, settings)
    project, tables = projector(settings), []
    for source in sources(corpus):
        if used := [passage for passage in find(source, settings.limit).passages if passage.used]:
            vectors, weights = embed(
                [view_of(passage, settings.variant != "written") for passage in used], settings
            )
            near, undergone = (
                unit(project(vectors[:, POOLS.index(pool)], pool)) * (weights[:, [POOLS.index(pool)]] > 0)
                for pool in ("near", "undergoes")
            )
            names = [(source.book, passage.character, sentence_key(passage.text)) for passage in used]
            table = pd.DataFrame(names, columns=["book", "character", "key"])
            tables.append(table.join(near @ does + undergone @ undergoes))
    return (
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["book", "character", "key"])
    )


def _places(features: Features) -> pd.DataFrame:
    """Each character's book, by the key of its features, and their row within it."""
    table = features.characters[["book", "character"]]
    return table.assign(book_key=table["book"].map(features.keys), row=table.groupby("book").cumcount())


def store_associations(corpus: Corpus, settings: Settings) -> None:
    table = _places(load_features(corpus, settings)).merge(
        _computed(corpus, settings, corpus.traits), on=["book", "character"]
    )
    table = table.sort_values(["book", "row", "key"])
    arrays = {
        key: (table[trait] / _STEP).round().clip(-127, 127)
        for key, trait in _list_keys(corpus.traits).items()
    }
    books, book = np.unique(table["book_key"].to_numpy(str), return_inverse=True)
    index = {
        "books": books,
        "book": book,
        "row": table["row"].to_numpy("i4"),
        "key": table["key"].to_numpy("i8"),
    }
    packed = index | {key: values.to_numpy("i1") for key, values in arrays.items()}
    write_arrays(corpus.folder / "features" / "passages.npz", packed.items())
