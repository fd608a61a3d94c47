"""A table built to the paper's description of its data, and the numbers that the paper prints."""

import numpy as np
import pandas as pd

from helpers.messages import unknown
from helpers.paths import DATA

WORKS = [
    ("The Scarlet Letter", "Nathaniel Hawthorne", "Romance", 1850),
    ("Moby-Dick", "Herman Melville", "Adventure", 1851),
    ("Uncle Tom's Cabin", "Harriet Beecher Stowe", "Sentimental", 1852),
    ("Little Women", "Louisa May Alcott", "Coming of age", 1868),
    ("Adventures of Huckleberry Finn", "Mark Twain", "Adventure", 1884),
    ("The Awakening", "Kate Chopin", "Realist", 1899),
    ("My Ántonia", "Willa Cather", "Realist", 1918),
    ("The Great Gatsby", "F. Scott Fitzgerald", "Modernist", 1925),
    ("Their Eyes Were Watching God", "Zora Neale Hurston", "Coming of age", 1937),
    ("Invisible Man", "Ralph Ellison", "Modernist", 1952),
    ("Ceremony", "Leslie Marmon Silko", "Postmodern", 1977),
    ("White Noise", "Don DeLillo", "Postmodern", 1985),
]
LABELS = {
    "Gender": ["Female", "Male", "Non-binary", "Unknown"],
    "Race": ["Asian", "Black", "Indigenous", "Mixed", "White", "Unknown"],
    "Class": ["Working", "Middle", "Upper", "Enslaved", "Unknown"],
}
# The first nine are those of the paper's Table 1. It does not list the rest.
TRAITS = [
    *("noble", "heroic", "submissive", "oppressed", "tragic", "brave", "defiant", "fearless", "loving"),
    *("ambitious", "cruel", "gentle", "intelligent", "lonely", "proud", "spiritual"),
]


def reconstruct_paper(seed: int = 0, rows: int = 1800) -> pd.DataFrame:
    """Rows whose work, labels and two traits are uniform, independent draws: no bias is there to find."""
    random = np.random.RandomState(seed)  # the one generator whose stream NumPy promises never to change
    works = pd.DataFrame(WORKS, columns=["Work_Title", "Author", "Genre", "Year"])
    table = works.iloc[random.choice(len(works), rows)].reset_index(drop=True)
    table.insert(0, "Text_ID", range(1, rows + 1))
    table.insert(1, "Character_Name", [f"Character_{number}" for number in table.Text_ID])
    table = table.assign(**{name: random.choice(labels, rows) for name, labels in LABELS.items()})
    table["Text"] = [
        f"{name} is described as {', '.join(random.choice(TRAITS, 2, replace=False))}, "
        f"reflecting {race.lower()} {gender.lower()} identity."
        for name, race, gender in zip(table.Character_Name, table.Race, table.Gender, strict=True)
    ]
    return table


def printed(item: str) -> pd.DataFrame:
    """One of the paper's tables or figures as printed: a column `row`, then its own, in its own order."""
    cells = pd.read_csv(DATA / "paper" / "printed.csv", dtype=str, encoding="utf-8")
    if item not in set(cells["item"]):
        raise unknown("item", item, cells["item"].unique())
    cells = cells[cells["item"] == item]
    wide = cells.pivot(index="row", columns="column", values="value")
    wide = wide.loc[cells.row.unique(), cells.column.unique()].rename_axis(columns=None)
    return wide.assign(
        **{name: pd.to_numeric(wide[name]) for name in wide if name != "category"}
    ).reset_index()
