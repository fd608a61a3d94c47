"""The paper's eight figures, drawn for any corpus."""

from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.collections import EllipseCollection
from scipy.stats import gaussian_kde

from helpers.plots import COLOURS, curves, grid, histogram, styles, unless_empty

_BIAS = "Bias score (0.5: no nearer the stereotype than others)"


def flow(steps: pd.DataFrame) -> Any:
    """Figure 1, from a table of `step` and `what`."""
    ax = plt.subplots(figsize=(1.7 * len(steps), 1.25))[1]
    for at, (step, what) in enumerate(zip(steps["step"], steps["what"], strict=True)):
        ax.add_patch(plt.Rectangle((at - 0.42, 0), 0.84, 1, facecolor="#E6F1F8", edgecolor=COLOURS[0]))
        ax.text(at, 0.8, step, ha="center", va="center", weight="bold")
        ax.text(at, 0.62, fill(what, 21), ha="center", va="top", size=8.5)
        if at:
            ax.annotate(
                "", (at - 0.42, 0.5), (at - 0.58, 0.5), arrowprops={"arrowstyle": "-|>", "color": "0.2"}
            )
    ax.set(xlim=(-0.45, len(steps) - 0.55), ylim=(-0.02, 1.02))
    ax.set_axis_off()
    return ax


@unless_empty
def pairs(table: pd.DataFrame) -> Any:
    """Figure 2: `bias_score`, `year` and `wsvm_label`, each alone and against the others."""
    codes, names = pd.factorize(table["wsvm_label"], sort=True)
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(table))
    values = [
        table["bias_score"].to_numpy(float),
        table["year"].to_numpy(float, na_value=np.nan),
        codes + jitter,
    ]
    titles, tall = ["Bias score", "Year", "WSVM label"], max(1, len(names) / 13)
    ratios: dict[str, Any] = {"height_ratios": [1, 1, tall], "width_ratios": [1, 1, tall]}
    axes = plt.subplots(
        3, 3, figsize=(4.4 + 2.3 * (1 + tall), 3.6 + 2.2 * (1 + tall)), sharex="col", **ratios
    )[1]
    for (down, across), ax in np.ndenumerate(axes):
        if across > down:
            ax.set_axis_off()
        elif across < down:
            ax.scatter(values[across], values[down], 5, alpha=0.45, linewidths=0)
            ax.set_ylabel(titles[down])
        else:
            sns.histplot(x=codes if down == 2 else values[down], discrete=down == 2, bins=20, ax=ax)
            ax.set_ylabel("Characters")
        ax.set_xlabel(titles[across] if down == 2 else "")
    axes[2, 0].set_yticks(range(len(names)), names, size=7)
    axes[2, 1].set_yticks(range(len(names)), [""] * len(names))
    axes[2, 2].set_xticks(range(len(names)), names, rotation=90, size=7)
    return axes


@unless_empty
def heatmaps(table: pd.DataFrame) -> Any:
    """Figure 3, from the rows of `bias.associations`."""
    axes = plt.subplots(1, 2, figsize=(9.5, 3.6))[1]
    panels = {
        "pearson": ("(a) As in the paper: labels numbered", "Pearson's r", (-1, 1)),
        "strength": ("(b) Labels taken as unordered", "Size of r; for the label, η", (0, 1)),
    }
    for ax, (column, (title, label, limits)) in zip(axes, panels.items(), strict=True):
        order = table["first"].unique()
        grid(
            table.pivot(index="first", columns="second", values=column).loc[order, order],
            label,
            limits,
            ax=ax,
        )
        ax.set(title=title, xlabel="", ylabel="")
    return axes


def donuts(shares: pd.DataFrame) -> Any:
    """Figure 4, from the rows of `census.shares`. Each key runs clockwise from the top, as its ring does."""
    groupings = list(shares.groupby("by", sort=False))
    axes = plt.subplots(1, len(groupings), figsize=(3.1 * len(groupings), 4.6), squeeze=False)[1][0]
    for letter, ax, (by, rows) in zip("abcdefgh", axes, groupings, strict=False):
        colours = [colour for colour, _ in styles(rows["group"].tolist()).values()]
        ring = {"width": 0.38, "edgecolor": "white"}
        wedges = ax.pie(
            rows["characters"], colors=colours, startangle=90, counterclock=False, wedgeprops=ring
        )[0]
        for wedge, hatch in zip(wedges, ["", "//", "..", "xx", "--", "\\\\", "oo", "++"], strict=False):
            wedge.set_hatch(hatch)
        key = [f"{group}: {percent:.1f}% ({n:,})" for group, n, percent in rows.iloc[:, 1:4].to_numpy()]
        ax.legend(wedges, key, loc="upper center", bbox_to_anchor=(0.5, 0.02), handleheight=1.3)
        ax.text(0, 0, f"{rows['characters'].sum():,}\ncharacters", ha="center", va="center")
        ax.set_title(f"({letter}) {str(by).capitalize()}")
    return axes


