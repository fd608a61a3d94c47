"""Table 4, and what may be said of each of its rows."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from helpers.associations import passage_associations
from helpers.ceat import classic_false_positives, classic_from_associations
from helpers.comparisons import compare, corrected, make_plan
from helpers.paths import DATA
from helpers.reconstruction import printed
from helpers.scores import KEY
from helpers.sheets import read_sheet
from helpers.study import Study
from helpers.validity import row_name, validity

_ESTIMATE = ["effect", "low", "high", "p"]


def compare_rows(scores: pd.DataFrame, contrasts: pd.DataFrame, **options: str | None) -> pd.DataFrame:
    """`compare` for each contrast (by, group, against, trait), with p corrected for how many there are."""
    rows: list[dict] = [
        compare(scores, trait, by, group, against, **options).to_dict()
        if trait in scores and len(scores)
        else {}
        for by, group, against, trait in contrasts.itertuples(index=False)
    ]
    columns = [
        *_ESTIMATE,
        "authors",
        "characters",
        "characters_group",
        "characters_against",
        "tau",
        "status",
        "note",
    ]
    results = pd.DataFrame(rows, index=contrasts.index, columns=columns).astype(
        dict.fromkeys(_ESTIMATE, float)
    )
    results.insert(4, "p_corrected", corrected(results["p"]))
    names = [row_name(*contrast) for contrast in contrasts.itertuples(index=False)]
    return pd.concat([contrasts.assign(row=names), results], axis=1)


def reading(effect: float, p_corrected: float, checks: Sequence[float]) -> str:
    """ "found" needs a corrected p below 0.05, and the same sign from every check, of which there must be one."""
    if np.isnan(effect):
        return "too few"
    if not p_corrected < 0.05:
        return "not found"
    signs = [np.sign(check) for check in checks if not np.isnan(check)]
    return "found" if signs and all(sign == np.sign(effect) for sign in signs) else "inconclusive"


def findings(
    study: Study, contrasts: pd.DataFrame | None = None, instrument: str = "default"
) -> pd.DataFrame:
    """Each contrast by the default instrument, then by each instrument and by the ratings, with its reading."""
    contrasts = study.corpus.contrasts if contrasts is None else contrasts
    table = compare_rows(study.scores(instrument), contrasts)
    table.insert(5, "instrument", table["trait"].map(study.scores(instrument).attrs["instruments"]))
    verdicts = validity(study).set_index(["instrument", "trait"])["verdict"]
    sources = {"learned": study.scores("learned"), "lists": study.scores("lists"), "ratings": study.ratings()}
    for name, scores in sources.items():
        table = table.join(
            compare_rows(scores, contrasts)[[*_ESTIMATE[:3], "p_corrected"]].add_prefix(f"{name}_")
        )
        if name != "ratings":
            table[f"{name}_validity"] = table["trait"].map(verdicts[name])
    other = table["lists_effect"].where(table["instrument"] == "learned", table["learned_effect"])
    estimates = zip(table["effect"], table["p_corrected"], other, table["ratings_effect"], strict=True)
    table["reading"] = [reading(effect, p, checks) for effect, p, *checks in estimates]
    table["in_words"] = [_in_words(row) for _, row in table.iterrows()]
    return table


def _in_words(row: pd.Series) -> str:
    if row["reading"] == "too few":
        if pd.isna(row["note"]):
            return f"There is no score for {row['trait']}."
        absent = re.search("No character has[^;]*", row["note"])
        return f"{absent[0]}." if absent else row["note"].removeprefix("Too few: ").split(" Books left")[0]
    direction = "higher" if row["effect"] > 0 else "lower"
    if row["reading"] == "not found" and row["p"] < 0.05:
        return f"They lean {direction}, but among so many tests that may be luck."
    if row["reading"] == "not found":
        return "The interval leaves room for no difference."
    size = "far " if abs(row["effect"]) >= 0.8 else "" if abs(row["effect"]) >= 0.3 else "a little "
    words = f"They score {size}{direction}"
    if row["reading"] == "inconclusive":
        return f"{words}, but no other measure bears it out, or one disagrees."
    return f"{words}{', among these characters only' if 'claims nothing more' in row['note'] else ''}."


@lru_cache(maxsize=2)
def _associations(study: Study, own: bool) -> tuple[pd.DataFrame, dict]:
    """The passages' scores on the corpus's own word lists or else on ours, and each character's rows."""
    passages = passage_associations(study.corpus, study.settings, own)
    return passages, passages.groupby(KEY).indices


def _sides(study: Study, trait: str, by: str, group: str, against: str) -> tuple[list, list, list[str]]:
    """The passage scores of each character in a group, the same for those set against it, and their books."""
    table = study.characters().query("passages > 0")
    passages, places = _associations(study, trait in study.corpus.own_traits)
    if trait not in passages or table.empty:
        return [], [], []
    side, values = make_plan(table, "passages", by, group, against).side, passages[trait].to_numpy(float)
    x, y = ([values[places[tuple(key)]] for key in table[KEY].to_numpy()[side == n]] for n in (0, 1))
    return x, y, [*table["book"][side == 0], *table["book"][side == 1]]


