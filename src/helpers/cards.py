"""Passages on the page: verbatim, with the mention marked, and with slurs veiled unless asked."""

import re
from functools import cache
from itertools import pairwise

import pandas as pd

from helpers.paths import DATA
from helpers.publish import display_html, escaped


@cache
def _slurs() -> re.Pattern[str]:
    listed = (DATA / "veiled.txt").read_text(encoding="utf-8").split()
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, listed))})(?![^\W_])", re.IGNORECASE)


def veiled(text: str, veil: bool = True) -> str:
    """The text with each slur cut to its first letter. Its length is kept, and so are offsets into it."""
    return _slurs().sub(lambda slur: slur[0][0] + "–" * (len(slur[0]) - 1), text) if veil else text


def show_passages(passages: pd.DataFrame, veil: bool = True) -> None:
    """A card for each row of `find_passages` or `Reader.behind`."""
    cards, plain = [], []
    for row in passages.to_dict("records"):
        text, blinded = veiled(row["text"], veil), veiled(row["blinded"], veil)
        edges = [0, *(at for span in row["mentions"] for at in span), len(text)]
        pieces = [escaped(text[start:end]) for start, end in pairwise(edges)]
        marked = "".join(f"<mark>{piece}</mark>" if at % 2 else piece for at, piece in enumerate(pieces))
        kind = f"{row['kind']} ({row['pull']:+.1f})" if "kind" in row else ""
        facts = [
            kind,
            row["character"],
            row["book"],
            row["chapter"],
            row["voice"],
            f"{row['start']}–{row['end']}",
        ]
        source = veiled(" · ".join(filter(None, facts)), veil)
        cards.append(
            '<div style="border-left:3px solid #0072B2;padding:.1em .8em;margin:.9em 0;max-width:48em">'
            f'<div style="font-size:85%;opacity:.75">{escaped(source)}</div>'
            f'<div style="font-family:Georgia,serif;font-size:115%;line-height:1.45">{marked}</div>'
            f'<div style="font-size:85%;opacity:.75">BERT saw: {escaped(blinded)}</div></div>'
        )
        plain.append(f"{source}\n{' '.join(text.split())}\nBERT saw: {blinded}")
    display_html("".join(cards) or "<p>No passage fits.</p>", "\n\n".join(plain) or "No passage fits.")
