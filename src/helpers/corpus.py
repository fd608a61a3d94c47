"""A corpus: the user's tables, checked and made regular."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from cachetools import LRUCache, cached

from helpers.messages import Refusal, log, some, unknown
from helpers.paths import DATA, texts_folder
from helpers.sheets import SHEET_SUFFIXES, find_sheet, header_name, numbers, read_sheet

SHIPPED = ("american", "paper", "sample")
GROUPS = ["gender", "race", "class"]
USUAL_LABELS = (
    *("Unknown", "Male", "Female", "Non-binary", "Asian", "Black", "Indigenous", "Latino", "Mixed", "White"),
    *("Enslaved", "Servant", "Working", "Middle", "Upper"),
)
_KEY = ["book", "character"]
_BOOKS = ["book", "title", "author", "year", "file"]
_CAST = [*_KEY, "aliases", "shared_aliases", "story", "narrator", *GROUPS]
_FIXED = {*_BOOKS, *_CAST, "text", "passages", "mentions", "start", "end", "voice", "blinded", "used"}
_REMARK = re.compile(r"(.*_)?(notes?|comments?|remarks?|cues?|evidence|basis|id|url)")
# What a table of passages may call each column, the likeliest name first.
_SYNONYMS = {
    "text": "text passage sentence excerpt text_excerpt text_snippet snippet passage_text text_passage "
    "description character_description quote quotation context content",
    "character": "character character_name name",
    "book": "book book_id",
    "title": "title work_title book_title work novel novel_title literary_work",
    "author": "author author_name writer",
    "year": "year publication_year year_published pub_year",
    "gender": "gender character_gender sex",
    "race": "race character_race race_ethnicity ethnicity",
    "class": "class social_class character_class socioeconomic_status socioeconomic_class",
    "text_id": "text_id passage_id id",
}


@dataclass(frozen=True, eq=False)
class Corpus:
    """The tables of docs/corpus.md. `rows` holds the passages of a corpus that is one table."""

    name: str
    folder: Path
    shipped: bool
    books: pd.DataFrame
    cast: pd.DataFrame
    groupings: list[str]
    ratings: pd.DataFrame
    traits: pd.DataFrame
    own_traits: list[str]
    contrasts: pd.DataFrame
    rows: pd.DataFrame | None

    def __repr__(self) -> str:
        books = f"{len(self.books):,} book{'s' * (len(self.books) != 1)}"
        return f"Corpus '{self.name}': {books}, {len(self.cast):,} characters"

    def text_path(self, book: str) -> Path | None:
        """The book's file, in the corpus's folder or else among the fetched texts."""
        if book not in self._files:
            raise unknown("book", book, self.books.book)
        return find_text(self.folder, self._files[book])

    @cached_property
    def _files(self) -> dict[str, str]:
        return dict(zip(self.books.book, self.books.file, strict=True))

    @property
    def has_texts(self) -> bool:
        return self.rows is not None or any(find_text(self.folder, file) for file in self.books.file)


def find_text(folder: Path, file: str) -> Path | None:
    return next((home / file for home in (folder, texts_folder()) if (home / file).is_file()), None)


def is_shipped(folder: Path) -> bool:
    return folder in [(DATA / name).resolve() for name in SHIPPED]


def corpus_path(name_or_path: Corpus | Path | str) -> Path:
    """The folder of a corpus, or its file if it is one table."""
    if isinstance(name_or_path, Corpus):
        return name_or_path.folder
    if str(name_or_path) in SHIPPED:
        return (DATA / name_or_path).resolve()
    path = Path(name_or_path).expanduser()
    if not name_or_path or not path.exists():
        beside = [other for other in path.parent.glob("[!._]*") if other.is_dir()] if path.parent.name else []
        hint = unknown("corpus", name_or_path, [*SHIPPED, *beside])
        raise Refusal(f"{hint} A corpus of your own is the path of its folder or table.")
    if path.is_file() and path.suffix.lower() not in SHEET_SUFFIXES:
        raise Refusal(f"{path} is not a CSV or XLSX table. For books, give the folder that holds them.")
    path = path.resolve()
    return path.parent if path.is_file() and path.stem.lower() in ("books", "cast") else path


def load_corpus(name_or_path: Corpus | Path | str, columns: dict[str, str] | None = None) -> Corpus:
    """Read a corpus afresh. For a table of passages, `columns` maps our column names to the table's."""
    if isinstance(name_or_path, Corpus):
        return name_or_path
    path = corpus_path(name_or_path)
    folder, rows = path if path.is_dir() else path.parent, None
    sheets = {stem: find_sheet(path, stem) for stem in ("cast", "ratings", "traits", "contrasts")}
    if sheets["cast"]:
        books = read_books(folder)
        if books.empty:
            raise Refusal(f"{find_sheet(folder, 'books')} lists no books. Add a row for each.")
        cast = _read_cast(sheets["cast"], books)
    elif table := find_sheet(path, "passages") if path.is_dir() else path:
        books, cast, rows = _read_passages(table, columns or {})
    else:
        raise Refusal(f'{folder} has no cast.csv. Propose one from its books with: portrayal cast "{folder}"')
    groupings = GROUPS + _label_columns(cast) + _label_columns(books)
    if twice := [name for name in groupings if name in cast and name in books]:
        raise Refusal(f"{folder}: books and cast both have a column {some(twice)}. Rename one.")
    ratings = _read_ratings(sheets["ratings"], cast, {*books, *cast})
    traits, own = _read_traits(find_sheet(DATA, "traits"), []), _read_traits(sheets["traits"], groupings)
    traits = pd.concat([traits[~traits.trait.isin(own.trait)], own], ignore_index=True)
    if clash := set(groupings) & set(traits.trait):
        raise Refusal(f"{folder}: the column {some(sorted(clash))} has the name of a trait. Rename it.")
    if sheets["contrasts"]:
        labels = {by: set((cast if by in cast else books)[by]) for by in groupings}
        contrasts = _read_contrasts(sheets["contrasts"], labels, sorted({*traits.trait, *ratings} - {*_KEY}))
    else:
        contrasts = read_sheet(DATA / "contrasts.csv", ["by", "group", "trait"]).reset_index(drop=True)
    name = re.sub(r"[^\w-]+", "-", path.name if path.is_dir() else path.stem).strip("-") or "corpus"
    if name.lower() in SHIPPED and not is_shipped(path):
        name += "-own"  # so that its results never replace those of the shipped corpus
    own_traits = sorted(set(own.trait))
    return Corpus(
        name, folder, is_shipped(path), books, cast, groupings, ratings, traits, own_traits, contrasts, rows
    )


