"""Get the texts of a corpus from a Project Gutenberg mirror."""

import os
import time
from pathlib import Path

import pandas as pd
import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from helpers.corpus import Corpus, corpus_path, find_text, is_shipped, read_books
from helpers.formats import check_size, decode
from helpers.gutenberg import is_whole
from helpers.messages import Refusal, log
from helpers.paths import replacing, texts_folder
from helpers.sheets import find_sheet

MIRROR = "https://gutenberg.pglaf.org"
_SILENCE_SECONDS = 30
_BOOK_SECONDS = 300
# Retry-After is not obeyed, since a mirror may ask for hours; the next run resumes instead.
_RETRY = Retry(
    3, backoff_factor=2, status_forcelist=[429, 500, 502, 503, 504], respect_retry_after_header=False
)
_GIVE_UP_AFTER = 3  # books in a row for which the mirror did not answer


def fetch_texts(corpus: Corpus | Path | str, mirror: str | None = None, pause: float = 2.0) -> pd.DataFrame:
    """Download each missing book that has a `gutenberg_id`, `pause` seconds apart.

    Returns `book,status,detail`. The status is `fetched` or `present`, with the file's path as its
    detail, or `skipped` or `failed`, with the reason.
    """
    mirror = (mirror or os.environ.get("PORTRAYAL_MIRROR") or MIRROR).rstrip("/")
    if not mirror.startswith(("http://", "https://")):
        raise Refusal(f"The mirror '{mirror}' is not a web address. Give one such as {MIRROR}.")
    if not 0 <= pause <= 3600:
        raise Refusal(f"A pause of {pause} seconds cannot be used. Give one from 0 to 3600.")
    folder = corpus_path(corpus)
    if folder.is_file() or (find_sheet(folder, "passages") and not find_sheet(folder, "books")):
        raise Refusal(f"{folder.name} is a table that holds its own passages, so it has no texts to fetch.")
    books = read_books(folder)
    home = texts_folder() if is_shipped(folder) else folder
    numbers = books.get("gutenberg_id", [pd.NA] * len(books))
    report, asked, unanswered = [], 0, 0
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        for book, file, number in zip(books.book, books.file, numbers, strict=True):
            if present := find_text(folder, file):
                report.append((book, "present", str(present)))
            elif pd.isna(number):
                report.append((book, "skipped", "It has no gutenberg_id."))
            elif unanswered >= _GIVE_UP_AFTER:
                report.append((book, "failed", f"Not tried: {mirror} does not answer. Try another mirror."))
            else:
                try:
                    target = _target(home, file)
                    time.sleep(pause if asked else 0)
                    asked += 1
                    log.info("Fetching %s", book)
                    data = _download(session, f"{mirror}/cache/epub/{number}/pg{number}.txt")
                    with replacing(target) as scratch:
                        scratch.write_bytes(data)
                    report.append((book, "fetched", str(target)))
                    unanswered = 0
                except requests.RequestException as error:
                    reason = f"{mirror} gave no whole answer ({type(error).__name__}). Try again later."
                    report.append((book, "failed", reason))
                    unanswered += 1
                except (Refusal, OSError) as error:
                    report.append((book, "failed", str(error)))
                    unanswered = 0
    return pd.DataFrame(report, columns=["book", "status", "detail"])


def _target(home: Path, file: str) -> Path:
    target = (home / file).resolve()
    if home.resolve() not in target.parents or target.exists():
        raise Refusal(f"'{file}' is not a new file inside {home}. Change it in books.csv.")
    return target


def _download(session: requests.Session, url: str) -> bytes:
    data, deadline = bytearray(), time.monotonic() + _BOOK_SECONDS
    with session.get(url, stream=True, timeout=_SILENCE_SECONDS) as response:
        if response.status_code != 200:
            raise Refusal(f"{url} gave HTTP {response.status_code}. Check the gutenberg_id and the mirror.")
        for chunk in response.iter_content(16_384):
            data += chunk
            check_size(url, len(data))
            if time.monotonic() > deadline:
                raise requests.Timeout
    if not is_whole(decode(bytes(data), url)):
        raise Refusal(f"{url} is not a whole Project Gutenberg text. Try again, or try another mirror.")
    return bytes(data)
