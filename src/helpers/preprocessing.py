"""The paper's two preparatory steps: tokens (Table 1) and min-max scaling (Equation 1 and Table 2)."""

import re

import pandas as pd

from helpers.cards import veiled
from helpers.corpus import Corpus, load_corpus
from helpers.passages import find_passages
from helpers.reconstruction import printed


def word_tokens(sentence: str) -> list[str]:
    """A sentence as the words and marks of Table 1."""
    return re.findall(r"\w+(?:[-'’]\w+)*|[^\w\s]", sentence)


def min_max(values: pd.Series, low: float = 0, high: float = 1) -> pd.Series:
    """Equation 1. If all the values are the same, all become `low`."""
    values = values.astype(float)
    return low + (high - low) * (values - values.min()) / (values.max() - values.min() or 1)


def table_1(corpus: Corpus) -> pd.DataFrame:
    """The tokens of six short passages. For the American books they come from the sample stories.

    That table is kept with the project, which holds no sentence of any book.
    """
    if corpus.rows is not None:
        rows = corpus.rows
        rows = rows.sort_values("text_id", key=lambda ids: ids.str.zfill(20)) if "text_id" in rows else rows
    else:
        source = corpus if corpus.has_texts and not corpus.shipped else load_corpus("sample")
        rows = find_passages(
            source, [book for book in source.cast["book"].unique() if source.text_path(book)][:3]
        )
        rows = rows.sort_values("text", key=lambda text: text.str.len() > 100, kind="stable")
        rows = rows.drop_duplicates("character").drop_duplicates("text")
    tokens = [str([veiled(token) for token in word_tokens(text)]) for text in rows["text"].head(6)]
    return rows[["book", "character"]].head(6).assign(tokens=tokens).reset_index(drop=True)


def table_2(corpus: Corpus) -> pd.DataFrame:
    """Each book's year on the scale of Equation 1, beside the paper's value for the titles that it prints."""
    books = corpus.books.sort_values(["year", "title"], ignore_index=True)
    paper = printed("table_2").set_index("row")["scaled"]
    titles = books["title"].str.split(";").str[0]
    return books[["title", "year"]].assign(scaled=min_max(books["year"]), printed=titles.map(paper))
