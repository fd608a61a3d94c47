"""Who is in a corpus, how much of the page they get, and where their vectors lie."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from helpers.corpus import GROUPS, Corpus
from helpers.passages import people_by_book
from helpers.reconstruction import printed
from helpers.study import Study


def shares(corpus: Corpus) -> pd.DataFrame:
    """Figure 4: the characters in each group, beside the percentage that the paper printed."""
    counts = corpus.cast[GROUPS].melt(var_name="by", value_name="group").value_counts(sort=False)
    table = (
        counts.rename("characters").reset_index().sort_values("characters", ascending=False, kind="stable")
    )
    table = table.sort_values("by", key=lambda by: by.map(GROUPS.index), kind="stable", ignore_index=True)
    paper = (table["by"] + ": " + table["group"]).map(printed("figure_4").set_index("row")["percent"])
    return table.assign(percent=100 * table["characters"] / len(corpus.cast), printed_percent=paper)


def presence(study: Study, by: str) -> pd.DataFrame:
    """For each group: its characters and authors, its leading author's share, and its share of the passages."""
    table = study.characters()
    groups = table.groupby(by)
    columns = {
        "characters": groups.size(),
        "authors": groups["author"].nunique(),
        "percent by one author": 100
        * groups["author"].agg(lambda authors: authors.value_counts(normalize=True).max()),
        "percent of characters": 100 * groups.size() / len(table),
        "percent of passages": 100 * groups["passages"].sum() / max(table["passages"].sum(), 1),
    }
    return (
        pd.DataFrame(columns).round(1).sort_values("characters", ascending=False, kind="stable").reset_index()
    )


def by_decade(study: Study, by: str) -> pd.DataFrame:
    """Each group's percentage of the characters and of the passages in each decade that has a book."""
    table = study.characters().dropna(subset="year").assign(characters=1)
    decade = (table["year"] // 10 * 10).astype(int).rename("decade")
    counts = table.groupby([decade, table[by].rename("group")])[["characters", "passages"]].sum()
    counts = counts.reindex(pd.MultiIndex.from_product(counts.index.levels), fill_value=0)  # type: ignore[attr-defined]
    percent = (100 * counts / counts.groupby("decade").transform("sum")).reset_index()
    return percent.assign(books=percent["decade"].map(table.groupby(decade)["book"].nunique()))


def character_map(study: Study) -> tuple[pd.DataFrame, float]:
    """Each character `across` and `up` the first two principal components, and the share of variance in these."""
    table = study.characters().query("passages > 0")
    vectors = study.features().pooled("near")[table.index]
    if len(np.unique(vectors, axis=0)) < 3:
        return table.head(0).assign(across=0.0, up=0.0), 0.0
    pca = PCA(2, svd_solver="full")
    across, up = pca.fit_transform(vectors).T
    return table.assign(across=across, up=up), float(pca.explained_variance_ratio_.sum())


def seldom_found(study: Study, fewest: int = 3) -> pd.DataFrame:
    """The characters with fewer than `fewest` passages, and why."""
    features = study.features()
    people = {(book, p.character): p for book, cast in people_by_book(study.corpus).items() for p in cast}
    rows = []
    for book, character, passages in features.characters.query("passages < @fewest").to_numpy():
        person, notices = people[book, character], " ".join(features.notices[book])
        if study.corpus.rows is not None:
            reason = "the table has no more rows for them"
        elif f"no heading reads '{person.story}'" in notices:
            reason = "the heading of their story is not in the text"
        elif person.narrator:
            reason = "another narrator shares the story, so “I” is nobody's for sure"
        elif not person.aliases:
            reason = "every name they have is shared, and no sure mention can settle it"
        elif all(f"'{alias}' never occurs" in notices for alias in person.aliases):
            reason = "no alias occurs in the text"
        else:
            reason = (
                "seldom named"
                + " in their story" * bool(person.story)
                + ", apart from shared names" * bool(person.shared_aliases)
            )
        rows.append([book, character, passages, reason])
    return pd.DataFrame(rows, columns=["book", "character", "passages", "reason"])
