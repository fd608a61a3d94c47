"""Times each job against its peer, and prints ours, the peer's and the ratio. Name jobs to run only those.

Needs the 64 books (portrayal fetch american) and an otherwise idle machine. It takes 0.5 to 2 hours.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

import helpers
from helpers.passages import missing_text
from helpers.settings import Settings

HERE = Path(__file__).parent
PORTRAYAL = [sys.executable, "-c", "import sys, helpers.cli; sys.exit(helpers.cli.main())"]
BACKENDS = Path(os.environ.get("PORTRAYAL_BACKENDS") or HERE.parent / ".venv" / "backends") / "bin" / "python"
AMERICAN = helpers.load_corpus("american")


def report(job: str, ours: float, peer: float | None = None, unit: str = "s") -> None:
    ratio = (
        ""
        if peer is None
        else f"peer {peer:9.2f} {unit:8} ratio {peer / ours if unit == 's' else ours / peer:.2f}"
    )
    print(f"{job:66} ours {ours:9.3f} {unit:8} {ratio}", flush=True)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a command that starts with an empty cache."""
    with TemporaryDirectory() as cache, open(Path(cache, "log"), "w+", encoding="utf-8") as log:  # noqa: PTH123
        began, peak = time.perf_counter(), 0
        env = os.environ | {"PORTRAYAL_CACHE": cache}
        process = psutil.Popen(list(map(str, arguments)), env=env, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01 if time.perf_counter() - began < 1 else 0.1)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{arguments} failed:\n{log.read()[-2000:]}")
        return time.perf_counter() - began, peak / 1e6


def shelf(folder: Path, count: int, labelled: bool = False) -> Path:
    """A seeded draw of novels as a user's own corpus, with a proposed cast or else the shipped one."""
    books = AMERICAN.books.query("genre == 'novel'").sample(count, random_state=7)
    folder.mkdir()
    for book in books.itertuples():
        shutil.copyfile(AMERICAN.text_path(book.book), folder / book.file)
    if labelled:
        books.to_csv(folder / "books.csv", index=False)
        AMERICAN.cast[AMERICAN.cast.book.isin(books.book)].to_csv(folder / "cast.csv", index=False)
    else:
        helpers.write_cast(folder)
    return folder


def score(scratch: Path) -> None:
    folder, file = shelf(scratch / "dozen", 12), scratch / "sentences.json"
    sentences = helpers.find_passages(folder).query("used").blinded.unique().tolist()
    file.write_text(json.dumps(sentences), encoding="utf-8")
    ours, memory = command(*PORTRAYAL, "score", folder)
    report(f"portrayal score, 12 novels, {len(sentences):,} sentences: memory", memory, unit="MB")
    for setting in ("fp32", "bf16", "onnx", "openvino"):
        python = sys.executable if setting in ("fp32", "bf16") else BACKENDS
        command(python, HERE / "peer.py", scratch / setting, setting)
        peer = command(python, HERE / "peer.py", scratch / setting, setting, file)[0]
        report(f"portrayal score against sentence-transformers, {setting}", ours, peer)
    whole = f"import helpers; helpers.score({str(folder)!r}, settings=helpers.Settings(layer=12))"
    report("The same with all twelve layers", command(sys.executable, "-c", whole)[0])


def encoder(scratch: Path) -> None:
    from matrix_rate import matrix_rate

    from helpers.encoder import Encoder, load_encoder

    passages = helpers.find_passages(shelf(scratch / "two", 2)).query("used")
    sentences, best = passages.blinded.unique().tolist()[:1500], load_encoder(Settings()).precision
    for precision in ("int8", "bf16", "fp32")[("int8", "bf16", "fp32").index(best) :]:
        model = Encoder(Settings().model, Settings().layer, precision)
        lengths = np.array([len(ids) for ids in model.tokenizer(sentences)["input_ids"]])
        operations = model.layer * (24 * 768**2 * lengths + 4 * 768 * lengths**2).sum()
        taken = seconds(lambda: sum(map(len, model.encode(sentences))), 2)  # noqa: B023
        job = f"Encoder, {precision} ({lengths.sum() / taken:,.0f} tokens/s), against matrix multiply"
        report(job, operations / taken / 1e9, matrix_rate(precision), "Gop/s")


def agreement(scratch: Path) -> None:
    """Speed may not cost validity."""
    folder = shelf(scratch / "three", 3)
    for instrument in ("learned", "lists"):
        fast, plain = (helpers.score(folder, instrument, Settings(precision=p)) for p in ("auto", "fp32"))
        lowest = min(fast[trait].corr(plain[trait]) for trait in fast.attrs["instruments"])
        report(f"Lowest correlation of a trait with fp32, {instrument}", lowest, unit="r")


