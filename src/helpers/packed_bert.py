"""BERT's forward pass on a processor, without padding and in the narrowest arithmetic that keeps its vectors.

Weights are laid out once for oneDNN. In int8 every scale is fixed beforehand on sentences of our own, so a
sentence's vectors never depend on what else is in its batch. Two things keep int8 true to fp32: each input
channel has its own scale (SmoothQuant, Xiao et al. 2023), and the few feed-forward units that fire far
above the rest stay in floating point.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Step = Callable[[Tensor], Tensor]
Weights = tuple[Tensor, Tensor]

BATCH_TOKENS = 1024  # a batch's activations then stay in the processor's cache
_SMOOTHING = 0.8  # how much of a channel's range is moved into the weights
_HEADROOM = 1.2  # for values beyond those seen in calibration
_LOUD_UNITS = 32
_GELU_FLOOR = -0.17


def suits(model: Any) -> bool:
    """Whether this is a standard BERT; any other encoder runs through transformers' own forward pass."""
    config = model.config
    plain = getattr(config, "position_embedding_type", "absolute") == "absolute" and not config.is_decoder
    return config.model_type == "bert" and config.hidden_act == "gelu" and plain


class PackedBert:
    """Called on token ids sorted by length, gives the vectors of all their tokens, one sentence after another."""

    def __init__(self, model: Any, layers: int, precision: str, calibration: Sequence[Sequence[int]]) -> None:
        self._embeddings, self._heads = model.embeddings, model.config.num_attention_heads
        self._dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        self._layers = []
        seen, lengths = self._embed(calibration), [len(ids) for ids in calibration]
        for layer in model.encoder.layer[:layers]:
            own = layer.attention.self
            qkv, out = _weights(own.query, own.key, own.value), _weights(layer.attention.output.dense)
            up, down = _weights(layer.intermediate.dense), _weights(layer.output.dense)
            norms = layer.attention.output.LayerNorm, layer.output.LayerNorm
            if precision != "int8":
                steps = self._float(qkv), self._float(out), self._float_feed_forward(up, down)
                self._layers.append((*steps, *(norm.to(self._dtype) for norm in norms)))
                continue
            # Each step is calibrated on what the steps before it, already in int8, really give it.
            project = _int8(qkv, seen)
            attended = self._attend(project(seen), lengths)
            mix = _int8(out, attended)
            seen = norms[0](mix(attended).add_(seen))
            feed_forward = _int8_feed_forward(up, down, seen)
            seen = norms[1](feed_forward(seen))
            self._layers.append((project, mix, feed_forward, *norms))

    def __call__(self, batch: Sequence[Sequence[int]]) -> Tensor:
        x, lengths = self._embed(batch), [len(ids) for ids in batch]
        # oneDNN compiles a kernel for each number of rows, so that number is rounded up.
        x = functional.pad(x, (0, 0, 0, -len(x) % 64))
        for project, mix, feed_forward, first_norm, second_norm in self._layers:
            x = first_norm(mix(self._attend(project(x), lengths)).add_(x))
            x = second_norm(feed_forward(x))
        return x[: sum(lengths)]

    def _embed(self, batch: Sequence[Sequence[int]]) -> Tensor:
        groups = [torch.tensor(list(group)) for _, group in groupby(batch, len)]
        return torch.cat([self._embeddings(ids).flatten(0, 1) for ids in groups]).to(self._dtype)

    def _attend(self, qkv: Tensor, lengths: list[int]) -> Tensor:
        """Attention within each sentence, for all sentences of one length at once."""
        attended, at = qkv.new_zeros(len(qkv), qkv.shape[1] // 3), 0
        for length, group in groupby(lengths):
            count = len(list(group))
            rows = slice(at, at := at + count * length)
            query, key, value = qkv[rows].view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            heads = functional.scaled_dot_product_attention(query, key, value)
            attended[rows].view(count, length, self._heads, -1).copy_(heads.transpose(1, 2))
        return attended

    def _float(self, weights: Weights, activation: str = "none") -> Step:
        weight, bias = (part.to(self._dtype) for part in weights)
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, BATCH_TOKENS)
        return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, activation, [], "none")

    def _float_feed_forward(self, up: Weights, down: Weights) -> Step:
        widen, narrow = self._float(up, "gelu"), self._float(down)
        return lambda x: narrow(widen(x)).add_(x)


def _weights(*linears: Any) -> Weights:
    return torch.cat([linear.weight for linear in linears]), torch.cat([linear.bias for linear in linears])


def _int8_product(weight: Tensor, bias: Tensor, mean: Tensor, zero: int) -> Callable[..., Tensor]:
    """(bytes - zero) times the weight, rounded to int8. The bias takes up the rounding's average error."""
    scale = weight.abs().amax(1).clamp(min=1e-12) / 127
    rounded = (weight / scale[:, None]).round_()
    bias = bias + weight @ mean - scale * (rounded @ (mean + zero))
    packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
    zeros = torch.zeros(len(scale), dtype=torch.long)

    def product(
        x: Tensor, step: float = 1.0, zero: int = 0, dtype: Any = torch.float32, then: str = "none"
    ) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise(
            x, 1.0, 0, packed, scale, zeros, bias, step, zero, dtype, then, [], "none"
        )

    return product


def _smoothed(weights: Weights, seen: Tensor) -> tuple[Step, Callable[..., Tensor]]:
    """A function from floats to bytes, and the product that such bytes go into."""
    weight, bias = weights
    low, high = seen.aminmax(dim=0)
    centre, reach = (low + high) / 2, (high - low) / 2
    reach = reach.clamp(min=reach.median())
    step = reach**_SMOOTHING / weight.abs().amax(0).clamp(min=1e-6) ** (1 - _SMOOTHING)
    step *= (reach / step).max() * _HEADROOM / 127
    gain, offset = 1 / step, 128.5 - centre / step  # the half makes truncation round
    product = _int8_product(weight * step, bias + weight @ centre, (seen.mean(0) - centre) / step, 128)
    return lambda x: torch.addcmul(offset, x, gain).clamp_(0, 255).to(torch.uint8), product


def _int8(weights: Weights, seen: Tensor) -> Step:
    to_bytes, product = _smoothed(weights, seen)
    return lambda x: product(to_bytes(x))


def _int8_feed_forward(up: Weights, down: Weights, seen: Tensor) -> Step:
    to_bytes, widen = _smoothed(up, seen)
    fired = widen(to_bytes(seen), then="gelu")
    peaks, order = fired.amax(0).sort(descending=True)
    loud = order[:_LOUD_UNITS]
    loud_up, loud_bias, loud_down = up[0][loud], up[1][loud], down[0][:, loud].T.contiguous()
    step = float(peaks[_LOUD_UNITS] * _HEADROOM - _GELU_FLOOR) / 255
    zero = round(-_GELU_FLOOR / step)
    narrow = _int8_product((down[0] * step).index_fill_(1, loud, 0), down[1], fired.mean(0) / step, zero)

    def feed_forward(x: Tensor) -> Tensor:
        quiet = narrow(widen(to_bytes(x), step, zero, None, "gelu"))
        return quiet.addmm_(functional.gelu(functional.linear(x, loud_up, loud_bias)), loud_down).add_(x)

    return feed_forward
