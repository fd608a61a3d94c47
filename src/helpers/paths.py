"""Where things are kept, and how a file is replaced safely."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries data/ and notebooks/ inside the package; a checkout has them at its root.
_ROOT = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]
DATA = _ROOT / "data"
NOTEBOOKS = _ROOT / "notebooks"


def cache_folder() -> Path:
    """Where vectors are cached. It can be deleted at any time."""
    return Path(os.environ.get("PORTRAYAL_CACHE") or user_cache_path("portrayal"))


def texts_folder() -> Path:
    """Where book texts are looked for when they are not in their corpus's folder."""
    return Path(os.environ.get("PORTRAYAL_TEXTS") or user_data_path("portrayal") / "texts")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` on success, so that a kill never leaves half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
