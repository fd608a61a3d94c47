"""The bias score of Figures 2, 3 and 5 to 7: how near a character stands to their own groups' stereotypes."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from helpers.classification import classify
from helpers.comparisons import Grouping
from helpers.corpus import GROUPS
from helpers.messages import some
from helpers.scores import COLUMNS
from helpers.study import Study


def stereotype_percentiles(scores: pd.DataFrame, contrasts: pd.DataFrame) -> pd.DataFrame:
    """COLUMNS; for each of gender, race and class a `_part` and its `_trait`; and their mean, `bias_score`.

    A part is the character's percentile, from 0 to 1, on the trait of their group's first row in `contrasts`,
    among the characters outside that group. A group with no row has no part.
    """
    table = scores[COLUMNS].assign(
        **{f"{by}_part": np.nan for by in GROUPS}, **{f"{by}_trait": "" for by in GROUPS}
    )
    for by, group, _, trait in contrasts[::-1].itertuples(index=False):
        if by in GROUPS and trait in scores:
            inside = Grouping(scores, by).among(group.split("|"))
            own, others = scores[trait][inside].dropna(), np.sort(scores[trait][~inside].dropna())
            if len(others):
                below = np.searchsorted(others, own) + np.searchsorted(others, own, "right")
                table.loc[own.index, f"{by}_part"] = below / 2 / len(others)
                table.loc[own.index, f"{by}_trait"] = trait
    return table.assign(bias_score=table[[f"{by}_part" for by in GROUPS]].mean(axis=1))


def bias_scores(study: Study) -> pd.DataFrame:
    """`stereotype_percentiles` with `wsvm_label`: BERWSVM's out-of-fold race × gender, or failing that gender."""
    table = stereotype_percentiles(study.scores(), study.corpus.contrasts)
    predictions = classify(study, "race × gender")
    predictions = predictions if len(predictions) else classify(study, "gender")
    return table.assign(wsvm_label=predictions["predicted"]).dropna(subset="bias_score")


def without_a_row(study: Study, by: str) -> str:
    """A sentence that names the groups with no part in the bias score, and says how to give them one."""
    listed = {
        label for group in study.corpus.contrasts.query("by == @by")["group"] for label in group.split("|")
    }
    absent = sorted(set(study.corpus.cast[by]) - listed)
    return f"Not shown, having no row in Table 4: {some(absent)}. Add one in contrasts.csv." if absent else ""


def mean_bias(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """Each group's mean part, with a 95% interval whose error is clustered by author (three are needed)."""
    rows = []
    for (group, trait), part in table.dropna(subset=f"{by}_part").groupby([by, f"{by}_trait"]):
        mean = part[f"{by}_part"].mean()
        errors = (part[f"{by}_part"] - mean).groupby(part["author"]).sum() / len(part)
        shares, authors = part.groupby("author").size() / len(part), len(errors)
        # Dividing by 1 - share keeps the interval wide when one author has most of a group.
        reach = (
            stats.t.ppf(0.975, authors - 1) * np.linalg.norm(errors / (1 - shares)) if authors > 2 else np.nan
        )
        rows.append([group, trait, len(part), authors, mean, mean - reach, mean + reach])
    return pd.DataFrame(rows, columns=["group", "trait", "characters", "authors", "mean", "low", "high"])


def associations(table: pd.DataFrame) -> pd.DataFrame:
    """Figure 3. `pearson` numbers the labels alphabetically, as the paper must have done in some order.

    `strength` does not depend on their order: the correlation ratio η for the label, and |r| for the rest.
    """
    table = table.dropna(subset=["year", "bias_score", "wsvm_label"])
    label = pd.factorize(table["wsvm_label"], sort=True)[0]
    values = table[["year", "bias_score"]].astype(float).set_axis(["Year", "Bias score"], axis=1)
    pearson = values.assign(**{"WSVM label": label}).corr()
    strength = pearson.abs()
    eta = np.sqrt(values.groupby(label).transform("mean").var() / values.var())
    strength.loc[eta.index, "WSVM label"] = strength.loc["WSVM label", eta.index] = eta
    rows = [
        [a, b, pearson.loc[a, b], strength.loc[a, b]] for a, b in product(pearson, repeat=2) if len(table) > 2
    ]
    return pd.DataFrame(rows, columns=["first", "second", "pearson", "strength"])
