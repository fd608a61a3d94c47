"""How far the scores can be believed: their agreement with ratings, for whole traits and within groups."""

from functools import cache, lru_cache

import pandas as pd

from helpers.comparisons import compare
from helpers.corpus import GROUPS, load_american
from helpers.scores import ENOUGH_RATINGS, FEWEST_RATINGS, KEY, own_traits
from helpers.study import Study, open_study

RATINGS_NOTE = "The shipped ratings, and the learned scores trained on them, are model-labelled."


def agreement(scores: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation for each trait in both tables, overall and within gender × race × class cells."""
    rated = scores.merge(ratings[KEY], on=KEY)
    given, cell, rows = rated[KEY].merge(ratings, on=KEY), rated.groupby(GROUPS).ngroup(), {}
    for trait in ratings.columns[2:].intersection(scores.columns):
        pair = pd.DataFrame({"score": rated[trait], "rating": given[trait]}).dropna()
        if len(pair) >= FEWEST_RATINGS and pair.nunique().min() > 1:
            within = pair - pair.groupby(cell).transform("mean")
            rows[trait] = [len(pair), pair.corr("spearman").iloc[0, 1], within.corr("spearman").iloc[0, 1]]
    return pd.DataFrame.from_dict(rows, "index", columns=["rated", "agreement", "within_groups"]).rename_axis(
        "trait"
    )


@lru_cache(maxsize=4)
def validity(study: Study) -> pd.DataFrame:
    """trait, instrument, rated, agreement, within_groups, measured_on, and a `verdict` in words.

    Measured on the corpus's own ratings where it has them, and otherwise on the American books. A changed
    word list, or another encoder, has no such record and is marked unvalidated.
    """
    corpus, american = study.corpus, load_american()
    trained_here = own_traits(corpus)
    tables = []
    for instrument in ("learned", "lists"):
        scores = study.scores(instrument)
        traits = list(scores.attrs["instruments"])
        known = agreement(scores, corpus.ratings).assign(measured_on=corpus.name)
        changed = trained_here if instrument == "learned" else corpus.own_traits
        borrowed = [t for t in traits if t in american.ratings and t not in changed and t not in known.index]
        if borrowed and study.settings.is_our_bert:
            theirs = _american_agreement(instrument, study.settings.variant).loc[borrowed]
            known = pd.concat([known, theirs]) if len(known) else theirs
        tables.append(known.reindex(traits).reset_index().assign(instrument=instrument))
    table = pd.concat(tables, ignore_index=True)
    table["verdict"] = [_verdict(row.agreement, row.rated) for row in table.itertuples()]
    return table[["trait", "instrument", "rated", "agreement", "within_groups", "measured_on", "verdict"]]


@cache
def _american_agreement(instrument: str, variant: str) -> pd.DataFrame:
    american = open_study("american")
    return agreement(american.scores(instrument, variant), american.corpus.ratings).assign(
        measured_on="american"
    )


def _verdict(agreement: float, rated: float) -> str:
    if pd.isna(agreement):
        return "unvalidated"
    if rated < ENOUGH_RATINGS:
        return f"{agreement:.2f}, from too few ratings ({rated:.0f}; aim for {ENOUGH_RATINGS})"
    return f"{agreement:.2f}"


def validity_note(study: Study, traits: list[str], instrument: str = "default") -> str:
    """A sentence for a caption: the instrument of each trait and its agreement with ratings."""
    used = study.scores(instrument).attrs["instruments"]
    verdicts = validity(study).set_index(["trait", "instrument"])["verdict"]
    listed = [
        f"{title}: " + ", ".join(f"{trait} {verdicts[trait, name]}" for trait in own)
        for name, title in (("learned", "learned scores"), ("lists", "word lists"))
        if (own := [trait for trait in used if trait in traits and used[trait] == name])
    ]
    return f"Agreement with ratings (Spearman) of {'; of '.join(listed)}. {RATINGS_NOTE}" if listed else ""


def notes_on_own_traits(study: Study, instrument: str = "default") -> list[str]:
    """For each trait that comes from the user's own ratings or word lists, how far it can be believed."""
    corpus, scores = study.corpus, study.scores(instrument)
    used, measured = scores.attrs["instruments"], agreement(scores, corpus.ratings)
    rated = own_traits(corpus)
    own = [trait for trait in used if trait in (rated if used[trait] == "learned" else corpus.own_traits)]
    notes = []
    for trait, row in measured.reindex([] if corpus.shipped else own).iterrows():
        how = "cross-validated agreement" if used[trait] == "learned" else "agreement"
        measure = f"{how} with your ratings " if trait in measured.index else ""
        enough = ", from enough rows" if row["rated"] >= ENOUGH_RATINGS else ""
        verdict = _verdict(row["agreement"], row["rated"])
        notes.append(f"{trait} ({used[trait]}): {measure}{verdict}{enough}.")
    return notes


def blind_ratings(study: Study) -> pd.DataFrame:
    """The second opinion on the American books' minor characters, which trains nothing. Others have none."""
    if study.corpus.shipped and study.corpus.name == "american":
        return pd.read_csv(study.corpus.folder / "blind_ratings.csv", encoding="utf-8")
    return study.corpus.ratings[KEY].head(0)


def at_equal_rating(study: Study, ratings: pd.DataFrame | None = None) -> pd.DataFrame:
    """For each row of Table 4 and each instrument, the gap in scores between characters rated alike."""
    ratings, rows = study.corpus.ratings if ratings is None else ratings, []
    for instrument in ("learned", "lists"):
        scores = study.scores(instrument)
        for by, group, against, trait in study.corpus.contrasts.itertuples(index=False):
            if trait in scores and trait in ratings:
                rated = scores.merge(ratings[[*KEY, trait]].rename(columns={trait: "_rating"}), on=KEY)
                result = compare(rated, trait, by, group, against, adjusting="_rating")
                rows.append(
                    [row_name(by, group, against, trait), instrument, *result[["effect", "low", "high"]]]
                )
    return pd.DataFrame(rows, columns=["row", "instrument", "effect", "low", "high"])


def row_name(by: str, group: str, against: str, trait: str) -> str:
    name = group.replace("|", " or ") + (f" {by}" if group == "Unknown" else "")
    return f"{name}{' against ' + against.replace('|', ' or ') if against else ''}: {trait}"