@cached(LRUCache(1), lambda: tuple(file.stat().st_mtime_ns for file in DATA.rglob("*.csv")))
def load_american() -> Corpus:
    """The corpus behind the shipped model, read again only after an edit."""
    return load_corpus("american")


def read_books(folder: Path) -> pd.DataFrame:
    """The folder's books.csv, sorted by book. A missing `file` is named for its `gutenberg_id`."""
    path = find_sheet(Path(folder), "books")
    if path is None:
        raise Refusal(f'{folder} has no books.csv. Write one from its books with: portrayal cast "{folder}"')
    books = read_sheet(path, _BOOKS[:-1])
    if "file" not in books and "gutenberg_id" not in books:
        raise Refusal(f"{path} has no column file. Add it, or a column gutenberg_id.")
    books = _leading(books, _BOOKS)
    _check_filled(books, ["book"], path)
    _check_unique(books, ["book"], path)
    if "gutenberg_id" in books:
        ids = books["gutenberg_id"] = numbers(books.gutenberg_id, path, whole=True)
        books["file"] = books.file.mask((books.file == "") & ids.notna(), "pg" + ids.astype("str") + ".txt")
    books = books.assign(
        title=books.title.where(books.title != "", books.book),
        author=_one_spelling(books.author),
        year=numbers(books.year, path, whole=True),
        file=books.file.str.replace("\\", "/"),
    )
    return _regular(books, ["book"])


def _read_cast(path: Path, books: pd.DataFrame) -> pd.DataFrame:
    cast = _leading(read_sheet(path, [*_KEY, "aliases", *GROUPS]), _CAST)
    if cast.empty:
        raise Refusal(f"{path} lists no characters. Add a row for each.")
    _check_filled(cast, _KEY, path)
    cast["book"] = _choose(cast.book, books.book, path)
    _check_unique(cast, _KEY, path)
    for name in ("aliases", "shared_aliases", "story"):
        cast[name] = cast[name].str.replace(r"\s*\|[\s|]*", "|", regex=True).str.strip("|")
    answers = dict.fromkeys(["yes", "y", "true", "x"], "1") | dict.fromkeys(["no", "n", "false"], "0")
    cast["narrator"] = numbers(cast.narrator.str.lower().replace(answers), path) > 0
    return _regular(cast.drop(columns=_BOOKS[1:], errors="ignore"), _KEY)


