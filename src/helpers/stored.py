"""Features stored in a corpus's folder, so that it can be studied without its texts or a model."""

import io
import zipfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from helpers.book_features import Arrays
from helpers.paths import replacing
from helpers.settings import Settings

# Steps to a standard deviation. Rounding adds 0.1% to the variance of the main vectors, and 2% to a variant's.
_FINE, _COARSE = 8, 2


def stored_path(folder: Path, settings: Settings) -> Path:
    return folder / "features" / f"{settings.variant.replace(' ', '_')}.npz"


def write_arrays(path: Path, arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """An .npz file, compressed harder than NumPy does and without the time of writing."""
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, array in arrays:
            np.save(buffer := io.BytesIO(), array)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), buffer.getvalue(), zipfile.ZIP_DEFLATED, 9)


def write_stored(folder: Path, settings: Settings, books: Iterable[tuple[str, Arrays]]) -> None:
    steps = _FINE if settings.variant == "blinded" else _COARSE
    packed = ((f"{key}/{name}", a) for key, arrays in books for name, a in _packed(arrays, steps).items())
    write_arrays(stored_path(folder, settings), packed)


def _packed(arrays: Arrays, steps: int) -> Arrays:
    """Vectors as small whole numbers about the book's mean, and word numbers as gaps: both compress well."""
    vectors, weights = arrays["vectors"].astype(np.float32), arrays["weights"][..., None]
    mean = ((vectors * weights).sum(0) / weights.sum(0).clip(1e-9)).astype(np.float16)
    deviations = (vectors - mean) * (weights > 0)
    spread = np.sqrt((deviations**2).sum(-1, keepdims=True) / max(vectors.shape[-1], 1))
    step = np.maximum(spread / steps, np.abs(deviations).max(-1, keepdims=True, initial=1e-4) / 127)
    gaps = np.diff(arrays["counts"][0], prepend=0).astype(np.int32)
    planes = np.stack([gaps, arrays["counts"][1]]).view(np.uint8).reshape(2, -1, 4).transpose(0, 2, 1).copy()
    return arrays | {
        "vectors": np.round(deviations / step).astype(np.int8),
        "mean": mean,
        "step": step,
        "counts": planes,
    }


def stored_keys(folder: Path, settings: Settings) -> frozenset[str]:
    path = stored_path(folder, settings)
    return _keys(path, path.stat().st_mtime_ns) if path.is_file() else frozenset()


@lru_cache(maxsize=16)
def _keys(path: Path, modified: int) -> frozenset[str]:
    with np.load(path) as archive:
        return frozenset(name.partition("/")[0] for name in archive.files)


def read_stored(folder: Path, settings: Settings, keys: dict[str, str]) -> dict[str, Arrays]:
    """The arrays of each book in `keys`."""
    if not keys:
        return {}
    books: dict[str, Arrays] = {key: {} for key in keys.values()}
    with np.load(stored_path(folder, settings)) as archive:
        for key, _, name in (member.partition("/") for member in archive.files):
            if key in books:
                books[key][name] = archive[f"{key}/{name}"]
    for arrays in books.values():
        vectors = arrays["vectors"] * arrays.pop("step") + arrays.pop("mean")
        arrays["vectors"] = (vectors * (arrays["weights"][..., None] > 0)).astype(np.float16)
        gaps, counts = arrays["counts"].transpose(0, 2, 1).copy().view(np.int32)[..., 0]
        arrays["counts"] = np.stack([gaps.cumsum(dtype=np.int32), counts])
    return {book: books[key] for book, key in keys.items()}