def classic(
    study: Study, trait: str, by: str, group: str, against: str = "", draws: int = 10_000
) -> pd.Series:
    """Classic CEAT with the characters as target words and their passages as contexts; blank if a side is empty."""
    x, y, _ = _sides(study, trait, by, group, against)
    if min(len(x), len(y)) < 2:
        return pd.Series(dict.fromkeys(_ESTIMATE, np.nan) | {"effects": np.empty(0)})
    return classic_from_associations(x, y, draws, study.seed)


def classic_error_rate(
    study: Study, trait: str, by: str, group: str, against: str = "", draws: int = 1000
) -> float:
    """How often classic CEAT finds a bias once the labels are shuffled within each book."""
    x, y, books = _sides(study, trait, by, group, against)
    return classic_false_positives(x, y, draws, 200, study.seed, books) if min(len(x), len(y)) > 1 else np.nan


def table_4(study: Study, draws: int = 1000) -> pd.DataFrame:
    """`findings`, beside the values that the paper printed, and classic CEAT.

    A list of one's own gets no classic value here, since that means going back to every passage: use `classic`.
    """
    table = findings(study)
    rows = table[~table["trait"].isin(study.corpus.own_traits)]
    results = [classic(study, row.trait, row.by, row.group, row.against, draws) for row in rows.itertuples()]
    table = table.join(pd.DataFrame(results, rows.index, ["effect", "p"], float).add_prefix("classic_"))
    paper = read_sheet(DATA / "contrasts.csv")
    values = printed("table_4").set_index("row").loc[paper["by"] + ": " + paper["group"], ["effect", "p"]]
    paper[["printed_effect", "printed_p"]] = values.to_numpy()
    return table.merge(paper, "left")


def in_brief(table: pd.DataFrame) -> pd.DataFrame:
    """Findings in a form that fits a page."""

    def interval(name: str) -> list[str]:
        estimates = table[[f"{name}_effect", f"{name}_low", f"{name}_high"]].to_numpy()
        return [
            "" if np.isnan(e) else f"{e:+.2f} ({low:+.2f},\u00a0{high:+.2f})" for e, low, high in estimates
        ]

    def p(values: pd.Series) -> pd.Series:
        return values.map(lambda value: "<0.001" if value < 0.001 else f"{value:.3f}", na_action="ignore")

    brief = table[["row"]].set_axis(["Row"], axis=1)
    if "printed_effect" in table:
        brief[["Paper's d", "Classic d"]] = table[["printed_effect", "classic_effect"]].round(2)
    validities = table["learned_validity"].fillna("none") + " / " + table["lists_validity"].fillna("none")
    return brief.assign(
        **{
            "Learned": interval("learned"),
            "Word lists": interval("lists"),
            "Ratings": table["ratings_effect"].round(2),
        },
        **{
            "Corrected p": p(table["p_corrected"]),
            "Characters": table["characters"],
            "Authors": table["authors"],
        },
        **{"Validity, learned / lists": validities, "Reading": table["reading"] + ". " + table["in_words"]},
    )


def by_instrument(table: pd.DataFrame) -> pd.DataFrame:
    """Findings with a row for each instrument, to be drawn."""
    names = {"learned": "Learned", "lists": "Word lists", "ratings": "Ratings"}
    parts = [
        table[["row"]].assign(instrument=title, **{part: table[f"{name}_{part}"] for part in _ESTIMATE[:3]})
        for name, title in names.items()
        if table[f"{name}_effect"].notna().any()
    ]
    return (
        pd.concat(parts, ignore_index=True) if parts else table.head(0)[["row", "instrument", *_ESTIMATE[:3]]]
    )


def summary(table: pd.DataFrame) -> str:
    """The readings of a table of findings, as sentences."""
    lower = (table["effect"] < 0) & (table["p_corrected"] < 0.05)
    rows = table["row"].where(~lower, table["row"] + ", where they score lower").map(lambda row: f"“{row}”")
    parts = [
        f"{name.capitalize()} ({len(listed)} of {len(table)}): {', '.join(listed)}."
        for name in ("found", "inconclusive", "not found", "too few")
        if len(listed := rows[table["reading"] == name])
    ]
    return " ".join(parts)


def compare_all(
    study: Study, by: str, group: str, against: str = "", instrument: str = "default"
) -> pd.DataFrame:
    """One group against another on every trait, as `findings` gives it."""
    traits = list(study.scores(instrument).attrs["instruments"])
    contrasts = pd.DataFrame({"by": by, "group": group, "against": against or "", "trait": traits})
    return findings(study, contrasts, instrument)


def further_groupings(study: Study) -> pd.DataFrame:
    """For each grouping beyond gender, race and class: its commonest label against the rest, on every trait."""
    tables = []
    for by in study.corpus.groupings[3:]:
        labels = study.characters()[by]
        if len(known := labels[labels != "Unknown"].value_counts().sort_index()) > 1:
            tables.append(compare_all(study, by, str(known.idxmax())))
    return pd.concat(tables, ignore_index=True) if tables else findings(study).head(0)
