"""The steps of the workbook: text, cast, passages, vectors, scores, comparisons, figures.

Each is imported when first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "read_book": "text",
    "write_cast": "cast",
    "fetch_texts": "fetch",
    "load_corpus": "corpus",
    "find_passages": "passages",
    "Settings": "settings",
    "load_features": "features",
    "score": "scores",
    "compare": "comparisons",
    "classic_ceat": "ceat",
    "BERWSVM": "berwsvm",
    "BERWSVR": "berwsvm",
    "open_study": "study",
    "methods_paragraph": "methods",
    "say": "publish",
    "show": "publish",
    "Refusal": "messages",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'helpers' has no attribute '{name}'")
    return getattr(import_module(f"helpers.{_HOMES[name]}"), name)
