"""Figures and tables, shown in the notebook and saved for print. A second run writes the same bytes."""

import base64
import html
import io
import re
import textwrap
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.messages import Refusal
from helpers.paths import replacing
from helpers.sheets import write_csv

_GREEK = "alpha beta gamma delta epsilon eta theta kappa mu pi rho sigma tau phi chi omega"
_TEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # else read as options of the line break before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "−": "$-$", "≤": r"$\leq$", "≥": r"$\geq$"}
    | {unicodedata.lookup(f"GREEK SMALL LETTER {name}"): f"$\\{name}$" for name in _GREEK.split()}
)
NOTHING_TO_DRAW = "This corpus has too few characters, authors or labels for this figure."
_PROSE = 40  # characters in a cell, beyond which its column wraps in print


class Exhibits:
    """Where a notebook's figures and tables go: `folder`, or else figures/<corpus_name> beside notebooks/."""

    def __init__(self, folder: Path | str, corpus_name: str, stamp: str = "", provenance: str = "") -> None:
        home = Path.cwd().parent if Path.cwd().name == "notebooks" else Path.cwd()
        self.folder = Path(folder or home / "figures" / corpus_name)
        self.corpus_name, self.stamp, self.provenance = corpus_name, stamp, provenance

    def figure(self, drawing: Any, name: str, caption: str, alt: str, table: pd.DataFrame) -> None:
        """Show a figure, an Axes or a grid of them; save it as PNG and PDF, with its table and words."""
        import matplotlib.pyplot as plt
        from IPython.display import display

        figure = (drawing.flat[0] if isinstance(drawing, np.ndarray) else drawing).figure.figure
        plt.close(figure)  # or the notebook would show it again
        write_csv(_tidy(table), self._path(name, "csv"))
        alt = alt if len(table) else NOTHING_TO_DRAW
        self._describe(name, caption, f"Alt text: {alt}")
        if self.stamp:
            _stamp(figure, self.stamp)
        preview = io.BytesIO()
        with plt.rc_context({"pdf.fonttype": 42, "savefig.bbox": "tight"}):
            for kind, omitted in (("png", "Software"), ("pdf", "CreationDate")):
                with replacing(self._path(name, kind)) as scratch:
                    figure.savefig(scratch, format=kind, dpi=300, metadata={omitted: None})
            figure.savefig(preview, format="png", dpi=100, metadata={"Software": None})
        picture = {"image/png": base64.b64encode(preview.getvalue()).decode(), "text/plain": alt}
        display(picture, metadata={"image/png": {"alt": alt}}, raw=True)
        say(caption)

    def table(
        self, table: pd.DataFrame, name: str, caption: str, printed: pd.DataFrame | None = None
    ) -> None:
        """Save a table as CSV; show it, or its shorter `printed` form, and save that as LaTeX."""
        printed, stamped = table if printed is None else printed, f"{caption} {self.stamp}".strip()
        write_csv(_tidy(table), self._path(name, "csv"))
        self._write(name, "tex", _latex(_tidy(printed), name, stamped))
        self._describe(name, caption)
        show(printed, stamped)

    def text(self, text: str, name: str) -> None:
        """Show paragraphs of plain text, and save them."""
        self._write(name, "txt", text)
        for paragraph in text.split("\n\n"):
            say(paragraph)

    def _path(self, name: str, kind: str) -> Path:
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise Refusal(f"'{name}' cannot name a file. Use letters, digits, hyphens and underscores.")
        return self.folder / f"{name}.{kind}"

    def _describe(self, name: str, *paragraphs: str) -> None:
        source = " ".join(filter(None, [f"Corpus: {self.corpus_name}.", self.stamp, self.provenance]))
        self._write(name, "txt", "\n\n".join([*paragraphs, source]))

    def _write(self, name: str, kind: str, text: str) -> None:
        with replacing(self._path(name, kind)) as scratch:
            scratch.write_text(text.strip() + "\n", encoding="utf-8", newline="\n")