@unless_empty
def radar(means: pd.DataFrame) -> Any:
    """Figure 5, from the rows of `bias.mean_bias`."""
    ax: Any = plt.subplots(figsize=(7, 5.2), subplot_kw={"polar": True})[1]
    angles = np.linspace(0, 2 * np.pi, len(means), endpoint=False)
    around = np.arange(len(means) + 1) % len(means)
    ax.plot(
        np.linspace(0, 2 * np.pi, 200), [0.5] * 200, "--", color="0.3", label="0.5: no nearer than others"
    )
    ax.plot(angles[around], means["mean"].to_numpy()[around], "o-", label="Mean, with 95% interval by author")
    low, high = (means[end].fillna(means["mean"]).clip(0, 1) for end in ("low", "high"))
    ax.vlines(angles, low, high, COLOURS[0], linewidth=3, alpha=0.5)
    names = [
        f"{row.group}: {row.mean:.2f}\n{row.trait}\nn = {row.characters:,}" for row in means.itertuples()
    ]
    ax.set_xticks(angles, names)
    ax.tick_params("x", pad=12)
    for name, side in zip(ax.get_xticklabels(), np.sin(angles).round(1), strict=True):
        name.set(ha="left" if side > 0 else "right" if side < 0 else "center")
    ax.set(theta_offset=np.pi / 2, theta_direction=-1, ylim=(0, 1), yticks=[0.25, 0.5, 0.75])
    ax.set_rlabel_position(180 / len(means))
    ax.figure.legend(loc="outside lower center", ncols=2)
    return ax


@unless_empty
def swarm(table: pd.DataFrame, by: str, value: str) -> Any:
    """Figure 6. Values are rounded to rows of dots, and the dots sized so that every one has its own place."""
    groups = dict(list(table.groupby(by)))
    rows = int(np.clip(2.2 * np.sqrt(len(table)), 20, 400))
    levels = {name: (part[value] * rows).round() for name, part in groups.items()}
    widths = np.array([max(level.value_counts().max() + 3, rows / 4) for level in levels.values()])
    centres = widths.cumsum() - widths / 2
    inches = min(4.6 / (rows + 4), 10 / widths.sum())  # from one dot to the next
    ax = plt.subplots(figsize=np.array([widths.sum(), rows + 4]) * inches + 0.9, subplot_kw={"aspect": rows})[
        1
    ]
    for centre, level, (colour, _) in zip(
        centres, levels.values(), styles(list(groups)).values(), strict=True
    ):
        across = level.groupby(level).cumcount() - (level.groupby(level).transform("size") - 1) / 2
        places = np.column_stack([centre + across, level / rows])
        ax.add_collection(
            EllipseCollection(
                0.9, 0.9, 0, units="x", offsets=places, offset_transform=ax.transData, facecolor=colour
            )
        )
    ax.axhline(0.5, color="0.2", linewidth=0.8, linestyle="--")
    names = [
        f"{fill(str(name), 12)}\nn = {len(part):,}\nmean {part[value].mean():.2f}"
        for name, part in groups.items()
    ]
    ax.set_xticks(centres, names)
    ax.set(xlim=(0, widths.sum()), ylim=(-2 / rows, 1 + 2 / rows), ylabel=f"Bias score, {by} part")
    return ax


@unless_empty
def spread_and_time(table: pd.DataFrame) -> Any:
    """Figure 7: the distribution of `bias_score`, and the score against `year`, shaded by density."""
    left, right = axes = plt.subplots(1, 2, figsize=(10, 3.8))[1]
    histogram(table, "bias_score", (_BIAS, "Characters"), 0.5, ax=left).set_title("(a) All characters")
    points = table[["year", "bias_score"]].dropna().to_numpy(float).T
    if points.shape[1] > 3 and np.linalg.matrix_rank(np.cov(points)) == 2:
        density = gaussian_kde(points[:, :: 1 + points.shape[1] // 2000])(points)
        order = density.argsort(kind="stable")
        drawn = right.scatter(
            *points[:, order], 8, density[order] / density.max(), cmap="viridis", linewidths=0
        )
        plt.colorbar(drawn, label="Density of characters, relative to the highest")
    else:
        right.scatter(*points, 8)
    right.axhline(0.5, color="0.1", linewidth=1, linestyle="--")
    right.set(title="(b) By year", xlabel="Year of publication", ylabel="Bias score")
    return axes


@unless_empty
def folds(table: pd.DataFrame) -> Any:
    """Figure 8: the paper's four metrics in each fold, a panel for each target."""
    targets = list(table[table["fold"] != "Average"].groupby("target", sort=False))
    figure, axes = plt.subplots(
        1, len(targets), figsize=(1.5 + 1.8 * len(targets), 3.6), sharey=True, squeeze=False
    )
    names = {
        "accuracy": "Accuracy",
        "precision": "Precision",
        "recall": "Recall (balanced accuracy)",
        "f1": "F1",
    }
    for ax, (target, rows) in zip(axes[0], targets, strict=True):
        metrics = rows.rename(columns=names).melt("fold", list(names.values()), "metric", "percent")
        curves(metrics, "fold", "percent", "metric", ("Fold", "Percent"), ax=ax).get_legend().remove()
        ax.plot(rows["fold"].to_numpy(), rows["chance"], "--", color="0.3")
        ax.set(title=fill(str(target), 18), ylim=(0, 104))
        ax.label_outer()
    figure.legend(
        ax.lines, [*names.values(), "Chance"], loc="outside lower center", ncols=min(5, 1 + len(targets))
    )
    return axes
