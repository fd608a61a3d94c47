"""The command `portrayal`. Tables go to standard output as CSV, and everything else to standard error."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import helpers
from helpers.messages import Refusal, log, unknown


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See: {self.prog} --help\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("portrayal", description="How literature portrays gender, race and class.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Any, summary: str, takes: str = "corpus", encodes: bool = False) -> Any:
        sub = commands.add_parser(action.__name__.strip("_"), help=summary, description=summary)
        sub.set_defaults(action=action)
        if takes:
            about = "american, paper, sample, or the path of a folder or table" if takes == "corpus" else None
            sub.add_argument(takes, metavar=takes.upper(), help=about)
        if action not in (_text, _cast, _fetch):
            sub.add_argument(
                "--column", action="append", default=[], metavar="OURS=YOURS", help="for a table of passages"
            )
        if encodes:
            sub.add_argument(
                "--model", default="", help="a Hugging Face encoder (NAME or NAME@REVISION) or a folder"
            )
            sub.add_argument(
                "--scheduler", default="", metavar="ADDRESS", help="a Dask scheduler, to use a cluster"
            )
        if encodes and action is not _run:
            sub.add_argument("--precision", default="auto", help="auto, int8, bf16 or fp32")
        return sub

    run = command(_run, "execute the notebooks, and write their figures and tables", "", encodes=True)
    run.add_argument("corpora", nargs="*", metavar="CORPUS", help="by default, paper and american")
    run.add_argument("--out", default=".", metavar="DIR", help="where figures/ and runs/ go")
    run.add_argument("--only", metavar="04,05", help="the numbers of the notebooks to run")
    run.add_argument(
        "-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="a notebook parameter"
    )
    command(_text, "print the body of a book as it is analysed", "file")
    cast = command(_cast, "write or extend books.csv and cast.csv for a folder of books", "folder")
    cast.add_argument(
        "--min-mentions", type=int, default=5, metavar="N", help="leave out rarer names (default 5)"
    )
    command(_passages, "list every passage")
    score = command(_score, "score every character on every trait", encodes=True)
    compare = command(_compare, "compare two groups on every trait", encodes=True)
    compare.add_argument("--by", required=True, help="gender, race, class, or a column of your own")
    compare.add_argument("--group", required=True, help="a label, or several joined by |")
    compare.add_argument("--against", default="", help="by default, all other known characters")
    for sub in (score, compare):
        sub.add_argument(
            "--instrument", choices=["learned", "lists"], help="by default, learned where a trait is rated"
        )
    command(_fetch, "get texts by gutenberg_id").add_argument(
        "--mirror", metavar="URL", help="a Gutenberg mirror"
    )
    command(
        _features, "store the features in the corpus's folder, to be used without its texts", encodes=True
    )
    return parser


def _columns(given: argparse.Namespace) -> dict[str, str]:
    if wrong := [pair for pair in given.column if "=" not in pair]:
        raise Refusal(
            f"--column {wrong[0]} names one column. Give ours and yours, as in --column text=Excerpt"
        )
    return dict(pair.split("=", 1) for pair in given.column)


def _corpus(given: argparse.Namespace) -> Any:
    return helpers.load_corpus(given.corpus, _columns(given))


def _settings(given: argparse.Namespace) -> Any:
    return helpers.Settings(given.model, precision=given.precision)


def _print(table: Any) -> None:
    from helpers.sheets import to_csv

    sys.stdout.write(to_csv(table))


def _run(given: argparse.Namespace) -> None:
    from helpers.run import run

    options = {"model": given.model, "scheduler": given.scheduler, "columns": _columns(given)}
    parameters = {name: value for name, value in options.items() if value} | dict(given.p)
    for files in run(given.corpora or ("paper", "american"), given.out, given.only, parameters).values():
        if files:
            log.info("Wrote %d files in %s", len(files), files[0].parent)


def _text(given: argparse.Namespace) -> None:
    sys.stdout.write(helpers.read_book(given.file).body + "\n")


def _cast(given: argparse.Namespace) -> None:
    _print(helpers.write_cast(given.folder, given.min_mentions))


def _passages(given: argparse.Namespace) -> None:
    from helpers.passages import COLUMNS, passage_table, sources
    from helpers.sheets import to_csv

    for number, source in enumerate(sources(_corpus(given))):  # a book at a time, to spare memory
        lines = to_csv(passage_table(source)[COLUMNS])
        sys.stdout.write(lines.partition("\n")[2] if number else lines)


def _checked_sides(given: argparse.Namespace) -> Any:
    """The corpus, once the grouping and labels are known to be in it: a slip is refused before any encoding."""
    from helpers.comparisons import plain
    from helpers.corpus import USUAL_LABELS
    from helpers.sheets import header_name

    corpus, given.by = _corpus(given), header_name(given.by)
    table = corpus.cast.merge(corpus.books, on="book")
    if given.by not in (groupings := [*corpus.groupings, "author", "book"]):
        raise unknown("grouping", given.by, groupings)
    labels = sorted(set(table[given.by]))
    for label in filter(str.strip, f"{given.group}|{given.against}".split("|")):
        if plain(label) not in map(plain, [*labels, *USUAL_LABELS]):
            raise unknown(given.by, label, labels)
    return corpus


def _study(given: argparse.Namespace, corpus: Any) -> Any:
    from helpers.study import Study, provenance
    from helpers.validity import RATINGS_NOTE

    study = Study(corpus, _settings(given), scheduler=given.scheduler)
    used = study.scores(given.instrument or "default").attrs["instruments"]
    listed = [trait for trait in used if used[trait] == "lists"]
    kind = "Scored by word lists." if listed == list(used) else "Learned scores."
    exceptions = f" By word lists: {', '.join(listed)}." if 0 < len(listed) < len(used) else ""
    log.info("%s %s%s %s", provenance(study.settings), kind, exceptions, RATINGS_NOTE)
    return study


def _score(given: argparse.Namespace) -> None:
    from helpers.validity import notes_on_own_traits

    study = _study(given, _corpus(given))
    for note in notes_on_own_traits(study, given.instrument or "default"):
        log.info(note)
    scores = study.scores(given.instrument or "default")
    _print(scores.drop(columns=[name for name in study.corpus.groupings if name in study.corpus.books]))


def _compare(given: argparse.Namespace) -> None:
    from helpers.findings import compare_all

    table = compare_all(
        _study(given, _checked_sides(given)),
        given.by,
        given.group,
        given.against,
        given.instrument or "default",
    )
    first = [
        "trait",
        "effect",
        "low",
        "high",
        "p",
        "authors",
        "characters",
        "p_corrected",
        "reading",
        "instrument",
    ]
    rest = [name for name in table if name not in [*first, "by", "group", "against", "row", "status"]]
    _print(table[first + rest])


def _fetch(given: argparse.Namespace) -> None:
    table = helpers.fetch_texts(given.corpus, given.mirror)
    _print(table)
    if failed := int((table["status"] == "failed").sum()):
        raise Refusal(
            f"{failed} of {len(table)} books could not be fetched. Run this again, or try another --mirror."
        )


def _features(given: argparse.Namespace) -> None:
    from helpers.rebuild import rebuild

    rebuild(_corpus(given), _settings(given), given.scheduler)


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        given.action(given)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Refusal, OSError) as error:
        log.error("%s", error)
        return 1
    except KeyboardInterrupt:
        log.error("Stopped. The next run goes on from here.")
        return 130
    return 0
