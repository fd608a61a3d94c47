"""How two groups of characters differ on a trait, with the author as the study."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.messages import Refusal, some, unknown
from helpers.pooling import Pooled, interval, pool

MIN_AUTHORS, MIN_CHARACTERS = 3, 10
WITHIN, BETWEEN, OWN = "within books", "between authors", "these characters only"
CONFOUNDED = "The column to adjust for only repeats the grouping. Adjust for another, or for none."

Labels = str | Sequence[str] | None


def plain(label: object) -> str:
    """A label as it is compared: whatever its case and spacing, 1850.0 as 1850, and a blank as unknown."""
    text = "" if pd.isna(label) else " ".join(str(label).casefold().split())
    return re.sub(r"^(-?\d+)\.0$", r"\1", text) or "unknown"


def _column(scores: pd.DataFrame, name: str, kind: str = "column") -> pd.Series:
    found = [name] if name in scores else [column for column in scores if plain(column) == plain(name)]
    if not found:
        raise unknown(kind, name, scores.columns)
    return scores[found[0]]


def _numbers(scores: pd.DataFrame, name: str, kind: str) -> np.ndarray:
    column = _column(scores, name, kind)
    try:
        return column.to_numpy(float, na_value=np.nan)
    except ValueError as error:
        raise Refusal(f"The {kind} '{name}' must hold numbers or empty cells: {error}.") from None


class Grouping:
    """A column of labels as whole numbers, in the order of the labels and not of the rows."""

    def __init__(self, scores: pd.DataFrame, name: str) -> None:
        codes, written = pd.factorize(_column(scores, name), use_na_sentinel=False)
        self.keys, first, merged = np.unique(
            [plain(w) for w in written], return_index=True, return_inverse=True
        )
        self.names = np.where(self.keys == "unknown", "Unknown", [str(written[i]).strip() for i in first])
        self.codes = merged[codes]

    def among(self, labels: Sequence[str]) -> np.ndarray:
        return np.isin(self.keys, [plain(label) for label in labels])[self.codes]


@dataclass(frozen=True)
class Plan:
    """Who is compared with whom. Arrays have an entry for each row of the table that has a score."""

    values: np.ndarray
    book: np.ndarray
    author: np.ndarray
    books: np.ndarray
    authors: np.ndarray
    by_book: bool  # The grouping never varies within a book.
    design: str
    side: np.ndarray  # An index into `signs`, or -1 for a character who takes no part.
    cell: np.ndarray  # Characters are compared only with those of their own cell.
    covariate: np.ndarray
    signs: tuple[int, ...] = (1, -1)

    def rows(self) -> np.ndarray:
        """The rows of the cells that have every side, sorted by cell and side."""
        complete = np.isfinite(self.covariate) & (self.side >= 0)
        for side in range(len(self.signs)):
            complete &= np.isin(self.cell, self.cell[complete & (self.side == side)])
        rows = np.flatnonzero(complete)
        return rows[np.lexsort((self.side[rows], self.cell[rows]))]

    def shortfall(self) -> str:
        """Why there can be no estimate, or nothing if there can."""
        rows = self.rows()
        sides = [rows[self.side[rows] == side] for side in range(len(self.signs))]
        if min(map(len, sides)) < MIN_CHARACTERS:
            return f"each side needs {MIN_CHARACTERS} characters"
        if self.design != OWN and min(len(np.unique(self.author[side])) for side in sides) < MIN_AUTHORS:
            return f"each side needs {MIN_AUTHORS} authors"
        if self.design == OWN and len(rows) < len(np.unique(self.cell[rows])) * len(sides) + 2:
            return "hardly a book has two characters on one side"
        return "" if np.ptp(self.values) else "every character has the same score"


class Estimate(NamedTuple):
    effect: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray
    tau: np.ndarray


def _split(labels: Labels) -> list[str]:
    joined = "|".join(str(label) for label in np.ravel(np.array(labels, object)) if not pd.isna(label))
    return [part.strip() for part in joined.split("|") if part.strip()]


def make_plan(
    scores: pd.DataFrame,
    trait: str,
    by: str,
    group: Labels,
    against: Labels = None,
    holding: str | None = None,
    adjusting: str | None = None,
) -> Plan:
    """The plan of one comparison, which can then be estimated on real or shuffled scores."""
    values = _numbers(scores, trait, "trait")
    group, against = _split(group), _split(against)
    if not group:
        raise Refusal(f"No group is named. Give a label of '{by}', or several joined by |.")
    if both := [label for label in group if plain(label) in map(plain, against)]:
        raise Refusal(f"{some(both)} is on both sides of the comparison. Remove it from one.")
    if holding and plain(holding) == plain(by):
        raise Refusal(f"'{by}' cannot be both compared and held fixed. Hold another column.")
    label, book, author = (Grouping(scores, name) for name in (by, "book", "author"))
    others = label.among(against) if against else ~label.among(["Unknown"])
    side = np.select([label.among(group), others], [0, 1], -1)
    by_book = len(np.unique(book.codes * len(label.keys) + label.codes)) == len(book.keys)
    cell = np.zeros(len(scores), int) if by_book else author.codes * len(book.keys) + book.codes
    if holding:
        cell = cell * len(scores) + Grouping(scores, holding).codes
    covariate = _numbers(scores, adjusting, "column") if adjusting else np.zeros(len(scores))
    scored = np.isfinite(values)
    design = OWN if len(np.unique(author.codes[scored])) < MIN_AUTHORS else BETWEEN if by_book else WITHIN
    return Plan(
        *(values[scored], book.codes[scored], author.codes[scored], book.names, author.names),
        *(by_book, design, side[scored], cell[scored], covariate[scored]),
    )


class _Studies(NamedTuple):
    """Each author's effect and its variance, and what estimating the covariate's slope adds to that."""

    author: np.ndarray
    effects: np.ndarray
    variances: np.ndarray
    df: int
    imbalance: np.ndarray
    slope_variance: np.ndarray


def _within_cells(plan: Plan, y: np.ndarray) -> _Studies:
    rows, signs = plan.rows(), np.array(plan.signs)
    _, starts, sizes = np.unique(
        plan.cell[rows] * len(signs) + plan.side[rows], return_index=True, return_counts=True
    )
    precision = 1 / (1 / sizes).reshape(-1, len(signs)).sum(-1)
    # Cells that span books span authors too, and make a single study.
    study = plan.author[rows[starts[:: len(signs)]]] * (not plan.by_book)
    author, firsts = np.unique(study, return_index=True)
    weight = np.add.reduceat(precision, firsts)

    def sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts, -1).reshape(len(values), -1, len(signs))

    def differences_and_residuals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = sums(values) / sizes.reshape(-1, len(signs))
        differences = np.add.reduceat((means * signs).sum(-1) * precision, firsts, -1) / weight
        return differences, values - np.repeat(means.reshape(len(values), -1), sizes, -1)

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return sums(a * b).sum(-1).sum(-1, keepdims=True)

    effects, residuals = differences_and_residuals(y[:, rows])
    imbalance, x = differences_and_residuals(plan.covariate[None, rows])
    spread, df = dot(x, x), len(rows) - len(sizes)
    if spread > 1e-20 * (plan.covariate[rows] ** 2).sum():
        slope = dot(residuals, x) / spread
        effects, residuals, df = effects - slope * imbalance, residuals - slope * x, df - 1
    elif np.abs(imbalance).max() > 1e-9:
        raise Refusal(CONFOUNDED)
    else:
        spread = np.full((1, 1), np.inf)
    # One variance for all cells, since many hold one character. If all do, that of the score itself.
    variance = np.maximum(dot(residuals, residuals) / df, 1e-24) if df else np.ones((len(y), 1))
    return _Studies(author, effects, variance / weight, df, imbalance, (variance / spread)[:, 0])


def _pool_authors(effects: np.ndarray, variances: np.ndarray) -> Pooled:
    # A few authors can agree by luck: tau² comes out as 0, the largest cast takes over, and the test fires
    # too often. So the weights put a floor under tau², which falls as its standard error does, by 1 / √df.
    # The robust interval allows for scores that spread more in one book than in another.
    return pool(effects, variances, "DL", "robust", least_tau2=0.25 / np.sqrt(effects.shape[-1] - 1))


def _between_authors(plan: Plan, y: np.ndarray) -> Estimate:
    """Each author counts once on a side. The error is clustered by author, who may be on both."""
    rows = np.sort(plan.rows())  # The same order for either side first, so that a swap is exact.
    side, author = plan.side[rows], plan.author[rows]
    units, unit, sizes = np.unique(author * 2 + side, return_inverse=True, return_counts=True)
    root, k = sizes[unit] ** -0.5, np.bincount(units % 2)
    held = np.column_stack([pd.get_dummies(plan.cell[rows]), plan.covariate[rows]]) * root[:, None]
    x, y = (a - a @ held @ np.linalg.pinv(held) for a in ((0.5 - side) * root, y[:, rows] * root))
    if x @ x < 1e-12:
        raise Refusal(CONFOUNDED)
    effect = y @ x / (x @ x)
    residuals = pd.DataFrame((y - effect[:, None] * x).T).div(np.sqrt(1 - 1 / k[side]), axis=0)
    errors = residuals.mul(x / (x @ x), axis=0).groupby(author).sum()
    df = min((1 / k).sum() ** 2 / (1 / k**2 / (k - 1)).sum(), len(errors) - 1)  # Satterthwaite
    by_unit = residuals.div(root, axis=0).groupby(unit)
    tau2 = (by_unit.mean() ** 2).mean() - by_unit.var().mean().fillna(0) * (1 / sizes).mean()
    tau = np.sqrt(tau2.clip(lower=0).to_numpy())
    return Estimate(effect, *interval(effect, np.linalg.norm(errors, axis=0), df), tau)


def estimate(plan: Plan, values: np.ndarray) -> Estimate:
    """The comparison for each row of `values` (sets of scores, characters), in that row's SD."""
    y = values / values.std(axis=1, ddof=1, keepdims=True)
    if plan.design == BETWEEN:
        return _between_authors(plan, y)
    studies = _within_cells(plan, y)
    if plan.design == OWN:
        precision = (1 / studies.variances).sum(-1)
        weights, df = 1 / studies.variances / precision[:, None], studies.df
        effect, variance, tau = (weights * studies.effects).sum(-1), 1 / precision, np.full(len(y), np.nan)
    else:
        pooled = _pool_authors(studies.effects, studies.variances)
        weights, df = pooled.weights, len(studies.author) - 1
        effect, variance, tau = pooled.effect, pooled.se**2, np.sqrt(pooled.tau2)
    variance = variance + (weights * studies.imbalance).sum(-1) ** 2 * studies.slope_variance
    return Estimate(effect, *interval(effect, np.sqrt(variance), df), tau)


