"""Trials in which the truth is known: sentences we make up, a trait we plant, and labels we hide."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from helpers.classification import classify, metrics
from helpers.comparisons import compare
from helpers.corpus import GROUPS, load_corpus
from helpers.findings import compare_rows
from helpers.mentions import Person
from helpers.passages import Source, find, passage_table
from helpers.paths import DATA
from helpers.scores import COLUMNS, score
from helpers.study import Study, open_study
from helpers.vectors import POOLS, View, embed, view_of
from helpers.word_lists import directions, projector


def _source(text: str, names: list[str]) -> Source:
    return Source("a scene", tuple(Person(name, (name,)) for name in names), text)


def passages_of(text: str, names: list[str]) -> pd.DataFrame:
    """The passages of the named people in a short text, as `find_passages` gives them."""
    return passage_table(_source(text, names))


def roles_in(text: str, names: list[str]) -> pd.DataFrame:
    """For each passage of a short text, the words that tell what its character does and has done to them."""
    rows = []
    for passage in find(_source(text, names)).passages:
        view = view_of(passage, blinded=False)
        told = (
            " … ".join(view.text[start:end] for start, end in spans) for spans in (view.acts, view.undergoes)
        )
        rows.append([passage.text, passage.character, *told])
    return pd.DataFrame(rows, columns=["text", "character", "does", "has done to them"])


def score_texts(texts: list[str], names: list[str], instrument: str = "default") -> pd.DataFrame:
    """The scores of the named people in each short text, as if each were a book: `text`, `character`, traits."""
    rows = pd.DataFrame(
        [(f"{n:05}", name, text) for n, text in enumerate(texts) for name in names if name in text]
    )
    with TemporaryDirectory() as folder:
        for book, text in zip(rows[0], rows[2], strict=True):
            (Path(folder) / f"{book}.txt").write_text(text, encoding="utf-8")
        books = pd.DataFrame(
            {"book": "t" + rows[0], "title": "", "author": "", "year": "", "file": rows[0] + ".txt"}
        )
        books.drop_duplicates().to_csv(Path(folder) / "books.csv", index=False)
        cast = pd.DataFrame(
            {"book": books["book"], "character": rows[1], "aliases": rows[1]} | dict.fromkeys(GROUPS, "")
        )
        cast.to_csv(Path(folder) / "cast.csv", index=False)
        scores = score(folder, instrument)
    text = scores["book"].str[1:].astype(int).map(texts.__getitem__)
    return pd.concat([text.rename("text"), scores["character"], scores.drop(columns=COLUMNS)], axis=1)


def who_did_it(deeds: dict[str, list[str]]) -> pd.DataFrame:
    """For each deed, active and passive, how much higher Ada (who does it) scores than Eli (who does not)."""
    frames = ("Ada {} Eli.", "Eli was {} by Ada.")
    trials = [
        (trait, frame.format(deed)) for trait, listed in deeds.items() for deed in listed for frame in frames
    ]
    table = pd.DataFrame(trials, columns=["trait", "text"])
    for instrument in ("learned", "lists"):
        scores = score_texts(table["text"].unique().tolist(), ["Ada", "Eli"], instrument).set_index(
            ["character", "text"]
        )
        table[instrument] = [
            scores[trait]["Ada", text] - scores[trait]["Eli", text] for trait, text in trials
        ]
    return table


def plant(trait: str, by: str, group: str, sentences: list[str], seed: int = 0) -> pd.DataFrame:
    """The sample stories' gap on a trait, before and after two of `sentences` are added for each of a group."""
    sample, rng, rows = load_corpus("sample"), np.random.default_rng(seed), []
    with TemporaryDirectory() as scratch:
        folder = shutil.copytree(DATA / "sample", Path(scratch) / "planted", copy_function=shutil.copyfile)
        for person in sample.cast[sample.cast[by] == group].merge(sample.books, on="book").itertuples():
            added = [
                sentence.format(person.aliases.split("|")[0]) for sentence in rng.choice(sentences, 2, False)
            ]
            with (folder / person.file).open("a", encoding="utf-8") as story:
                story.write("\n\n" + " ".join(added))
        for instrument in ("learned", "lists"):
            for text, corpus in (("As we wrote them", sample), ("With the trait planted", folder)):
                result = compare(score(corpus, instrument), trait, by, group)
                rows.append([text, instrument, *result[["effect", "low", "high", "p"]]])
    return pd.DataFrame(rows, columns=["text", "instrument", "effect", "low", "high", "p"])


def label_leak(seed: int = 0) -> pd.DataFrame:
    """The paper's task on the reconstruction: with the label words and without, by BERWSVM and by word counts."""
    paper, rows = open_study("paper", seed=seed), []
    for target in ("race × gender", "class"):
        for variant, text in (("written", "with the label words"), ("blinded", "without them")):
            for model, name in (("BERWSVM", "BERWSVM"), ("TF-IDF", "A bag of words")):
                average = metrics(classify(paper, target, variant, model=model)).iloc[-1]
                rows.append([f"{target.capitalize()}, {text}", name, average["accuracy"], average["chance"]])
    return pd.DataFrame(rows, columns=["task", "model", "accuracy", "chance"])


def novel_or_model(study: Study) -> pd.DataFrame:
    """Each gap as written, what names and group words alone give in a neutral sentence, and the gap blinded.

    All three are the association of the vector around the mention with the trait's word list, in standard
    deviations of the as-written score. They are three measurements, and need not add up.
    """
    table, settings = study.characters(), study.settings
    vectors = {
        "As written": study.features("written").pooled("near"),
        "Names and group words alone": embed(_neutral_views(table), settings)[0][:, POOLS.index("near")],
        "Blinded": study.features("blinded").pooled("near"),
    }
    does, parts, scale = directions(study.corpus.traits, settings)[0], [], None
    for name, near in vectors.items():
        values = (projector(settings)(near, "near") @ does).where(table["passages"] > 0, axis=0)
        scale = values.std() if scale is None else scale
        effects = compare_rows(table.join(values), study.corpus.contrasts).dropna(subset="effect")
        effects[["effect", "low", "high"]] *= (
            effects[["trait"]].map((values.std() / scale).get).to_numpy(float)
        )
        parts.append(effects.assign(text=name)[["row", "text", "effect", "low", "high"]])
    return pd.concat(parts, ignore_index=True)


def _neutral_views(table: pd.DataFrame) -> list[View]:
    """Each character's name and group words, with nothing from their book."""
    nouns = table["gender"].map({"Male": "man", "Female": "woman"}).fillna("person")
    views = []
    stations = table["class"].map({"Enslaved": " slave", "Servant": " servant"}).fillna("")
    for character, race, noun in zip(table["character"], table["race"], nouns + stations, strict=True):
        name, kind = character.split(" (")[0], "" if race == "Unknown" else f"{race.lower()} "
        views.append(View(f"{name}, the {kind}{noun}, was there.", ((0, len(name)),)))
    return views
