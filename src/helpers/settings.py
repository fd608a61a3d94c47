"""The choices that decide a character's vectors."""

from dataclasses import dataclass, replace
from pathlib import Path

from helpers.messages import Refusal, unknown
from helpers.passages import LIMIT

BERT = "google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594"
MINILM = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
BERT_LAYER = 10  # the last two layers cost a sixth of the time and add no validity
PRECISIONS = ("auto", "int8", "bf16", "fp32")
VARIANTS = ("blinded", "written", "narration", "second encoder")
_VARIANT_LIMIT = 12


@dataclass(frozen=True)
class Settings:
    """`model` is a Hugging Face name, with @revision if wanted, or a folder. Layer 0 means our choice."""

    model: str = BERT
    layer: int = 0
    precision: str = "auto"
    passages: int = LIMIT
    variant: str = "blinded"

    def __post_init__(self) -> None:
        if self.model in ("", "bert-base-uncased", BERT.partition("@")[0]):
            object.__setattr__(self, "model", BERT)
        if self.model == BERT and not self.layer:
            object.__setattr__(self, "layer", BERT_LAYER)
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        if self.variant not in VARIANTS:
            raise unknown("variant", self.variant, VARIANTS)
        if self.passages < 1 or self.layer < 0:
            raise Refusal("The number of passages must be 1 or more, and the layer cannot be negative.")

    @property
    def is_our_bert(self) -> bool:
        """Whether vectors lie in the space of the shipped lexicon and features."""
        return (self.model, self.layer) == (BERT, BERT_LAYER)

    @property
    def encoder_name(self) -> str:
        """The model, revision and layer, in words. Of a folder, only its name is given away."""
        name, _, revision = Path(self.model).name.partition("@")
        return f"{name}{f', revision {revision[:7]}' * bool(revision)}, layer {self.layer or 'last'}"

    @property
    def limit(self) -> int:
        """Passages encoded for a character. A variant that needs its own encoding takes fewer."""
        return (
            self.passages if self.variant in ("blinded", "narration") else min(self.passages, _VARIANT_LIMIT)
        )

    def as_variant(self, variant: str) -> "Settings":
        if variant == "second encoder":
            return replace(self, model=MINILM, layer=0, variant=variant)
        return replace(self, variant=variant)
