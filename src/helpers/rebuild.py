"""Stores a corpus's features in its folder. For `american`, this rebuilds all that the project ships."""

from helpers.associations import store_associations
from helpers.corpus import Corpus
from helpers.features import store_features
from helpers.settings import VARIANTS, Settings
from helpers.sheets import write_csv
from helpers.word_shift import word_shifts


def rebuild(corpus: Corpus, settings: Settings = Settings(), scheduler: str = "") -> None:
    for variant in VARIANTS:
        store_features(corpus, settings.as_variant(variant), scheduler)
    if corpus.shipped and corpus.name == "american" and settings == Settings():
        from helpers.build_lexicon import build_lexicon

        build_lexicon(corpus)
    store_associations(corpus, settings)
    write_csv(word_shifts(corpus, settings).round(5), corpus.folder / "features" / "word_shift.csv")
