"""The workbook's general charts. Each takes a table and returns its Axes; none computes a result."""

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import cycle
from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from helpers.publish import NOTHING_TO_DRAW

# Safe for colour-blind readers (after Okabe and Ito, and Tol), with no skin tones. Markers back them up.
COLOURS = ["#0072B2", "#009E73", "#332288", "#B5A800", "#56B4E9", "#D55E00", "#000000", "#AA4499"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
GREY = "#8C8C8C"
_PLACE = {
    **{"Female": 1, "Male": 2, "Non-binary": 3},
    **{"Asian": 0, "Black": 1, "Indigenous": 2, "Latino": 3, "White": 4, "Mixed": 7},
    **{"Enslaved": 0, "Servant": 1, "Working": 2, "Middle": 3, "Upper": 4},
}

sns.set_theme("paper", "ticks", COLOURS, font="DejaVu Sans", font_scale=1.05)
plt.rcParams.update(
    {
        "text.parse_math": False,  # a label such as $x$ is the user's text
        "axes.formatter.use_mathtext": False,
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
)


def styles(labels: Sequence[Any]) -> dict[Any, tuple[str, str]]:
    """A colour and a marker for each label. The usual groups keep theirs in every figure."""
    taken = {_PLACE[label] for label in labels if label in _PLACE}
    spare = cycle([place for place in range(len(COLOURS)) if place not in taken])
    places = {label: _PLACE[label] if label in _PLACE else next(spare) for label in labels}
    return {label: (GREY if label == "Unknown" else COLOURS[at], MARKERS[at]) for label, at in places.items()}


def unless_empty(draw: Callable[..., Any]) -> Callable[..., Any]:
    """With nothing to draw, the figure says so, and the notebook goes on."""

    @wraps(draw)
    def guarded(table: pd.DataFrame, *arguments: Any, **options: Any) -> Any:
        if len(table):
            return draw(table, *arguments, **options)
        ax = options.get("ax") or plt.subplots(figsize=(6, 0.8))[1]
        ax.text(0.5, 0.5, NOTHING_TO_DRAW, ha="center")
        ax.set_axis_off()
        return ax

    return guarded


def _series(table: pd.DataFrame, series: str | None) -> list[tuple[Any, pd.DataFrame, str, str]]:
    groups = list(table.groupby(series, sort=False)) if series else [(None, table)]
    style = styles([name for name, _ in groups])
    return [(name, rows, *style[name]) for name, rows in groups]


def _legend(ax: Axes, names: Sequence[Any]) -> None:
    # Labels are passed by hand, since matplotlib would skip one that starts with an underscore.
    handles = ax.get_legend_handles_labels()[0]
    ax.legend(handles, [fill(str(name), 24) for name in names], loc="upper left", bbox_to_anchor=(1, 1))


@unless_empty
def dots(
    table: pd.DataFrame,
    row: str,
    value: str = "effect",
    series: str | None = None,
    xlabel: str = "Difference, in standard deviations, with 95% interval",
    line: float | None = 0,
    ax: Axes | None = None,
    rows: list[Any] | None = None,
) -> Axes:
    """A dot for each value, on a bar from `low` to `high` if the table has them. A blank reads "too few"."""
    rows, groups = rows or list(table[row].unique()), _series(table, series)
    ax = ax or plt.subplots(figsize=(7.5, 0.9 + len(rows) * (0.14 + 0.07 * len(groups))))[1]
    for number, (_, part, colour, marker) in enumerate(groups):
        y = part[row].map(rows.index).to_numpy(float) + 0.7 * ((number + 0.5) / len(groups) - 0.5)
        if "low" in part:
            ax.hlines(y, part["low"].astype(float), part["high"].astype(float), colour, linewidth=1.2)
        ax.plot(part[value].astype(float), y, marker, color=colour, markersize=4.5, label="series")
        if "chance" in part:
            ax.plot(part["chance"].astype(float), y, "|", color="0.2", markersize=6)
            ax.set_xlim(0, 103)
    for name in sorted(set(table[row]) - set(table[row][table[value].notna()])):
        place: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center"}
        ax.text(0.01, rows.index(name), "too few", color="0.35", style="italic", size=8, **place)
    for shaded in range(0, len(rows), 2):
        ax.axhspan(shaded - 0.5, shaded + 0.5, color="0.95", zorder=0, linewidth=0)
    if line is not None:
        ax.axvline(line, color="0.3", linewidth=0.8, zorder=1)
    ax.set_yticks(range(len(rows)), [_short(name) for name in rows])
    ax.set(
        ylim=(len(rows) - 0.5, -0.5), xlabel=xlabel + " (the upright marks are chance)" * ("chance" in table)
    )
    if series:
        _legend(ax, [name for name, *_ in groups])
    return ax


def _short(name: object, most: int = 48) -> str:
    return str(name) if len(str(name)) <= most else str(name)[: most - 1] + "…"


@unless_empty
def dot_panels(table: pd.DataFrame, panel: str, row: str, across: int = 3) -> Any:
    """`dots` for each value of `panel`, side by side, with the same rows and scale."""
    panels, rows = list(table[panel].unique()), list(table[row].unique())
    across = min(across, len(panels))
    down = -(-len(panels) // across)
    size = (2.6 + 2.3 * across, 0.4 + down * (0.65 + 0.16 * len(rows)))
    figure, axes = plt.subplots(down, across, figsize=size, sharex=True, sharey=True, squeeze=False)
    for ax, name in zip(axes.flat, panels, strict=False):
        dots(table[table[panel] == name], row, xlabel="", ax=ax, rows=rows).tick_params(labelbottom=True)
        ax.set_title(fill(str(name), 32))
    for ax in axes.flat[len(panels) :]:
        ax.set_axis_off()
    figure.supxlabel("Difference, in standard deviations, with 95% interval", size="medium")
    return axes


@unless_empty
def curves(
    table: pd.DataFrame,
    x: str,
    y: str,
    series: str | None = None,
    labels: tuple[str, str] = ("", ""),
    joined: bool = True,
    line: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Points, joined or not, with bars from `low` to `high` if the table has them."""
    ax, groups = ax or plt.subplots(figsize=(7.5, 3.8))[1], _series(table, series)
    look = {"markersize": 5, "linestyle": "-" if joined else ""} if len(table) < 300 else _CLOUD
    for _, part, colour, marker in groups:
        ax.plot(
            part[x].to_numpy(), part[y].astype(float), marker=marker, color=colour, label="series", **look
        )
        if "low" in part:
            ax.vlines(part[x].to_numpy(), part["low"], part["high"], colour, linewidth=1, alpha=0.6)
    if line is not None:
        ax.axhline(line, color="0.3", linewidth=0.8)
    ax.set(xlabel=labels[0] or x, ylabel=fill(labels[1] or y, 45))
    if series:
        _legend(ax, [name for name, *_ in groups])
    return ax


_CLOUD: dict[str, Any] = {"markersize": 3, "linestyle": "", "alpha": 0.65, "markeredgewidth": 0}


@unless_empty
def grid(table: pd.DataFrame, label: str, limits: tuple[float, float], ax: Axes | None = None) -> Axes:
    """A table of numbers as a shaded grid, with every number written in its cell."""
    side = 2.2 + 0.42 * max(table.shape)
    ax = ax or plt.subplots(figsize=(side + 1.8, side))[1]
    sns.heatmap(
        table.astype(float).rename(index=_short, columns=_short),
        annot=True,
        fmt=".0f" if limits[1] > 1 else ".2f",
        annot_kws={"size": 8},
        cmap="PuOr" if limits[0] < 0 else "Blues",
        vmin=limits[0],
        vmax=limits[1],
        cbar_kws={"label": label, "shrink": 0.8},
        xticklabels=True,
        yticklabels=True,
        ax=ax,
    )
    ax.tick_params("y", rotation=0)
    return ax


@unless_empty
def histogram(
    table: pd.DataFrame, value: str, labels: tuple[str, str], line: float, ax: Axes | None = None
) -> Axes:
    ax = ax or plt.subplots(figsize=(6.5, 3))[1]
    sns.histplot(x=table[value].to_numpy(float), bins=min(40, int(np.sqrt(len(table))) + 1), ax=ax)
    ax.axvline(line, color="0.1", linewidth=1, linestyle="--")
    ax.set(xlabel=labels[0], ylabel=labels[1])
    return ax


@unless_empty
def presence(table: pd.DataFrame) -> Any:
    """The rows of `census.by_decade`: shares of the characters, and of the passages."""
    axes = plt.subplots(1, 2, figsize=(9.5, 3.4), sharey=True)[1]
    for ax, share in zip(axes, ("characters", "passages"), strict=True):
        curves(table, "decade", share, "group", ("Decade", f"Percent of {share}"), ax=ax).set_ylim(-3, 103)
    axes[0].get_legend().remove()
    return axes
