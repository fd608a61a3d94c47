"""The encoder: sentences in, a vector for each word piece out, on the fastest hardware at hand."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from joblib import Parallel, delayed

from helpers import packed_bert
from helpers.messages import Refusal
from helpers.paths import DATA
from helpers.settings import BERT, Settings

_GPU_BATCH_TOKENS = 16_384
_loading = threading.Lock()


class Encoded(NamedTuple):
    index: int  # type: ignore[assignment]  # the sentence's place in the input
    offsets: np.ndarray  # (pieces, 2): each piece's span in the sentence, empty for [CLS] and [SEP]
    vectors: np.ndarray  # (pieces, dimensions)


def load_encoder(settings: Settings) -> "Encoder":
    """The encoder for these settings, loaded once in a process."""
    with _loading:
        return _load(settings.model, settings.layer, settings.precision)


@lru_cache(maxsize=2)
def _load(model: str, layer: int, precision: str) -> "Encoder":
    return Encoder(model, layer, precision)


def _device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _best_precision(device: str, may_be_int8: bool) -> str:
    if device != "cpu":
        return (
            "bf16" if device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
        )
    has = torch.cpu.get_capabilities().get
    # Without VNNI, int8 sums overflow; without bf16 instructions, bf16 is slower than fp32.
    if may_be_int8 and (has("avx512_vnni") or has("avx_vnni")):
        return "int8"
    return "bf16" if has("avx512_bf16") else "fp32"


class Encoder:
    def __init__(self, name: str, layer: int, precision: str) -> None:
        self.tokenizer, model = _pretrained(name)
        depth = model.config.num_hidden_layers
        if layer > depth:
            raise Refusal(f"The model '{name}' has {depth} layers, so layer {layer} cannot be read.")
        self.layer, self.device, self._threads = layer or depth, _device(), torch.get_num_threads()
        self._longest = min(self.tokenizer.model_max_length, 512)
        on_x86 = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")
        packs = self.device == "cpu" and bool(on_x86) and packed_bert.suits(model)
        # int8 is chosen unasked only for the model on which its agreement with fp32 has been measured.
        self.precision = (
            precision if precision != "auto" else _best_precision(self.device, packs and name == BERT)
        )
        if self.precision == "int8" and _best_precision(self.device, packs) != "int8":
            raise Refusal("int8 needs a BERT model on a processor with VNNI. Use the precision 'auto'.")
        self._forward: Any
        if packs:
            lines = (DATA / "calibration.txt").read_text(encoding="utf-8").splitlines()
            with torch.inference_mode():
                calibration = sorted(self.tokenizer(lines)["input_ids"], key=len)
                self._forward = packed_bert.PackedBert(model, self.layer, self.precision, calibration)
        else:
            self._model = model.to(self.device, torch.bfloat16 if self.precision == "bf16" else torch.float32)
            self._forward = self._padded

    def _padded(self, batch: list[list[int]]) -> torch.Tensor:
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in batch], batch_first=True)
        mask = (torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in batch])[:, None]).to(
            self.device
        )
        output = self._model(ids.to(self.device), attention_mask=mask.long(), output_hidden_states=True)
        return output.hidden_states[self.layer][mask]

    def encode(self, sentences: Sequence[str]) -> Iterator[list[Encoded]]:
        """Batches of encoded sentences, longest first. Past the model's limit a sentence is cut short."""
        if not sentences:
            return
        with _loading:  # a tokenizer is not safe to share between threads
            pieces = self.tokenizer(
                list(sentences), truncation=True, max_length=self._longest, return_offsets_mapping=True
            )
        ids, offsets = pieces["input_ids"], pieces["offset_mapping"]
        threads = self._threads

        def run(batch: list[int]) -> list[Encoded]:
            # A batch to a core beats all cores on one batch: none of them waits for another.
            torch.set_num_threads(1 if side_by_side else threads)
            with torch.inference_mode():
                vectors = self._forward([ids[at] for at in batch]).cpu().float().numpy()
            parts = np.split(vectors, np.cumsum([len(ids[at]) for at in batch])[:-1])
            return [Encoded(at, np.array(offsets[at]), part) for at, part in zip(batch, parts, strict=True)]

        size = packed_bert.BATCH_TOKENS if self.device == "cpu" else _GPU_BATCH_TOKENS
        batches = list(_batches([len(row) for row in ids], size))
        side_by_side = self.device == "cpu" and len(batches) >= threads
        workers = Parallel(threads if side_by_side else 1, backend="threading", return_as="generator")
        try:
            yield from workers(map(delayed(run), batches))
        finally:
            torch.set_num_threads(threads)


def _batches(lengths: list[int], tokens: int) -> Iterator[list[int]]:
    batch, total = list[int](), 0
    for at in sorted(range(len(lengths)), key=lambda at: -lengths[at]):
        if batch and total + lengths[at] > tokens:
            yield batch
            batch, total = [], 0
        batch.append(at)
        total += lengths[at]
    yield batch


def _pretrained(name: str) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source, _, revision = name.rpartition("@") if "@" in name.rsplit("/")[-1] else (name, "", "main")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            source, revision=revision, trust_remote_code=False
        )
        model = transformers.AutoModel.from_pretrained(
            source, revision=revision, dtype=torch.float32, trust_remote_code=False
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise Refusal(
            f"The model '{source}' could not be loaded: {str(error).splitlines()[0][:200]}\n"
            "Give a Hugging Face encoder's name or a folder that holds one. The first use of a name needs the internet."
        ) from error
    if model.config.is_encoder_decoder:
        raise Refusal(f"The model '{source}' has a decoder too. Give a plain encoder, such as roberta-base.")
    return tokenizer, model.eval()
