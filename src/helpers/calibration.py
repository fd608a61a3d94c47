"""How often a comparison is wrong, measured on shuffled scores where the truth is known."""

import numpy as np
import pandas as pd

from helpers.comparisons import BETWEEN, Labels, Plan, estimate, make_plan, plain
from helpers.messages import Refusal

BATCH_VALUES = 500_000


def _trials(plan: Plan, effect: float, author_sd: float, shuffles: int, seed: int) -> dict[str, float]:
    """The share of shuffles with p < 0.05, and of intervals that hold the planted effect."""
    if shuffles < 1:
        raise Refusal(f"shuffles is {shuffles}. Give 1 or more; 1,000 measures a rate to about 0.7 points.")
    if plan.shortfall():
        return {"found": np.nan, "covered": np.nan}
    rng, found, covered = np.random.default_rng(seed), 0, 0
    scores = (plan.values - plan.values.mean()) / plan.values.std(ddof=1)
    block = np.zeros_like(plan.book) if plan.by_book else plan.book
    # Sorted on both ends, so that the order of the table's rows changes nothing.
    places, sources = np.lexsort((scores, plan.side, plan.author, block)), np.lexsort((scores, block))
    batch = max(BATCH_VALUES // len(scores), 1)
    for done in range(0, shuffles, batch):
        values = np.empty((min(batch, shuffles - done), len(scores)))
        by_author = (len(values), len(plan.authors))
        if plan.design == BETWEEN:
            # No shuffle within a book could part such groups: turn whole authors about the mean instead.
            values[:] = scores * rng.choice([-1, 1], by_author)[:, plan.author]
        else:
            values[:, places] = scores[sources][np.argsort(block[sources] + rng.random(values.shape))]
        values += rng.normal(effect, author_sd, by_author)[:, plan.author] * (plan.side == 0)
        result, truth = estimate(plan, values), effect / values.std(axis=1, ddof=1)
        found += int((result.p < 0.05).sum())
        covered += int(((result.low <= truth) & (truth <= result.high)).sum())
    return {"found": found / shuffles, "covered": covered / shuffles}


def _support(plan: Plan) -> dict[str, object]:
    rows, status = plan.rows(), "too few" if plan.shortfall() else "ok"
    return {"authors": len(np.unique(plan.author[rows])), "characters": len(rows), "status": status}


def false_positives(
    scores: pd.DataFrame,
    contrasts: pd.DataFrame,
    shuffles: int = 1_000,
    seed: int = 0,
    author_sd: float = 0.0,
) -> pd.DataFrame:
    """For each contrast (by, group, against, trait), the `rate` of p < 0.05 when shuffled within books.

    It should be near 0.05. With `author_sd`, each author also gets a true effect of their own, drawn around
    zero. `status` is "ok", "too few", or "no score" for a trait that the table lacks.
    """
    asked, rows = contrasts.reindex(columns=["by", "group", "against", "trait"]), []
    for by, group, against, trait in asked.itertuples(index=False):
        if plain(trait) in map(plain, scores.columns):
            plan = make_plan(scores, trait, by, group, against)
            rows.append({"rate": _trials(plan, 0.0, author_sd, shuffles, seed)["found"], **_support(plan)})
        else:
            rows.append({"rate": np.nan, "authors": 0, "characters": 0, "status": "no score"})
    return pd.concat([asked, pd.DataFrame(rows, index=asked.index)], axis=1)


def planted_power(
    scores: pd.DataFrame,
    trait: str,
    by: str,
    group: Labels,
    against: Labels = None,
    effect: float = 0.4,
    shuffles: int = 1_000,
    seed: int = 0,
    author_sd: float = 0.0,
) -> pd.Series:
    """How often `effect` SD added to a shuffled group is found (`power`), and bracketed (`coverage`)."""
    plan = make_plan(scores, trait, by, group, against)
    shares = _trials(plan, effect, author_sd, shuffles, seed)
    return pd.Series({"power": shares["found"], "coverage": shares["covered"], **_support(plan)}, name=trait)