def _result(plan: Plan) -> dict:
    rows, enough = plan.rows(), not plan.shortfall()
    found = [float(a[0]) for a in estimate(plan, plan.values[None])] if enough else [np.nan] * 5
    return {
        **dict(zip(["effect", "low", "high", "p"], found, strict=False)),
        "authors": len(np.unique(plan.author[rows])),
        "characters": len(rows),
        "characters_group": int((plan.side[rows] == 0).sum()),
        "characters_against": int((plan.side[rows] > 0).sum()),
        "tau": found[4],
        "design": plan.design,
        "status": "ok" if enough else "too few",
    }


def _left_out(plan: Plan) -> list[str]:
    """Books that add nothing; first those that do have the group, whose loss matters most."""
    books = np.setdiff1d(plan.book, plan.book[plan.rows()])
    return plan.books[books[np.argsort(~np.isin(books, plan.book[plan.side == 0]), kind="stable")]].tolist()


def compare(
    scores: pd.DataFrame,
    trait: str,
    by: str,
    group: Labels,
    against: Labels = None,
    *,
    holding: str | None = None,
    adjusting: str | None = None,
) -> pd.Series:
    """How much higher `group` scores than `against`, in standard deviations of all characters' scores.

    Either side may be several labels, in a list or joined by |. Without `against`, it is every other known
    character. The difference is taken within each book, an author's books are combined, and authors are
    pooled by random effects (DerSimonian-Laird) with a robust 95% Knapp-Hartung interval; `tau` is how much
    they differ. A grouping that never varies within a book is compared between authors. One or two authors
    get a t test of their own characters. `holding` names a column of labels to hold fixed (Unknown is one of
    them), and `adjusting` a numeric covariate.
    """
    plan = make_plan(scores, trait, by, group, against, holding, adjusting)
    result, label = _result(plan), Grouping(scores, by)
    names = [" or ".join(_split(group)), " or ".join(_split(against)) or "all others known"]
    sides = [
        f"{names[side]} ({result[used]:,} of {(plan.side == side).sum():,} characters)"
        for side, used in enumerate(["characters_group", "characters_against"])
    ]
    counts = f"{' against '.join(sides)}, by {result['authors']} author{'s' * (result['authors'] != 1)}"
    note = [f"Too few: {counts}; {plan.shortfall()}." if result["status"] != "ok" else f"{counts}."]
    if absent := [name for name in _split(group) + _split(against) if plain(name) not in label.keys]:
        note.append(f"No character has the {by} {some(absent)}; the labels are: {some(label.names, 20)}.")
    if plan.design == OWN and result["status"] == "ok":
        note.append("With fewer than three authors, this describes these characters and claims nothing more.")
    if {0, 1} <= set(plan.side.tolist()) and (left_out := _left_out(plan)):
        note.append(f"Books left out for lacking a side: {some(left_out)}.")
    return pd.Series({**result, "note": " ".join(note)}, name=trait)


