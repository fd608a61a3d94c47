import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def texts():
    folder = Path(os.environ.get("PORTRAYAL_TEXTS") or "missing")
    if not (folder / "pg203.txt").exists():
        pytest.skip("needs the 64 books: set PORTRAYAL_TEXTS to their folder")
    return folder


@pytest.fixture(scope="session")
def shared():
    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name}, which the project does not ship")
        return SHARED / name

    return find
