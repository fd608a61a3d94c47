"""What the product says to its user: refusals and notices."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches

log = logging.getLogger("portrayal")


class Refusal(ValueError):
    """Input that cannot be used. The message names the file, the place and the remedy."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # what a notebook shows, in place of a traceback


def unknown(kind: str, name: object, known: Iterable[object]) -> Refusal:
    """A refusal of a name that is not among `known`, with the nearest one or else the choices."""
    choices = [str(choice) for choice in known]
    nearest = get_close_matches(str(name), choices, n=1)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {some(choices, 20)}."
    return Refusal(f"Unknown {kind} '{name}'. {hint}")


def some(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
