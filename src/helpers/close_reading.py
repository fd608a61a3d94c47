"""From a number back to the passages behind it. Everything here is a table; `cards` shows them."""

from operator import attrgetter

import numpy as np
import pandas as pd
from scipy import sparse

from helpers.associations import passage_associations
from helpers.bias import stereotype_percentiles
from helpers.book_features import CHANNELS, words_by_channel
from helpers.comparisons import Grouping
from helpers.corpus import GROUPS
from helpers.findings import compare_rows
from helpers.grammar import ACTS, UNDERGOES
from helpers.lexicon import load_lexicon
from helpers.messages import Refusal, unknown
from helpers.passages import find, sentence_key, sources
from helpers.scores import KEY, teachers
from helpers.settings import Settings
from helpers.study import Study, open_study
from helpers.validity import validity
from helpers.vectors import view_of
from helpers.word_lists import directions, list_scores


def readable(study: Study) -> tuple[Study, str]:
    """This study if its texts are here; if not, the sample stories, and a sentence on how to get the books."""
    if study.corpus.has_texts:
        return study, f"The passages shown come from the corpus '{study.corpus.name}'."
    return open_study("sample", seed=study.seed), (
        f"The texts of '{study.corpus.name}' are not on this machine, so the passages shown come from the sample"
        f" stories. To get the books, run: portrayal fetch {study.corpus.name}"
    )