def _read_ratings(path: Path | None, cast: pd.DataFrame, not_traits: set[str]) -> pd.DataFrame:
    if path is None:
        return cast[_KEY].head(0)
    sheet = read_sheet(path, _KEY)
    _check_filled(sheet, _KEY, path)
    _check_unique(sheet, _KEY, path)
    places = _keys(cast, _KEY).get_indexer(_keys(sheet, _KEY))
    if strangers := [f"{name} (row {row})" for row, name in sheet.character[places < 0].items()]:
        log.warning("%s rates people who are not in the cast, and are left out: %s", path, some(strangers))
    sheet = sheet[places >= 0]
    traits = [name for name in sheet if name not in not_traits | _FIXED and not _REMARK.fullmatch(name)]
    ratings = cast[_KEY].iloc[places[places >= 0]].set_axis(sheet.index)
    ratings = pd.concat([ratings, *(numbers(sheet[name], path) for name in traits)], axis=1)
    return ratings.sort_values(_KEY, ignore_index=True)


def _read_traits(path: Path | None, groupings: list[str]) -> pd.DataFrame:
    names = ["trait", "pole", "word"]
    if path is None:
        return pd.DataFrame(columns=names, dtype="str")
    traits = read_sheet(path, names)[names]
    traits["trait"] = traits.trait.map(header_name).astype("str")
    _check_filled(traits, names, path)
    traits["pole"] = _choose(traits.pole, ["high", "low"], path)
    with_high = set(traits.trait[traits.pole == "high"])
    for row, trait in traits.trait.drop_duplicates().items():
        if trait in _FIXED or trait in groupings:
            raise Refusal(f"{path}, row {row}: '{trait}' is the name of a column. Rename the trait.")
        if trait not in with_high:
            raise Refusal(f"{path}, row {row}: '{trait}' has no word with the pole high. Add some.")
    return traits.drop_duplicates().sort_values(names)


def _read_contrasts(path: Path, labels: dict[str, set[str]], traits: list[str]) -> pd.DataFrame:
    names = ["by", "group", "against", "trait"]
    table = _leading(read_sheet(path, ["by", "group", "trait"]), names)[names]
    _check_filled(table, ["by", "group", "trait"], path)
    table["by"] = _choose(table.by.map(header_name), labels, path)
    table["trait"] = _choose(table.trait.map(header_name), traits, path)
    for row, by in table.by.items():
        known, sides = sorted({*labels[by], *USUAL_LABELS}), []
        for side in ("group", "against"):
            typed = [label for label in table.at[row, side].split("|") if label.strip()]
            sides.append(set(chosen := _choose(pd.Series(typed, [row] * len(typed), name=by), known, path)))
            table.at[row, side] = "|".join(chosen)
        if both := set.intersection(*sides):
            raise Refusal(f"{path}, row {row}: {some(sorted(both))} is on both sides. Take it from one.")
    return table.drop_duplicates(ignore_index=True)


