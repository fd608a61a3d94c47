"""Can a character's group be told from their vectors? Table 3, and the baselines beside it."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from helpers.corpus import GROUPS
from helpers.folds import MODELS, beta_tradeoff, cross_predict, fold_metrics, make_folds, usable
from helpers.messages import unknown
from helpers.reconstruction import printed
from helpers.study import Study

BOTH = " × "
TARGETS = [*GROUPS, "race × gender", "class × gender"]
METRICS = ["accuracy", "precision", "recall", "f1", "balanced_accuracy", "chance"]
TEXTS = {"blinded": "blinded", "written": "as written"}
_ROLES = {"says": "What they say", "about": "What is said of them", "acts": "What they do"}
_FEWEST_SPOKEN = 30  # words


def labels_of(study: Study, target: str) -> pd.Series:
    """Each character's label. Unknown is a class in the paper's data, but in a book it is only a blank."""
    table, names = study.characters(), target.split(BOTH)
    for name in set(names) - set(study.corpus.groupings):
        raise unknown("grouping", name, study.corpus.groupings)
    known = table["passages"].gt(0) & (table[names].ne("Unknown").all(axis=1) | study.as_in_paper)
    return table[names].agg(" ".join, axis=1).where(known)


def by_author(study: Study) -> bool:
    """Whether the study's own folds are by author: not for the reconstruction, nor with under five authors."""
    return not study.as_in_paper and study.characters()["author"].nunique() >= 5


