"""Do the findings survive other reasonable choices?"""

import numpy as np
import pandas as pd

from helpers.comparisons import leave_one_author_out
from helpers.findings import compare_rows
from helpers.scores import KEY
from helpers.study import Study

_NOT_FICTION = r"narrative|mixed|memoir|autobiograph|non-?fiction|essay"


def robustness(study: Study) -> pd.DataFrame:
    """row, check, effect, low, high, for each row of Table 4 that has an estimate.

    For the check that leaves out each author, `low` and `high` are the widest reach of any such interval.
    """
    corpus, scores = study.corpus, study.scores()
    main = compare_rows(scores, corpus.contrasts).dropna(subset="effect")
    rows = corpus.contrasts.loc[main.index]
    if rows.empty:
        return pd.DataFrame(columns=["row", "check", "effect", "low", "high"])
    racial = rows[rows["by"] == "race"]
    checks = {"As in Table 4": main, "Leaving out each author": _without_each_author(scores, main)}
    if study.settings.variant == "blinded":
        checks["Narration only"] = compare_rows(study.scores(variant="narration"), rows)
    if "race_basis" in corpus.cast:
        basis = scores[KEY].merge(corpus.cast, "left", KEY)["race_basis"].str.casefold()
        checks["Without unmarked White"] = compare_rows(scores[basis != "unmarked"], rows)
    if (scores["race"] == "Mixed").any():
        merged = scores.assign(race=scores["race"].replace("Mixed", "Black"))
        checks["Mixed counted with Black"] = compare_rows(merged, racial[racial["group"] != "Mixed"])
    if "genre" in scores:
        checks["Fiction only"] = compare_rows(
            scores[~scores["genre"].str.contains(_NOT_FICTION, case=False)], rows
        )
    checks["Class held fixed"] = compare_rows(scores, racial, holding="class")
    prominence = scores.assign(passages=np.log1p(scores["passages"]))
    checks["Prominence held fixed"] = compare_rows(prominence, rows, adjusting="passages")
    learned = rows[rows["trait"].isin(study.scores("learned").columns)]
    checks["A second encoder"] = compare_rows(study.scores("learned", "second encoder"), learned)
    checks["Labels as parametric terms"] = compare_rows(study.scores("learned", terms=True), learned)
    # A check that does not apply to a row is absent from it; one with too few characters is blank.
    table = pd.concat(
        [table.assign(check=name) for name, table in checks.items() if len(table)], ignore_index=True
    )
    return table[["row", "check", "effect", "low", "high"]]


def _without_each_author(scores: pd.DataFrame, main: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for row in main.itertuples():
        left = leave_one_author_out(scores, row.trait, row.by, row.group, row.against).dropna(subset="effect")
        rows.append([row.row, left["effect"].median(), left["low"].min(), left["high"].max()])
    return pd.DataFrame(rows, columns=["row", "effect", "low", "high"])


def fragile(table: pd.DataFrame) -> str:
    """Which rows keep their direction under every check, and which do not, as sentences."""
    clear = (
        np.sign(table["low"].astype(float))
        .where(table["low"] * table["high"] > 0, 0)
        .where(table["effect"].notna())
    )
    first = clear.groupby(table["row"]).transform("first")
    changed = table[clear.notna() & (clear != first)].groupby("row", sort=False)["check"].agg(list)
    was_clear = (first != 0).groupby(table["row"], sort=False).first()

    def listed(clear_at_first: bool) -> str:
        rows = [(row, checks) for row, checks in changed.items() if was_clear[row] == clear_at_first]
        return ", ".join(f"“{row}” ({'; '.join(checks)})" for row, checks in rows) or "none"

    always = ", ".join(f"“{row}”" for row in was_clear.index[was_clear] if row not in changed.index) or "none"
    return (
        f"Clear of zero under every check: {always}. Clear in Table 4, but not under some check: {listed(True)}."
        f" Clear only under some check: {listed(False)}."
    )