def books_left_out(
    scores: pd.DataFrame, trait: str, by: str, group: Labels, against: Labels = None, **options: str | None
) -> list[str]:
    """Every book that takes no part in a comparison; the note of `compare` names only the first few."""
    return _left_out(make_plan(scores, trait, by, group, against, **options))


def author_effects(
    scores: pd.DataFrame, trait: str, by: str, group: Labels, against: Labels = None, **options: str | None
) -> pd.DataFrame:
    """Each author's own effect, 95% interval and share of the weight, for a forest plot.

    Empty for a grouping that never varies within a book, where no author has an effect of their own.
    """
    plan = make_plan(scores, trait, by, group, against, **options)
    columns = ["author", "effect", "low", "high", "weight", "characters_group", "characters_against"]
    rows = plan.rows()
    if plan.by_book or not len(rows) or not np.ptp(plan.values):
        return pd.DataFrame(columns=columns)
    studies = _within_cells(plan, plan.values[None] / plan.values.std(ddof=1))
    effects, variances = studies.effects[0], studies.variances[0]
    se = np.sqrt(variances + studies.imbalance[0] ** 2 * studies.slope_variance)
    low, high, _ = interval(effects, se, studies.df or np.inf)
    weights = 1 / variances / (1 / variances).sum()
    if plan.design == WITHIN and len(effects) > 1:
        weights = _pool_authors(effects, variances).weights
    counts = pd.crosstab(plan.author[rows], plan.side[rows]).to_numpy().T
    values = [plan.authors[studies.author], effects, low, high, weights, *counts]
    return pd.DataFrame(dict(zip(columns, values, strict=True)))


