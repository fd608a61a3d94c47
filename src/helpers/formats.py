"""From the bytes of a file to its text."""

from pathlib import Path

from charset_normalizer import from_bytes

from helpers.messages import Refusal

MAX_BYTES = 50_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"{name} holds more than the limit of {MAX_BYTES // 10**6} MB. Split it into parts.")


def read_bytes(path: Path) -> bytes:
    """The content of a file that is within the size limit."""
    try:
        check_size(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path} cannot be read ({error.strerror}). Check its name and place.") from None


def decode(data: bytes, name: str) -> str:
    """UTF-8, UTF-16 or Windows bytes as text."""
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    if match is None or "\0" in (text := str(match)):
        raise Refusal(f"{name} is binary, or text in an unknown encoding. Save it as UTF-8 text.")
    return text.removeprefix("\ufeff")
