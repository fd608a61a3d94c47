"""Whether the trait words themselves change in meaning between the earlier and the later books."""

import numpy as np
import pandas as pd

from helpers.comparisons import corrected
from helpers.contexts import find_contexts, marked_vectors
from helpers.corpus import Corpus
from helpers.lexicon import unit
from helpers.settings import Settings

COLUMNS = [
    "trait",
    "word",
    "split_year",
    "early_authors",
    "late_authors",
    "shift",
    "by_chance",
    "p_corrected",
]
_USES, _AUTHORS, _SHUFFLES = 3, 5, 2000  # uses taken from an author; authors needed in each period


def shifts_for(corpus: Corpus, settings: Settings, seed: int = 0) -> pd.DataFrame:
    """`word_shifts`, or the table stored with the corpus: if it is a shipped one, or its texts are not here."""
    path = corpus.folder / "features" / "word_shift.csv"
    as_stored = corpus.shipped and settings == Settings() and not corpus.own_traits
    if path.is_file() and (as_stored or not corpus.has_texts):
        return pd.read_csv(path, encoding="utf-8")
    return word_shifts(corpus, settings, seed)


def word_shifts(corpus: Corpus, settings: Settings = Settings(), seed: int = 0) -> pd.DataFrame:
    """For the first two high words of each list: the cosine distance between its mean vectors in the two periods.

    Each author counts once, in the period of their median book. `by_chance` is the mean distance when authors
    are dealt to the periods at random, and the same shuffles give the p-value.
    """
    high = corpus.traits[(corpus.traits["pole"] == "high") & corpus.traits["word"].str.isalpha()]
    chosen = high.drop_duplicates("word").groupby("trait").head(2)
    years = corpus.books.dropna(subset="year").groupby("author")["year"].median()
    if len(years) < 2 * _AUTHORS:
        return pd.DataFrame(columns=COLUMNS)
    found = find_contexts(corpus, chosen["word"].tolist()).merge(corpus.books[["book", "author"]], on="book")
    found = found[found["author"].isin(years.index)].groupby(["word", "author"]).head(_USES)
    vectors = pd.DataFrame(marked_vectors(found["view"].tolist(), settings))
    by_author = vectors.groupby([found["word"].to_numpy(), found["author"].to_numpy()]).mean()
    rng, split, rows = np.random.default_rng(seed), years.median(), []
    for trait, word in chosen.loc[chosen["word"].isin(found["word"]), ["trait", "word"]].to_numpy():
        uses = by_author.loc[word] - by_author.mean()
        late = (years[uses.index] >= split).to_numpy(bool)
        if min(late.sum(), (~late).sum()) >= _AUTHORS:
            dealt = np.vstack([late, rng.permuted(np.tile(late, (_SHUFFLES, 1)), axis=1)])
            shifts = 1 - np.vecdot(unit(dealt @ uses.to_numpy()), unit(~dealt @ uses.to_numpy()))
            p = (shifts >= shifts[0]).mean()
            rows.append(
                [trait, word, int(np.ceil(split)), (~late).sum(), late.sum(), shifts[0], shifts[1:].mean(), p]
            )
    table = pd.DataFrame(rows, columns=COLUMNS)
    table["p_corrected"] = corrected(table["p_corrected"])
    return table.sort_values("shift", key=lambda shift: table["by_chance"] / shift, ignore_index=True)
