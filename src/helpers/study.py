"""A study: one corpus with one set of choices. Every notebook opens one and hands it to each step."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from helpers.corpus import GROUPS, Corpus, load_corpus
from helpers.features import Features, load_features
from helpers.publish import Exhibits
from helpers.scores import COLUMNS, KEY, characters, score
from helpers.settings import Settings


@dataclass(frozen=True, eq=False)
class Study:
    corpus: Corpus
    settings: Settings = Settings()
    seed: int = 0
    scheduler: str = ""
    figures: Path | str = ""
    _tables: dict[object, pd.DataFrame] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"{self.corpus}. {provenance(self.settings, self.seed)}"

    @property
    def as_in_paper(self) -> bool:
        """The reconstruction is studied as the paper did: text as written, random folds, race × gender."""
        return self.corpus.shipped and self.corpus.name == "paper"

    @property
    def exhibits(self) -> Exhibits:
        stamp = (
            "A reconstruction built to the paper's description, not the paper's own data." * self.as_in_paper
        )
        return Exhibits(self.figures, self.corpus.name, stamp, provenance(self.settings, self.seed))

    def _settings(self, variant: str | None) -> Settings:
        return self.settings.as_variant(variant) if variant else self.settings

    def features(self, variant: str | None = None) -> Features:
        return load_features(self.corpus, self._settings(variant), None, self.scheduler)

    def characters(self) -> pd.DataFrame:
        """Each character's book, labels and number of passages."""
        if "characters" not in self._tables:
            self._tables["characters"] = characters(self.corpus, self.features())
        return self._tables["characters"].copy()

    def scores(
        self, instrument: str = "default", variant: str | None = None, terms: bool = False
    ) -> pd.DataFrame:
        key = instrument, self._settings(variant), terms
        if key not in self._tables:
            self._tables[key] = score(self.corpus, instrument, key[1], self.scheduler, terms)
        return self._tables[key].copy()

    def ratings(self) -> pd.DataFrame:
        """The ratings, in the form of a table of scores."""
        # Not from `characters`, which would hold the features of every book at once.
        labels = [*COLUMNS, *self.corpus.groupings[len(GROUPS) :]]
        return self.scores("lists")[labels].merge(self.corpus.ratings, on=KEY)


def provenance(settings: Settings, seed: int | None = None) -> str:
    text = "as written" if settings.variant == "written" else settings.variant
    pooling = f"up to {settings.limit} passages a character, pooled around the mention and by role"
    return f"Model {settings.encoder_name}; {text}; {pooling}{'' if seed is None else f'; seed {seed}'}."


def open_study(
    corpus: Corpus | Path | str = "american",
    figures: Path | str = "",
    seed: int = 0,
    model: str = "",
    scheduler: str = "",
    columns: dict[str, str] | None = None,
) -> Study:
    """Read the corpus's files as they now stand. Open it again after an edit; nothing is encoded twice."""
    study = Study(load_corpus(corpus, columns), Settings(model), seed, scheduler, figures)
    return replace(study, settings=study.settings.as_variant("written")) if study.as_in_paper else study