def show(table: pd.DataFrame | pd.Series, caption: str = "") -> None:
    """Display every cell in full, as plain text, without row numbers."""
    tidy = _tidy(table)
    if tidy.empty:
        return say(caption, "(This corpus gives the table no rows.)")
    sides = ["right" if numeric else "left" for numeric in _numeric(tidy)]

    def row(tag: str, cells: Any) -> str:
        pairs = zip(sides, cells, strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{s}">{escaped(c)}</{tag}>' for s, c in pairs)
            + "</tr>"
        )

    body = "\n".join(row("td", cells) for cells in tidy.to_numpy())
    markup = f"<table><thead>{row('th', tidy.columns)}</thead><tbody>{body}</tbody></table>"
    plain = "\n".join("\t".join(map(str, cells)) for cells in [tidy.columns, *tidy.to_numpy()])
    display_html(
        markup + (f"<p>{escaped(caption)}</p>" if caption else ""), f"{plain}\n{caption}".rstrip("\n")
    )


def say(*sentences: str) -> None:
    """Display a paragraph of plain text."""
    if text := " ".join(filter(None, sentences)):
        display_html(f"<p>{escaped(text)}</p>", text)


def display_html(markup: str, plain: str) -> None:
    from IPython.display import display

    markup = f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'
    display({"text/html": markup, "text/plain": plain}, raw=True)


def escaped(cell: object) -> str:
    # Some viewers ignore the classes above, but none pairs up delimiters across elements.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(str(cell)))


def _tidy(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Rounded cells under one row of headings. An index of labels becomes columns; row numbers go."""
    table = pd.DataFrame(table)
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        names = [name or "" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True)
    headings = [" ".join(map(str, h)).strip() if isinstance(h, tuple) else str(h) for h in table.columns]
    rows = [list(map(_cell, row)) for row in table.itertuples(index=False, name=None)]
    return pd.DataFrame(rows, columns=headings, dtype=object)


def _cell(value: Any) -> object:
    if pd.isna(value) is True:
        return ""
    if not isinstance(value, float | np.floating):
        return value
    # A whole number is a count or a year that a gap in its column made a float, so it is kept exact.
    exact = float(value)
    rounded = exact if exact.is_integer() and abs(exact) < 1e9 else float(f"{exact:.4g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e9 else rounded


def _numeric(tidy: pd.DataFrame) -> list[bool]:
    return [not any(isinstance(cell, str | list) and cell for cell in cells) for cells in tidy.to_numpy().T]


def _latex(tidy: pd.DataFrame, name: str, caption: str) -> str:
    def escape(cell: object) -> str:
        return " ".join(str(cell).split()).translate(_TEX)

    def column(heading: str, cells: list[str], numeric: bool) -> str:
        longest = max(map(len, [heading, *cells]))
        if longest <= (_PROSE if tidy.shape[1] < 8 else 6):
            return "r" if numeric else "l"
        word = max(len(word) for cell in [heading, *cells] for word in cell.split(" "))
        return f"p{{{min(max(word * 0.55, longest / 8), 16):.1f}em}}"

    caption = re.sub(r"^Table \d+\. ", "", caption)  # LaTeX numbers its tables itself
    cells = [list(map(str, cells)) for cells in tidy.to_numpy().T]
    sides = "".join(map(column, tidy.columns, cells, _numeric(tidy)))
    head, *body = [" & ".join(map(escape, cells)) + r" \\" for cells in [tidy.columns, *tidy.to_numpy()]]
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{escape(caption)}}}", rf"\label{{tab:{name}}}"]
    fitted = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    rules = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*opening, fitted, *rules, r"\end{tabular}}", r"\end{table}"])


def _stamp(figure: Any, text: str) -> None:
    """Write under everything already drawn. Saving with a tight box then makes room for it."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for legend in figure.legends:  # or it would follow the edge of the picture down, onto the stamp
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    lines = textwrap.fill(text, max(20, int(drawn.width * 17)))  # about 17 letters fit in an inch
    place = drawn.x0 / width, (drawn.y0 - 0.08) / height
    figure.text(*place, lines, va="top", size=7, color="0.35", parse_math=False)