class Reader:
    """All the passages of a study, found once, and ready to be ranked on any trait."""

    def __init__(self, study: Study) -> None:
        row_of, weights = load_lexicon().row_of, np.tile(load_lexicon().weights, 3)
        fields = ["character", "chapter", "voice", "start", "end", "text", "blinded"]
        rows, columns, ends = [], list[int](), [0]
        for source in sources(study.corpus):
            for passage in find(source).passages:
                for channel, told in enumerate(words_by_channel(view_of(passage))):
                    columns += sorted(
                        {channel * len(row_of) + row_of[word] for word in told if word in row_of}
                    )
                ends.append(len(columns))
                mentions, place = (
                    [passage.people[at] for at in passage.own],
                    passage.start / (len(source.text) or 1),
                )
                rows.append([source.book, *attrgetter(*fields)(passage), mentions, place])
        table = pd.DataFrame(rows, columns=["book", *fields, "mentions", "place"])
        self.study, self.passages = study, table.merge(study.characters(), "left", KEY)
        self._words = sparse.csr_array((weights[columns], columns, ends), shape=(len(rows), len(weights)))

    def pulls(self, trait: str) -> np.ndarray:
        """How far each passage's words pull its character toward a trait, in standard deviations of passages."""
        study, lexicon = self.study, load_lexicon()
        instruments = study.scores().attrs["instruments"]
        if trait not in instruments:
            raise unknown("trait", trait, instruments)
        if instruments[trait] == "learned":
            models = [teacher.model for teacher in teachers(study.corpus, study.settings)]
            effects = next(model for model in models if trait in model.traits).word_effects(trait)
        else:
            poles = directions(study.corpus.traits[study.corpus.traits["trait"] == trait], Settings())
            does, undergoes = (
                (lexicon.vectors - lexicon.word_centre) @ pole[trait].to_numpy() for pole in poles
            )
            effects = {"about": does / 2, ACTS: does, UNDERGOES: undergoes}
        pull = self._words @ np.concatenate([effects[channel] for channel in CHANNELS[:3]])
        pull /= np.sqrt(self._words.sum(1)).clip(1)  # or the longest sentences would always come first
        return (pull - pull.mean()) / (pull.std() or 1) if len(pull) else pull

    def behind(
        self, trait: str, by: str = "character", label: str = "", book: str = "", each: int = 2
    ) -> pd.DataFrame:
        """For a group, a book or a character: the strongest passages, typical ones, and counter-examples."""
        table = self.passages.assign(pull=self.pulls(trait))
        for column, wanted in ((by, label), ("book", book)):
            if wanted and len(table):
                grouping = Grouping(table, column)
                if not grouping.among(wanted.split("|")).any():
                    raise unknown(column, wanted, grouping.names)
                table = table[grouping.among(wanted.split("|"))]
        ranked = table.sort_values("pull", ascending=False, kind="stable")
        middle = max((len(ranked) - each) // 2, 0)
        kinds = {
            "Strongest": ranked[:each],
            "Typical": ranked[middle : middle + each],
            "Counter-example": ranked[-each:],
        }
        chosen = pd.concat([rows.assign(kind=f"{kind}, {trait}") for kind, rows in kinds.items()])
        return chosen[~chosen.index.duplicated()]

    def _rows_of(self, book: str, character: str) -> np.ndarray:
        return ((self.passages["book"] == book) & (self.passages["character"] == character)).to_numpy()

    def leading(self) -> tuple[str, str]:
        """The book and name of the character with the most passages."""
        table = self.study.characters()
        return tuple(table.loc[table["passages"].idxmax(), KEY])

    def labels(self, book: str, character: str) -> pd.DataFrame:
        """A character's labels, each with what the cast records of its basis, and the sentence its cue is from."""
        cast = self.study.corpus.cast.set_index(KEY)
        if (book, character) not in cast.index:
            raise unknown("character", f"{book}: {character}", map(": ".join, cast.index))
        row, rows = cast.loc[(book, character)], []
        texts = self.passages["text"][self.passages["book"] == book].str.replace(r"\s+", " ", regex=True)
        for name in GROUPS:
            basis, cue, evidence = (row.get(f"{name}_{kind}", "") for kind in ("basis", "cue", "evidence"))
            found = texts[texts.str.contains(cue, regex=False)].tolist() if cue else []
            rows.append([name, row[name], basis, evidence or (found[0] if found else cue)])
        return pd.DataFrame(rows, columns=["grouping", "label", "basis", "evidence"])

    def profile(self, book: str, character: str) -> pd.DataFrame:
        """A character's score on each trait, in standard deviations from the corpus's mean, and a 95% range.

        The range is how far ratings lay from out-of-fold scores in the American books: sqrt(1 - r²) each way,
        around the score drawn toward the mean by its agreement r. An unvalidated trait has none.
        """
        scores = self.study.scores().set_index(KEY)
        used = scores.attrs["instruments"]
        standard = ((scores[list(used)] - scores[list(used)].mean()) / scores[list(used)].std()).loc[
            (book, character)
        ]
        r = (
            validity(self.study)
            .set_index(["trait", "instrument"])["agreement"]
            .loc[list(used.items())]
            .to_numpy(float)
        )
        estimate, reach = standard.to_numpy(float) * np.nan_to_num(r, nan=1), 1.96 * np.sqrt(1 - r**2)
        names = [
            trait + " (unvalidated)" * bool(np.isnan(known)) for trait, known in zip(used, r, strict=True)
        ]
        table = pd.DataFrame(
            {"trait": names, "score": estimate, "low": estimate - reach, "high": estimate + reach}
        )
        return table.dropna(subset="score").sort_values("score", ascending=False, ignore_index=True)

    def arc(self, book: str, character: str, trait: str) -> pd.DataFrame:
        """The mean pull of a character's passages in up to ten stretches of the book, with 95% intervals."""
        table = self.passages.assign(pull=self.pulls(trait))[self._rows_of(book, character)]
        stretch = np.arange(len(table)) * int(np.clip(len(table) // 4, 1, 10)) // max(len(table), 1)
        arc = table.groupby(stretch).agg(
            percent=("place", "mean"), pull=("pull", "mean"), passages=("pull", "size")
        )
        reach = 1.96 / np.sqrt(arc["passages"])
        return arc.assign(percent=100 * arc["percent"], low=arc["pull"] - reach, high=arc["pull"] + reach)

    def share_matched(self) -> float:
        """The share of the encoded sentences that these texts still have: under 1 for a revised edition."""
        encoded = passage_associations(self.study.corpus, self.study.settings)["key"]
        return float(encoded.isin(self.passages["text"].map(sentence_key)).mean())


def defiant(study: Study, most: int = 10) -> pd.DataFrame:
    """The characters who score lowest on their own group's trait, among the better-attested half."""
    table = stereotype_percentiles(study.scores(), study.corpus.contrasts)
    table = table[table["passages"] >= table["passages"].median()]
    parts = [
        table[[*KEY, "passages"]].assign(
            group=table[by], trait=table[f"{by}_trait"], percentile=100 * table[f"{by}_part"]
        )[table[by] != "Unknown"]
        for by in GROUPS
    ]
    ranked = pd.concat(parts).dropna(subset="percentile").sort_values("percentile", kind="stable")
    return ranked.groupby("group").head(2).head(most).round(1).reset_index(drop=True)


def try_words(study: Study, high: str, low: str = "") -> pd.DataFrame:
    """Every group against the rest on a new word list, typed as words with commas between. It is unvalidated."""
    poles = {"high": high, "low": low}
    entries = [
        (pole, word.strip()) for pole, typed in poles.items() for word in typed.split(",") if word.strip()
    ]
    if not any(pole == "high" for pole, _ in entries):
        raise Refusal("A word list needs a word for its high pole. Type some, with commas between.")
    traits = pd.DataFrame(entries, columns=["pole", "word"]).assign(trait="new list")
    table = study.characters()
    table = table.join(
        list_scores(study.features(), traits, study.settings).where(table["passages"] > 0, axis=0)
    )
    groups = [(by, group, "", "new list") for by in GROUPS for group in sorted(set(table[by]) - {"Unknown"})]
    results = compare_rows(table, pd.DataFrame(groups, columns=["by", "group", "against", "trait"]))
    return results[["group", "effect", "low", "high", "p_corrected", "characters_group", "authors"]]