def leave_one_author_out(
    scores: pd.DataFrame, trait: str, by: str, group: Labels, against: Labels = None, **options: str | None
) -> pd.DataFrame:
    """The comparison without each of its authors in turn (`left_out`), in the SD of the whole corpus."""
    plan = make_plan(scores, trait, by, group, against, **options)
    results = [
        [
            plan.authors[author],
            *_result(replace(plan, side=np.where(plan.author == author, -1, plan.side))).values(),
        ]
        for author in np.unique(plan.author[plan.rows()])
    ]
    return pd.DataFrame(results, columns=["left_out", *_result(plan)])


def corrected(p: ArrayLike) -> np.ndarray:
    """Holm's correction of a family of p-values. A test that could not be made (NaN) does not count."""
    # Not statsmodels' multipletests, which collects garbage on each call: a second a table, in a notebook.
    p = np.array(p, float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p


def intersections(
    scores: pd.DataFrame, trait: str, first: str = "race", second: str = "gender"
) -> pd.DataFrame:
    """A row for each pair of known labels: its effect against all other characters known on both.

    `interaction` is what the pair has beyond the sum of its parts: the gap that its `second` label makes
    among those with its `first` label, less that gap among the rest, within each book and pooled by author.
    Each of the two families of p-values is corrected for its size.
    """
    if plain(first) == plain(second):
        raise Refusal(f"An intersection needs two different columns, not '{first}' twice.")
    a, b = Grouping(scores, first), Grouping(scores, second)
    values = _numbers(scores, trait, "trait")
    known = ~a.among(["Unknown"]) & ~b.among(["Unknown"])
    table = pd.DataFrame({name: _column(scores, name) for name in ("book", "author")})
    table["score"], table["pair"] = values, np.where(known, a.codes * len(b.keys) + b.codes, np.nan)
    rows, kept = [], ["effect", "low", "high", "p", "authors", "characters", "characters_group", "status"]
    for i, j in product(np.flatnonzero(a.keys != "unknown"), np.flatnonzero(b.keys != "unknown")):
        plan = make_plan(table, "score", "pair", str(i * len(b.keys) + j))
        corner = np.where(known, 2 * (a.codes != i) + (b.codes != j), -1)[np.isfinite(values)]
        # A book must hold all four corners, which rules out a grouping that never varies within one.
        cell, design = plan.author * len(plan.books) + plan.book, OWN if plan.design == OWN else WITHIN
        crossed = replace(plan, side=corner, signs=(1, -1, -1, 1), cell=cell, design=design)
        rows.append(
            [a.names[i], b.names[j], *(r[name] for r in map(_result, [plan, crossed]) for name in kept)]
        )
    extras = ["interaction", *(f"interaction_{name}" for name in kept[1:])]
    result = pd.DataFrame(rows, columns=[first, second, *kept, *extras])
    result.insert(6, "p_corrected", corrected(result["p"]))
    # With two labels in a column, two rows are one test with its sign turned, and count once.
    size = result["interaction"].astype(float).abs().round(10)
    _, once, twin = np.unique(size, return_index=True, return_inverse=True)
    result.insert(
        len(kept) + 7, "interaction_p_corrected", corrected(result["interaction_p"].iloc[once])[twin]
    )
    return result
