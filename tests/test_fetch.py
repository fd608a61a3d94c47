import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from helpers import corpus, fetch, formats
from helpers.messages import Refusal

BOOK = (
    b"*** START OF THE PROJECT GUTENBERG EBOOK SAIL ***\r\nAda mended the sail.\r\n"
    b"*** END OF THE PROJECT GUTENBERG EBOOK SAIL ***\r\n"
)


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A mirror on this machine. `answers[id]` lists its replies in turn; the last is repeated."""
    state = SimpleNamespace(answers={}, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            replies = state.answers.get(int(self.path.split("/")[3]), [(200, BOOK, 0)])
            status, body, missing = replies.pop(0) if len(replies) > 1 else replies[0]
            if status is None:
                return time.sleep(0.3)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + missing))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("PORTRAYAL_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PORTRAYAL_TEXTS", str(tmp_path / "texts"))
        monkeypatch.setattr(fetch, "_RETRY", fetch._RETRY.new(backoff_factor=0))
        yield state
        server.shutdown()


def shelf(tmp_path, *files):
    folder = tmp_path / "sample"
    folder.mkdir()
    rows = "".join(f"b{number},,,,{file},{number}\n" for number, file in enumerate(files, 1))
    (folder / "books.csv").write_text("book,title,author,year,file,gutenberg_id\n" + rows, encoding="utf-8")
    return folder


def test_books_are_fetched_once_with_a_pause_and_nothing_is_overwritten(tmp_path, mirror, monkeypatch):
    folder, pauses = shelf(tmp_path, "", "mine.txt", "sub/reef.txt"), []
    (folder / "mine.txt").write_bytes(b"edited")
    monkeypatch.setattr(fetch.time, "sleep", pauses.append)
    assert fetch.fetch_texts(folder).status.tolist() == ["fetched", "present", "fetched"]
    assert fetch.fetch_texts(folder).status.tolist() == ["present"] * 3
    assert mirror.asked == ["/cache/epub/1/pg1.txt", "/cache/epub/3/pg3.txt"] and pauses == [0, 2.0]
    assert [(folder / name).read_bytes() for name in ("pg1.txt", "mine.txt")] == [BOOK, b"edited"]


def test_a_shipped_corpus_is_fetched_into_the_texts_folder(tmp_path, mirror, monkeypatch):
    shelf(tmp_path, "")
    monkeypatch.setattr(corpus, "DATA", tmp_path)
    fetch.fetch_texts("sample", pause=0)
    assert (tmp_path / "texts" / "pg1.txt").read_bytes() == BOOK


@pytest.mark.parametrize(
    "reply",
    [
        (404, b"Not here", 0),
        (503, b"Busy", 0),
        (200, b"<html>Please sign in</html>", 0),
        (200, BOOK[:70], 0),
        (200, BOOK, 500),
        (200, BOOK * 100, 0),
    ],
)
def test_a_bad_answer_is_never_kept_and_the_next_run_resumes(tmp_path, mirror, monkeypatch, reply):
    monkeypatch.setattr(formats, "MAX_BYTES", 5000)
    folder, mirror.answers[1] = shelf(tmp_path, "", ""), [reply]
    assert fetch.fetch_texts(folder, pause=0).status.tolist() == ["failed", "fetched"]
    assert sorted(path.name for path in folder.iterdir()) == ["books.csv", "pg2.txt"]
    mirror.answers.clear()
    assert fetch.fetch_texts(folder, pause=0).status.tolist() == ["fetched", "present"]


def test_a_busy_mirror_is_retried_and_then_given_up(tmp_path, mirror):
    mirror.answers = {number: [(503, b"", 0)] for number in range(2, 7)} | {
        1: [(503, b"", 0), (200, BOOK, 0)]
    }
    report = fetch.fetch_texts(shelf(tmp_path, *[""] * 6), pause=0)
    assert report.status.tolist() == ["fetched"] + ["failed"] * 5
    assert len(mirror.asked) == 2 + 3 * 4


def test_a_silent_mirror_times_out(tmp_path, mirror, monkeypatch):
    monkeypatch.setattr(fetch, "_SILENCE_SECONDS", 0.02)
    mirror.answers[1] = [(None, b"", 0)]
    assert "no whole answer" in fetch.fetch_texts(shelf(tmp_path, ""), pause=0).detail[0]


def test_a_file_name_cannot_lead_out_of_the_folder(tmp_path, mirror):
    report = fetch.fetch_texts(shelf(tmp_path, "../out.txt", tmp_path / "far.txt"), pause=0)
    assert report.status.tolist() == ["failed"] * 2 and not mirror.asked


def test_a_mirror_must_be_a_web_address(tmp_path):
    with pytest.raises(Refusal, match="not a web address"):
        fetch.fetch_texts(shelf(tmp_path, ""), mirror="my-mirror")
