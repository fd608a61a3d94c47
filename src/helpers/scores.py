"""Trait scores for a corpus, by either instrument, and how well each agrees with ratings."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from cachetools import LRUCache

from helpers.berwsvm import one_hot
from helpers.cache import key_of
from helpers.corpus import GROUPS, Corpus, load_american, load_corpus
from helpers.features import Features, load_features
from helpers.learned import Model, assign_folds
from helpers.messages import log, some, unknown
from helpers.settings import Settings
from helpers.word_lists import list_scores

KEY = ["book", "character"]
COLUMNS = ["book", "author", "year", "character", *GROUPS, "passages"]
INSTRUMENTS = ("default", "learned", "lists")
FEWEST_RATINGS = 20  # to train at all
ENOUGH_RATINGS = 200  # for an agreement near the shipped model's; with fewer, that model keeps its traits
_BOOKS_AT_ONCE = 100  # so that memory does not grow with the corpus


def characters(corpus: Corpus, features: Features) -> pd.DataFrame:
    """The rows of `features` with all that the corpus says of each: COLUMNS, then any further groupings."""
    table = features.characters.merge(corpus.cast, "left", KEY)
    table = table.merge(corpus.books.drop(columns=table.columns[1:], errors="ignore"), "left", "book")
    return table[COLUMNS + corpus.groupings[len(GROUPS) :]]


def _name_key(names: pd.Series) -> pd.Series:
    """ "Twain, Mark" and "Mark Twain" are one name."""
    plain = names.str.normalize("NFKD").str.casefold().str.replace(r"[^\w\s]", "", regex=True)
    return plain.map(lambda name: " ".join(sorted(name.split())))


@dataclass(frozen=True, eq=False)
class Teacher:
    """A model, and the fold of everything that it was trained on, by author, title or row."""

    model: Model
    folds: dict[str, int]
    unit: str

    def score(self, corpus: Corpus, features: Features) -> pd.DataFrame:
        table = characters(corpus, features)
        folds = _units(table, self.unit).map(self.folds)
        # A book that the model was trained on is known by its title too, however its author is spelt.
        titles = _name_key(table["book"].map(corpus.books.set_index("book")["title"]))
        folds = folds.fillna(("title " + titles).map(self.folds)).fillna(-1)
        return self.model.predict(features, folds.to_numpy(int))


def _units(table: pd.DataFrame, unit: str) -> pd.Series:
    return (
        _name_key(table["author"])
        if unit == "author"
        else table[KEY[: 1 + (unit != "book")]].agg("/".join, axis=1)
    )


_teachers: LRUCache[str, Teacher] = LRUCache(6)


def _teacher(
    corpus: Corpus, traits: list[str], settings: Settings, vectors: bool, terms: bool, scheduler: str = ""
) -> Teacher:
    features = load_features(corpus, settings, corpus.ratings["book"].unique().tolist(), scheduler)
    table = characters(corpus, features)
    ratings = table[KEY].merge(corpus.ratings, "left", KEY)[traits].where(table["passages"] > 0, axis=0)
    labels = one_hot(table[GROUPS]) if terms else None
    known_by = table["author"].tolist(), corpus.books["title"].tolist()
    numbers = [array.tobytes() for array in (ratings.to_numpy(), labels) if array is not None]
    key = key_of(features.keys, traits, numbers, known_by, vectors)
    if key not in _teachers:
        rated = ratings.notna().any(axis=1)
        # Folds are by author. A small corpus has to make do with books, or single characters.
        unit = next((name for name in ("author", "book") if table[name][rated].nunique() >= 3), "character")
        fold_of = assign_folds(_units(table, unit)[rated])
        folds = _units(table, unit).map(fold_of).fillna(-1).to_numpy(int)
        if unit == "author":
            titles = "title " + _name_key(table["book"].map(corpus.books.set_index("book")["title"]))
            fold_of |= dict(zip(titles, folds.tolist(), strict=True))
        model = Model(features, ratings, folds, settings if vectors else None, labels)
        _teachers[key] = Teacher(model, fold_of, unit)
    return _teachers[key]


def own_traits(corpus: Corpus) -> list[str]:
    """The traits that the corpus's own ratings train."""
    shipped = load_american().ratings.columns[2:]
    counts = corpus.ratings.drop(columns=KEY).count()
    varied = corpus.ratings.drop(columns=KEY).nunique() > 1
    return [
        t
        for t, n in counts.items()
        if varied[t] and n >= (ENOUGH_RATINGS if t in shipped else FEWEST_RATINGS)
    ]


def teachers(corpus: Corpus, settings: Settings, terms: bool = False, scheduler: str = "") -> list[Teacher]:
    """The models that score a corpus: one from its own ratings, and the shipped one for the other traits."""
    american = load_american()
    own = own_traits(corpus)
    found = [_teacher(corpus, own, settings, True, terms, scheduler)] if own else []
    if rest := [trait for trait in american.ratings.columns[2:] if trait not in own]:
        shipped = Settings().as_variant(settings.variant)
        same_space = (shipped.model, shipped.layer) == (settings.model, settings.layer)
        if not same_space:
            log.info("The shipped model knows BERT's vectors only, so it scores this run on its words alone.")
        found.insert(0, _teacher(american, rest, shipped, same_space, terms))
    return found


def score(
    corpus: Corpus | Path | str,
    instrument: str = "default",
    settings: Settings = Settings(),
    scheduler: str = "",
    labels_as_terms: bool = False,
) -> pd.DataFrame:
    """A row for each character: COLUMNS, a column for each trait, then any further groupings.

    "learned" scores are on the scale of the ratings, and "lists" scores are differences of cosines. "default"
    is learned where there are ratings to learn from, and lists elsewhere; `attrs["instruments"]` says which.
    With `labels_as_terms`, training holds the labels fixed, and so learns nothing from group differences.
    A character with no passage has blank scores.
    """
    if instrument not in INSTRUMENTS:
        raise unknown("instrument", instrument, INSTRUMENTS)
    corpus, parts = load_corpus(corpus), []
    models = teachers(corpus, settings, labels_as_terms, scheduler) if instrument != "lists" else []
    used = {trait: "learned" for teacher in models for trait in teacher.model.traits}
    lists = corpus.traits[~corpus.traits["trait"].isin(list(used)) & (instrument != "learned")]
    used |= dict.fromkeys(lists["trait"].unique(), "lists")
    if instrument != "lists" and (
        few := [trait for trait in corpus.ratings.columns[2:] if trait not in used]
    ):
        log.warning(
            "Too few different ratings to learn %s: rate %d characters or more.", some(few), FEWEST_RATINGS
        )
    books = corpus.cast["book"].unique().tolist()
    for first in range(0, len(books), _BOOKS_AT_ONCE):
        features = load_features(corpus, settings, books[first : first + _BOOKS_AT_ONCE], scheduler)
        table, scores = characters(corpus, features), [teacher.score(corpus, features) for teacher in models]
        scores += [list_scores(features, lists, settings)] if len(lists) else []
        values = pd.concat(scores, axis=1).astype(float).round(6).where(table["passages"] > 0, axis=0)
        parts.append(pd.concat([table[COLUMNS], values, table.iloc[:, len(COLUMNS) :]], axis=1))
    result = pd.concat(parts, ignore_index=True)
    result.attrs["instruments"] = used
    return result