def _read_passages(path: Path, columns: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The books, cast and rows of a table that has a passage and its labels in each row."""
    table = _passage_columns(path, columns)
    _check_filled(table, ["character", "text"], path)
    table["year"] = numbers(table.year, path, whole=True)
    table["book"] = table.book.where(table.book != "", table.title)
    if table.book.ne("").any():
        _check_filled(table, ["book"], path)
    for name in _KEY:
        table[name] = _one_spelling(table[name], usual=())
    further = _label_columns(table)
    for name in ["author", *GROUPS, *further]:
        # A label typed on only one of a character's rows, or an author on one of a book's, holds for all.
        typed = _one_spelling(table[name]).where(table[name] != "")
        same = typed.groupby([table[key] for key in (["book"] if name == "author" else _KEY)])
        table[name] = typed.fillna(same.transform("first").where(same.transform("nunique") == 1)).fillna(
            "Unknown"
        )
    table["book"] = _tell_apart(table, ["book"], ["author"], path)
    table["character"] = _tell_apart(table, _KEY, GROUPS, path)
    table["title"] = table.title.where(table.title != "", table.book)
    of_books = [name for name in further if table.groupby("book")[name].nunique().max() == 1]
    of_cast = [name for name in further if table.groupby(_KEY)[name].nunique().max() == 1]
    books = table.groupby("book", as_index=False)[["title", "author", "year", *of_books]].min()
    of_cast = [*_KEY, "aliases", *GROUPS, *(name for name in of_cast if name not in of_books)]
    cast = _leading(table[of_cast].sort_values([*_KEY, "aliases"]).drop_duplicates(_KEY), _CAST)
    rows = table[[*_KEY, "text", *(["text_id"] if table.text_id.ne("").any() else [])]]
    cast = cast.assign(narrator=False).reset_index(drop=True)
    return _leading(books, _BOOKS), cast, rows.sort_values(list(rows), ignore_index=True)


def _passage_columns(path: Path, columns: dict[str, str]) -> pd.DataFrame:
    """The table under our column names; those that it lacks are empty."""
    chosen = {header_name(ours): header_name(theirs) for ours, theirs in columns.items()}
    if strange := sorted(chosen.keys() - {*_SYNONYMS, "genre"}):
        raise unknown("column", strange[0], _SYNONYMS)
    sheet = read_sheet(path, list(chosen.values()), " ".join(_SYNONYMS.values()).split())
    for ours, names in _SYNONYMS.items():
        if found := [name for name in names.split() if name in sheet and name not in chosen.values()]:
            chosen.setdefault(ours, found[0])
    for ours in ("text", "character", *GROUPS):
        if ours not in chosen:
            message = (
                f"{path}: no column is clearly the {ours}, among {some(sheet.columns, 15)}. "
                f"Name it with --column {ours}=NAME, or the parameter columns={{'{ours}': 'NAME'}}."
            )
            if ours not in GROUPS:
                raise Refusal(message)
            log.warning("%s Until then it is Unknown.", message)
    if sheet.empty:
        raise Refusal(f"{path} has no passages. Add a row for each.")
    table = sheet.drop(columns=list(chosen.values()))
    table = table.assign(**{ours: sheet[theirs] for ours, theirs in chosen.items()})
    return _leading(table, list(_SYNONYMS)).assign(aliases=table.character)


def _tell_apart(table: pd.DataFrame, key: list[str], labels: list[str], path: Path) -> pd.Series:
    """The last column of `key`, with the labels added to a name that is used under different labels."""
    names, shared = table[key[-1]], table.groupby(key)[labels].transform("nunique").gt(1).any(axis=1)
    if not shared.any():
        return names
    listed = some(sorted(set(names[shared])))
    log.warning("%s: names that differ in %s count as separate %ss: %s", path, some(labels), key[-1], listed)
    return names.mask(shared, names + " (" + table[labels].agg(", ".join, axis=1) + ")")


def _fold(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().replace("’", "'").split())


def _keys(table: pd.DataFrame, names: list[str]) -> pd.Index:
    return pd.Index(["\n".join(map(_fold, key)) for key in table[names].to_numpy().tolist()])


def _one_spelling(column: pd.Series, usual: Iterable[str] = USUAL_LABELS) -> pd.Series:
    """Labels that differ only in case or spaces take their usual spelling, or else their commonest."""
    labels = [" ".join(label.split()) or "Unknown" for label in column.tolist()]
    counts = Counter(labels)
    ranked = sorted(counts, key=lambda label: (counts[label], not label.isupper(), label.swapcase()))
    best = {_fold(label): label for label in [*ranked, *usual]}
    return pd.Series([best[_fold(label)] for label in labels], column.index, dtype="str")


def _label_columns(table: pd.DataFrame) -> list[str]:
    """The further columns that sort rows into groups: not remarks, nor different on nearly every row."""
    further = [name for name in table if name not in _FIXED and not _REMARK.fullmatch(name)]
    kinds = {name: len(set(map(_fold, set(table[name]))) - {"", "unknown"}) for name in further}
    return [name for name in further if 0 < kinds[name] <= max(8, 0.8 * len(table))]


def _regular(table: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    labels = [name for name in GROUPS if name in table] + _label_columns(table)
    table = table.assign(**{name: _one_spelling(table[name]) for name in labels})
    return table.sort_values(key, ignore_index=True)


def _leading(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The table with these columns first, empty if it lacks them."""
    return table.reindex(columns=[*names, *(name for name in table if name not in names)], fill_value="")


def _choose(column: pd.Series, choices: Iterable[str], path: Path) -> pd.Series:
    """Each cell as one of `choices`, whatever its case and spaces."""
    known = {_fold(choice): choice for choice in choices}
    for row, cell in column.drop_duplicates().items():
        if _fold(cell) not in known:
            raise Refusal(
                f"{path}, row {row}: {unknown(str(column.name), cell, filter(None, known.values()))}"
            )
    return pd.Series([known[_fold(cell)] for cell in column.tolist()], column.index, dtype="str")


def _check_filled(table: pd.DataFrame, names: list[str], path: Path) -> None:
    for name in names:
        if (empty := table[name] == "").any():
            raise Refusal(f"{path}, row {empty.idxmax()}: the {name} is empty. Fill it in or delete the row.")


def _check_unique(table: pd.DataFrame, names: list[str], path: Path) -> None:
    keys = _keys(table, names)
    if keys.has_duplicates:
        first, second = table.index[keys == keys[keys.duplicated()][0]][:2]
        name = table.at[second, names[-1]]
        raise Refusal(f"{path}, rows {first} and {second}: '{name}' is listed twice. Merge or rename them.")
