"""Gaps over time, and from one author to another."""

import pandas as pd

from helpers.comparisons import author_effects, compare, corrected
from helpers.messages import unknown
from helpers.study import Study
from helpers.validity import row_name


def gaps_by_author(study: Study) -> pd.DataFrame:
    """Each author's own effect on each row of Table 4, with the mean `year` of their books."""
    scores = study.scores()
    years = scores.drop_duplicates("book").groupby("author")["year"].mean().astype(float)
    tables = [
        author_effects(scores, trait, by, group, against).assign(row=row_name(by, group, against, trait))
        for by, group, against, trait in study.corpus.contrasts.itertuples(index=False)
        if trait in scores
    ]
    table = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    return table.assign(year=table["author"].map(years))


def gaps_by_period(study: Study, periods: int = 3) -> pd.DataFrame:
    """Each row of Table 4 in periods that hold about as many books each, pooled by author within the period."""
    scores, rows = study.scores().dropna(subset="year"), []
    years = scores.drop_duplicates("book")["year"].astype(int)
    edges = sorted(
        {*years.quantile([n / periods for n in range(1, periods)], interpolation="higher").dropna()}
    )
    for by, group, against, trait in study.corpus.contrasts.itertuples(index=False):
        if trait in scores and len(scores) and compare(scores, trait, by, group, against)["status"] == "ok":
            for _, part in scores.groupby(
                scores["year"].map(lambda year: sum(year >= edge for edge in edges))
            ):
                estimate = compare(part, trait, by, group, against)[["effect", "low", "high"]]
                period = f"{part['year'].min()}–{part['year'].max()}"
                # In the standard deviations of the whole corpus, so that periods can be set side by side.
                estimate *= part[trait].std() / scores[trait].std()
                rows.append([row_name(by, group, against, trait), period, *estimate])
    return pd.DataFrame(rows, columns=["row", "period", "effect", "low", "high"])


def trends(gaps: pd.DataFrame) -> pd.DataFrame:
    """The change in each gap over 50 years: a weighted line through the authors, if there are ten or more."""
    from statsmodels.regression.linear_model import WLS

    rows = []
    for row, authors in gaps.dropna(subset="year").groupby("row", sort=False):
        if len(authors) >= 10 and authors["year"].nunique() > 2:
            terms = pd.DataFrame({"level": 1.0, "change": (authors["year"] - authors["year"].mean()) / 50})
            fit = WLS(authors["effect"].astype(float), terms, authors["weight"].astype(float)).fit(
                cov_type="HC3", use_t=True
            )
            rows.append(
                [
                    row,
                    len(authors),
                    fit.params["change"],
                    *fit.conf_int().loc["change"],
                    fit.pvalues["change"],
                ]
            )
    table = pd.DataFrame(rows, columns=["row", "authors", "change in 50 years", "low", "high", "p_corrected"])
    return table.assign(p_corrected=corrected(table["p_corrected"]))


def two_authors(gaps: pd.DataFrame, first: str = "", second: str = "") -> pd.DataFrame:
    """The gaps of two authors: by default, the two who weigh most over all rows."""
    ranked = gaps.groupby("author")["weight"].sum().sort_values(ascending=False, kind="stable").index.tolist()
    named = [name for name in (first, second) if name]
    for name in set(named) - set(ranked):
        raise unknown("author", name, ranked)
    pair = list(dict.fromkeys(named + ranked))[:2]
    return gaps[gaps["author"].isin(pair)][["row", "author", "effect", "low", "high", "characters_group"]]