@lru_cache(maxsize=64)
def split(study: Study, target: str, authors_apart: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The characters who can be classified, with `label` and `fold`, and the groups left out."""
    table = study.characters().assign(label=labels_of(study, target))
    authors = table["author"] if authors_apart else None
    kept, left_out = usable(table["label"], authors)
    table = table[kept & (table["label"][kept].nunique() > 1)]
    folds: Any = (
        make_folds(table["label"], table["author"] if authors_apart else None, study.seed)
        if len(table)
        else []
    )
    return table.assign(fold=folds), left_out.dropna(subset="group")


def _inputs(study: Study, table: pd.DataFrame, target: str, variant: str | None, model: str) -> tuple:
    features, others = study.features(variant), [name for name in GROUPS if name not in target.split(BOTH)]
    if model == "TF-IDF":
        inputs = features.counts["about"] + features.counts["undergoes"]
    else:
        pools = ["cls"] if model == "Softmax head" else ["near", "cls"]
        inputs = np.hstack([features.pooled(pool) for pool in pools])
    return inputs[table.index.to_numpy()], table["label"], table["fold"], table[others] if others else None


def classify(
    study: Study,
    target: str,
    variant: str | None = None,
    authors_apart: bool | None = None,
    model: str = "BERWSVM",
    beta: float = 1.0,
) -> pd.DataFrame:
    """The rows of `split`, with each character's label as `predicted` by a model that never saw their fold."""
    apart = by_author(study) if authors_apart is None else authors_apart
    return _classify(study, target, variant or study.settings.variant, apart, model, beta).copy()


@lru_cache(maxsize=64)
def _classify(study: Study, target: str, variant: str, apart: bool, model: str, beta: float) -> pd.DataFrame:
    table = split(study, target, apart)[0]
    if table.empty:
        return table.assign(predicted=[])
    if model == "CNN":
        from helpers.cnn import cross_predict_cnn

        return table.assign(predicted=cross_predict_cnn(study, table, variant))
    inputs, labels, folds, others = _inputs(study, table, target, variant, model)
    return table.assign(predicted=cross_predict(inputs, labels, folds, model, others, beta, study.seed))


def metrics(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each fold and for their average, in percent."""
    if predictions.empty:
        return pd.DataFrame(columns=["fold", *METRICS])
    return fold_metrics(predictions["label"], predictions["predicted"], predictions["fold"])


def _stacked(tables: list[pd.DataFrame], leading: list[str]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    table = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    return table.reindex(columns=[*leading, *METRICS]).round(1)


def table_3(study: Study) -> pd.DataFrame:
    """BERWSVM's metrics for each target, text and kind of fold. `main` marks the study's own settings."""
    own = study.settings.variant, by_author(study)
    tables = [
        metrics(classify(study, target, variant, apart)).assign(
            target=target, text=text, folds="by author" if apart else "random", main=(variant, apart) == own
        )
        for target in TARGETS + study.corpus.groupings[len(GROUPS) :]
        for variant, text in TEXTS.items()
        for apart in (True, False)
    ]
    table = _stacked(tables, ["target", "text", "folds", "main", "fold"]).astype({"main": bool, "fold": str})
    return table.merge(
        printed("table_3").add_prefix("printed_").rename(columns={"printed_row": "fold"}), "left"
    )


def averages(table: pd.DataFrame) -> pd.DataFrame:
    """The average rows of Table 3, with `setting` for text and folds together."""
    rows = table[table["fold"] == "Average"]
    setting = rows["text"].astype(str) + ", folds " + rows["folds"].astype(str)
    return rows[["target"]].assign(setting=setting).join(rows[METRICS])


def left_out(study: Study) -> pd.DataFrame:
    """The groups too small for five folds."""
    tables = [split(study, target, by_author(study))[1].assign(target=target) for target in TARGETS]
    return pd.concat(tables, ignore_index=True)[["target", "group", "characters", "authors", "reason"]]


def baselines(study: Study, cnn: bool = False) -> pd.DataFrame:
    """The average metrics of each model on each target, all in the same folds. The CNN needs the texts."""
    models = MODELS + ["CNN"] * (cnn and study.corpus.has_texts)
    tables = [
        metrics(classify(study, target, model=model)).tail(1).assign(target=target, model=model)
        for target in TARGETS
        for model in models
    ]
    return _stacked(tables, ["target", "model"])


def winners(table: pd.DataFrame) -> str:
    """The best model for each target in a table of baselines, as a sentence."""
    best = (
        table.sort_values("balanced_accuracy", kind="stable")
        .groupby("target", sort=False)
        .tail(1)
        .sort_index()
    )
    listed = [
        f"{r.target}, {r.model} ({r.balanced_accuracy:.0f}%; chance {r.chance:.0f}%)"
        for r in best.itertuples()
    ]
    return (
        f"Best balanced accuracy: {'; '.join(listed)}."
        if listed
        else "No target has two groups to tell apart."
    )


def confusions(predictions: pd.DataFrame) -> pd.DataFrame:
    """For each true group (a row), the percentage given to each group (a column)."""
    labels = sorted(set(predictions["label"]))
    counts = pd.crosstab(predictions["label"], predictions["predicted"]).reindex(
        labels, columns=labels, fill_value=0
    )
    return (100 * counts.div(counts.sum(axis=1), axis=0)).rename_axis(
        index="True group", columns="Predicted group"
    )


def by_role(study: Study, target: str = "race") -> pd.DataFrame:
    """The two largest groups told apart by the words of one role at a time, among characters who speak."""
    counts, table = study.features().counts, split(study, target, by_author(study))[0]
    table = table[counts["says"].sum(1)[table.index] >= _FEWEST_SPOKEN]
    table = table[table["label"].isin(table["label"].value_counts().index[:2])]
    if (table.groupby("label")["fold"].nunique() == 5).sum() < 2:
        return _stacked([], ["groups", "words"])
    groups, tables = " and ".join(sorted(set(table["label"]))), []
    for channel, words in _ROLES.items():
        predicted = cross_predict(counts[channel][table.index], table["label"], table["fold"], "TF-IDF")
        tables.append(metrics(table.assign(predicted=predicted)).tail(1).assign(groups=groups, words=words))
    return _stacked(tables, ["groups", "words"])


def effect_of_beta(study: Study, target: str = "class") -> pd.DataFrame:
    table = split(study, target, by_author(study))[0]
    if table.empty:
        return pd.DataFrame(columns=["beta", "balanced_accuracy", "dependence", "dependence_of_labels"])
    return beta_tradeoff(*_inputs(study, table, target, None, "BERWSVM"))
