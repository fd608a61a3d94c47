"""The machine's limit: the best rate at which it multiplies matrices, with nothing else to do."""

import timeit
from collections.abc import Callable

import torch
from joblib import Parallel, delayed

SHAPES = [(1024, 768, 3072), (1024, 3072, 768), (2048, 2048, 2048)]


def product(precision: str, rows: int, inner: int, columns: int) -> Callable[[], object]:
    x, weight = torch.randn(rows, inner), torch.randn(columns, inner)
    if precision == "int8":
        x, packed = x.to(torch.uint8), torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), None)
        rest = torch.ones(columns), torch.zeros(columns, dtype=torch.long), None, 1.0, 0, None, "none", [], ""
        return lambda: torch.ops.onednn.qlinear_pointwise(x, 1.0, 0, packed, *rest)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    x, packed = x.to(dtype), torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), rows)
    return lambda: torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], "")


def matrix_rate(precision: str, repeats: int = 20) -> float:
    """Billions of operations a second: the best of the shapes, with the cores on one product or on one each."""
    cores, rates = torch.get_num_threads(), []

    def work(multiply: Callable[[], object], threads: int) -> float:
        torch.set_num_threads(threads)
        return timeit.timeit(multiply, number=repeats)

    for shape in SHAPES:
        multiply, operations = product(precision, *shape), 2 * repeats * torch.Size(shape).numel() / 1e9
        for workers in (cores, 1, cores, 1):
            times = Parallel(workers, "threading")([delayed(work)(multiply, cores // workers)] * workers)
            rates.append(workers * operations / max(times))
    return max(rates)
