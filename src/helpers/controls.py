"""The notebooks' interactive controls. Each is a few widgets over a plain function that works without them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

from helpers import plots
from helpers.cards import show_passages, veiled
from helpers.close_reading import Reader, try_words
from helpers.messages import Refusal
from helpers.publish import say, show
from helpers.study import Study
from helpers.timeline import two_authors
from helpers.validity import RATINGS_NOTE, validity_note


def show_behind(reader: Reader, trait: str, who: tuple[str, str] = ("book", ""), veil: bool = True) -> None:
    """The passages behind a trait's score. `who` is a column and a label, such as ("gender", "Female")."""
    show_passages(reader.behind(trait, *who), veil)


def show_card(reader: Reader, character: tuple[str, str], trait: str, veil: bool = True) -> None:
    """A character's labels and their evidence, scores, arc on one trait, and the passages behind that."""
    book, name = character
    say(f"{name}, in {book}.")
    show(reader.labels(book, name).map(partial(veiled, veil=veil)))
    left, right = plt.subplots(1, 2, figsize=(10, 3.8))[1]
    plots.dots(
        reader.profile(book, name), "trait", "score", xlabel="Standard deviations, with 95% range", ax=left
    )
    labels = "Percent of the way through the book", f"Pull toward {trait}"
    plots.curves(reader.arc(book, name, trait), "percent", "pull", labels=labels, line=0, ax=right)
    plt.show()
    say(validity_note(reader.study, [trait]))
    table = reader.passages
    if ((table["book"] == book) & (table["character"] == name)).any():
        show_passages(reader.behind(trait, "character", name, book, each=1), veil)


def show_words(study: Study, high: str, low: str = "") -> None:
    """Each group against the rest, on a word list typed with commas between its words."""
    plots.dots(try_words(study, high, low), "group").set_title(f"An unvalidated list: {high[:60]}")
    plt.show()


def show_authors(gaps: pd.DataFrame, first: str = "", second: str = "") -> None:
    plots.dots(two_authors(gaps, first, second), "row", series="author")
    plt.show()
    say(RATINGS_NOTE)


def _interact(view: Callable[..., None], **controls: widgets.ValueWidget) -> None:
    def answer(**values: Any) -> None:
        try:
            view(**values)
        except Refusal as refusal:
            say(str(refusal))

    for name, control in controls.items():
        control.description = control.description or name.capitalize()
    row = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
    box = widgets.VBox([row, widgets.interactive_output(answer, controls)])
    display(box._repr_mimebundle_() | {"text/plain": "Run this cell to use the controls."}, raw=True)


def _trait(reader: Reader, first: str) -> widgets.Dropdown:
    return widgets.Dropdown(options=list(reader.study.scores().attrs["instruments"]), value=first)


def _veil(veil: bool) -> widgets.Checkbox:
    return widgets.Checkbox(veil, description="Veil slurs")


def passage_browser(reader: Reader, trait: str = "caring", veil: bool = True) -> None:
    columns = [*reader.study.corpus.groupings, "book"]
    choices = [
        (f"{by}: {label}", (by, label)) for by in columns for label in sorted(set(reader.passages[by]))
    ]
    who = widgets.Dropdown(options=[("everyone", ("book", "")), *choices])
    _interact(partial(show_behind, reader), trait=_trait(reader, trait), who=who, veil=_veil(veil))


def card_browser(reader: Reader, trait: str = "caring", veil: bool = True) -> None:
    people = reader.study.characters()[["book", "character"]].to_numpy().tolist()
    choices = [(f"{book}: {name}", (book, name)) for book, name in people]
    character = widgets.Dropdown(options=choices, value=reader.leading(), layout={"width": "30em"})
    _interact(partial(show_card, reader), character=character, trait=_trait(reader, trait), veil=_veil(veil))


def word_list_tester(study: Study, high: str, low: str = "") -> None:
    boxes = (widgets.Text(words, continuous_update=False, layout={"width": "45em"}) for words in (high, low))
    _interact(partial(show_words, study), high=next(boxes), low=next(boxes))


def author_browser(gaps: pd.DataFrame) -> None:
    authors, pair = sorted(set(gaps["author"])), two_authors(gaps)["author"].unique().tolist()
    if len(pair) < 2:
        say("There are not two authors to choose between.")
        return
    first, second = (widgets.Dropdown(options=authors, value=name) for name in pair)
    _interact(partial(show_authors, gaps), first=first, second=second)