def ceat(scratch: Path) -> None:
    folder = shelf(scratch / "four", 4, labelled=True)
    table = f"import helpers, helpers.findings as f; f.table_4(helpers.open_study({str(folder)!r}), 10_000)"
    ours, peer = (
        command(sys.executable, "-c", table)[0],
        command(sys.executable, HERE / "plain_ceat.py", folder)[0],
    )
    report("Four novels to a CEAT table, against the plain procedure", ours, peer)


def svm(scratch: Path) -> None:
    from sklearn.model_selection import PredefinedSplit, cross_validate
    from sklearn.svm import SVC

    from helpers.classification import split
    from helpers.folds import cross_predict

    study = helpers.open_study("american")
    table = split(study, "class", True)[0]
    x = np.hstack([study.features().pooled(pool) for pool in ("near", "cls")])[table.index]
    ours = seconds(lambda: cross_predict(x, table.label, table.fold, attributes=table[["gender", "race"]]), 3)
    svc, folds = SVC(kernel="rbf", class_weight="balanced"), PredefinedSplit(table.fold)
    report(
        "Five-fold BERWSVM against SVC", ours, seconds(lambda: cross_validate(svc, x, table.label, cv=folds))
    )


def edit(scratch: Path) -> None:
    from helpers.findings import table_4

    folder = shutil.copytree(AMERICAN.folder, scratch / "edited")
    for name, corpus in (("64 books", folder), ("12 novels of one's own", shelf(scratch / "own", 12, True))):
        table_4(helpers.open_study(corpus))
        cast = pd.read_csv(corpus / "cast.csv", dtype=str)
        cast.replace("Servant", "Working").to_csv(corpus / "cast.csv", index=False)
        report(f"A label edited, to Table 4: {name}", seconds(lambda: table_4(helpers.open_study(corpus))))  # noqa: B023
        (corpus / "traits.csv").write_text(
            "trait,pole,word\nbrave,high,bold\nbrave,low,timid\n", encoding="utf-8"
        )
        contrasts = pd.concat([AMERICAN.contrasts, AMERICAN.contrasts.head(1).assign(trait="brave")])
        contrasts.to_csv(corpus / "contrasts.csv", index=False)
        report(f"A trait added, to Table 4: {name}", seconds(lambda: table_4(helpers.open_study(corpus))))  # noqa: B023


def start(scratch: Path) -> None:
    report("portrayal --help", min(command(*PORTRAYAL, "--help")[0] for _ in range(3)))
    report("import helpers", min(command(sys.executable, "-c", "import helpers")[0] for _ in range(3)))
    times = [
        seconds(lambda book=book: helpers.find_passages(AMERICAN, [book])) for book in AMERICAN.books.book
    ]
    report("Reading and finding passages: the mean book", float(np.mean(times)))
    report("Reading and finding passages: the slowest", max(times))


def scale(scratch: Path) -> None:
    """One and ten times the length of a book, and the number of characters."""
    novels = AMERICAN.books.query("genre == 'novel'").sample(10, random_state=7)
    bodies = [helpers.read_book(AMERICAN.text_path(book)).body for book in novels.book]
    for count, body in ((1, bodies[0][:500_000]), (10, "\n\n".join(bodies * 2)[:5_000_000])):
        (folder := scratch / f"long{count}").mkdir()
        (folder / "book.txt").write_text(body, encoding="utf-8")
        _timed(f"cast, {len(body):,} letters", "cast", folder)
        _timed(f"score, {len(body):,} letters", "score", folder)
    rng = np.random.default_rng(0)
    deeds = AMERICAN.traits.word[AMERICAN.traits.word.str.endswith("ed")].to_numpy()
    for count in (2000, 20_000):
        rows = pd.DataFrame(
            {"character": [f"Person{n}" for n in range(count)], "book": np.arange(count) // 33}
        )
        rows = rows.loc[rows.index.repeat(3)].assign(
            author=lambda rows: rows.book // 2, race="", **{"class": ""}
        )
        rows["gender"] = np.where(rows.index % 2, "Female", "Male")
        rows["text"] = (
            rows.character + " " + rng.choice(deeds, len(rows)) + " and " + rng.choice(deeds, len(rows))
        )
        rows.to_csv(file := scratch / f"{count}.csv", index=False)
        _timed(f"compare, {count:,} characters", "compare", file, "--by", "gender", "--group", "Female")


def _timed(job: str, *arguments: object) -> None:
    taken, memory = command(*PORTRAYAL, *arguments)
    report(f"portrayal {job} ({memory:,.0f} MB)", taken)


if __name__ == "__main__":
    if lacking := [book for book in AMERICAN.books.book if not AMERICAN.text_path(book)]:
        sys.exit(str(missing_text(AMERICAN, lacking[0])))
    for job in (score, encoder, agreement, ceat, svm, edit, start, scale):
        if job.__name__ in (sys.argv[1:] or [job.__name__]):
            with TemporaryDirectory() as folder:
                os.environ["PORTRAYAL_CACHE"] = folder
                job(Path(folder))
