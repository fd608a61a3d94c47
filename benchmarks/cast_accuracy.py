"""How good cast proposals are. docs/cast.md defines each measure.

PORTRAYAL_TEXTS=FOLDER python benchmarks/cast_accuracy.py
"""

import hashlib
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd

from helpers.evidence import WEAKER, cue_words
from helpers.names import spelling
from helpers.paths import DATA, texts_folder
from helpers.people import propose_cast
from helpers.sentences import paragraphs
from helpers.stories import story_spans
from helpers.text import read_book

SHARED = Path(__file__).resolve().parents[2] / "shared"
MOST = 0.9
ALIKE = {"Mixed": "Black", "Enslaved": "Servant"}  # the books use one vocabulary for each pair
JOHNSON = "the-autobiography-of-an-ex-colored-man"
FORMATS = {
    "pg2701.epub": "moby-dick",
    f"james-weldon-johnson_{JOHNSON}.epub": JOHNSON,
    "62940-h.htm": "mrs-spring-fragrance",
    "19810-tei.tei": "my-antonia",
    "adventuresofhuck00twaiuoft_djvu.txt": "adventures-of-huckleberry-finn",
}


def table(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "american" / name, dtype=str, keep_default_na=False, encoding="utf-8")


def part(author: str) -> str:
    """The rules were written against the development part alone. Never read the other's errors."""
    return "held out" if hashlib.sha256(author.encode()).digest()[0] % 4 == 3 else "development"


def mentions(body: str, cast: pd.DataFrame, confined: bool = False) -> list[tuple[int, int, list[str], bool]]:
    """Each match of an alias: start, end, whom it may mean, and whether it is sure."""
    text = body.replace("’", "'")
    sure, shared = defaultdict(list), defaultdict(list)
    for row in cast.itertuples():
        for owners, aliases in ((sure, row.aliases), (shared, row.shared_aliases)):
            for alias in filter(None, aliases.split("|")):
                owners[alias].append(row)
    longest_first = sorted({*sure, *shared}, key=len, reverse=True)
    pattern = "|".join(r"\s+".join(map(re.escape, alias.split())) for alias in longest_first) or "(?!)"
    found, stories = [], {}
    if confined and any(cast.story):
        spans = story_spans(body, paragraphs(body), set(cast.story) - {""}) | {"": (0, len(body))}
        stories = {story: range(*spans.get(story, (0, 0))) for story in cast.story}
    for match in re.finditer(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", text):
        alias = " ".join(match[0].split())
        rows = sure.get(alias) or shared[alias]
        if stories:  # As in passages: a row holds only in its story, and there before the book's own rows.
            here = [row for row in sure[alias] + shared[alias] if match.start() in stories[row.story]]
            here = [row for row in here if row.story] or here
            rows = [row for row in here if row in sure[alias]] or here
        elif sure[alias] and len(rows) > 1:  # One name in two stories: the latest heading decides.
            rows = [max(rows, key=lambda row: text.rfind(row.story, 0, match.start()))]
        if rows:
            found.append((*match.span(), [row.character for row in rows], rows[0] in sure[alias]))
    return found


def letters(heading: str) -> str:
    return re.sub(r"\W", "", heading).lower()


def judge(body: str, truth: pd.DataFrame, proposed: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A verdict on each reference character, and on each proposal."""
    true, ours = mentions(body, truth), mentions(body, proposed, confined=True)
    ours_at = {at: who[0] for start, end, who, sure in ours if sure for at in range(start, end)}
    rows_of, characters_of = defaultdict(Counter), defaultdict(Counter)
    for start, end, who, sure in true:
        if sure:
            row = ours_at.get(end - 1) or ours_at.get(start)
            rows_of[who[0]][row] += 1
            characters_of[row][who[0]] += 1
    gender = dict(zip(proposed.character, proposed.gender, strict=True))
    verdicts = []
    for person in truth.itertuples():
        rows = rows_of[person.character]
        if not rows:
            continue
        row = max(rows, key=lambda row: (row is not None, rows[row]))
        if row is None:
            verdict = "missed"
        elif rows[row] < MOST * characters_of[row].total():
            verdict = "merged"
        elif rows[row] >= MOST * rows.total():
            verdict = "whole"
        else:
            verdict = "split" if rows[row] < MOST * (rows.total() - rows[None]) else "incomplete"
        verdicts.append((person.character, verdict, row, gender.get(row) == person.gender))
    named = {at for start, end, _, _ in true for at in range(start, end)}
    hits = defaultdict(list)
    for start, end, who, _ in ours:
        for character in who:
            hits[character].append(not named.isdisjoint(range(start, end)))
    # An unnamed narrator is real if the reference has one, in that story if the row names one.
    told = {letters(story) for story in truth.story[truth.narrator == "1"]}
    real = [
        2 * sum(found) > len(found)
        if (found := hits[row.character])
        else bool(row.narrator and told) and letters(row.story) in {"", *told}
        for row in proposed.itertuples()
    ]
    return pd.DataFrame(verdicts, columns=["character", "verdict", "row", "gender"]), proposed.assign(
        real=real
    )


def evidence_counts(truth: pd.DataFrame, verdicts: pd.DataFrame, proposed: pd.DataFrame) -> Counter:
    """A snippet agrees if it has a word for the character's label and none for another label."""
    rows = verdicts.merge(truth, on="character").merge(
        proposed[["character", "race_evidence", "class_evidence"]], left_on="row", right_on="character"
    )
    counts = Counter()
    for kind, usual in (("race", {"White"}), ("class", {"Upper", "Middle", "Working"})):
        for label, snippet in zip(rows[kind], rows[f"{kind}_evidence"], strict=True):
            if label == "Unknown":
                continue
            suggested = {ALIKE.get(means, means) for _, means in cue_words(snippet, kind)}
            strength = "none" if not snippet else "nearby" if snippet.startswith(WEAKER) else "direct"
            if label in usual:
                counts.update({(kind, "others"): 1, (kind, "misled"): bool(suggested - usual)})
            else:
                counts.update(
                    {(kind, strength): 1, (kind, strength, "agrees"): suggested == {ALIKE.get(label, label)}}
                )
    return counts


def evidence_summary(n: Counter) -> dict[str, str]:
    lines = {}
    for kind, group in (("race", "non-White"), ("class", "Enslaved or Servant")):
        total = sum(n[kind, strength] for strength in ("direct", "nearby", "none"))
        for strength in ("direct", "nearby"):
            lines[f"{group}: {strength} snippets, agreeing"] = (
                f"{n[kind, strength]}, {n[kind, strength, 'agrees']} (of {total})"
            )
        lines[f"{group}: others given such a word"] = f"{n[kind, 'misled']} of {n[kind, 'others']}"
    return lines


def against_the_shipped_cast() -> pd.DataFrame:
    cast, rated, counts = table("cast.csv"), table("ratings.csv"), defaultdict(Counter)
    for book in table("books.csv").itertuples():
        body, truth = read_book(texts_folder() / book.file).body, cast[cast.book == book.book]
        started = time.process_time()
        proposed = propose_cast(body)
        seconds = time.process_time() - started
        everyone, proposed = judge(body, truth, proposed)
        verdicts = everyone[everyone.character.isin(rated.character[rated.book == book.book])]
        narrators = truth.character[(truth.narrator == "1") & (truth.story == "")]
        noticed = proposed[(proposed.narrator == 1) & (proposed.story == "")]
        named = everyone.row[everyone.character.isin(narrators)].isin(noticed.character).any()
        counts[part(book.author)].update(verdicts.verdict)
        counts[part(book.author)].update(evidence_counts(truth, everyone, proposed))
        counts[part(book.author)].update(
            books=1, seconds=seconds, words=len(body.split()), rated=len(verdicts),
            gender=verdicts.gender.sum(),
            unjudged=(rated.book == book.book).sum() - len(verdicts), characters=len(everyone),
            found=everyone.row.notna().sum(), proposals=len(proposed), real=proposed.real.sum(),
            told=len(narrators) > 0, noticed=len(narrators) > 0 and len(noticed), named=int(named),
            invented=len(noticed) and "1" not in set(truth.narrator),
            race=(proposed.race_evidence != "").sum(), rank=(proposed.class_evidence != "").sum(),
        )  # fmt: skip
    return pd.DataFrame({name: summary(counts[name]) for name in sorted(counts)})


def summary(n: Counter) -> dict[str, str]:
    verdicts = ("whole", "incomplete", "split", "merged", "missed")
    narrators = ("told", "noticed", "named", "invented")
    return {
        "books, rated characters (and unjudged)": f"{n['books']}, {n['rated']} ({n['unjudged']})",
        "found, neither split nor merged": f"{(n['whole'] + n['incomplete']) / n['rated']:.1%}",
        **{verdict: f"{n[verdict] / n['rated']:.1%}" for verdict in verdicts},
        "gender right, of those found": f"{n['gender'] / (n['rated'] - n['missed']):.1%}",
        "gender right, of all rated": f"{n['gender'] / n['rated']:.1%}",
        "proposals that are characters": f"{n['real'] / n['proposals']:.1%} of {n['proposals']}",
        "all characters found": f"{n['found'] / n['characters']:.1%} of {n['characters']}",
        "narrators: books, noticed, named, invented": str([n[key] for key in narrators]),
        "rows with race evidence": f"{n['race'] / n['proposals']:.0%}",
        "rows with class evidence": f"{n['rank'] / n['proposals']:.0%}",
        **evidence_summary(n),
        "CPU seconds per 100,000 words": f"{1e5 * n['seconds'] / n['words']:.2f}",
    }


def untokenised(text: str) -> str:
    return re.sub(r" (?=[,.;:!?)”]|['’](?:s|ll|d|ve|re|m)\b|n['’]t\b)|(?<=[(“]) ", "", text)


def litbank_recall() -> str:
    """The share of LitBank's proper-name mentions of people that hold a proposed alias."""
    hits = []
    for path in sorted((SHARED / "reference" / "litbank").glob("*.txt")):
        cast = propose_cast(untokenised(path.read_text(encoding="utf-8")), min_mentions=1)
        lines = path.with_suffix(".ann").read_text(encoding="utf-8").splitlines()
        names = [line.split("\t")[6] for line in lines if line.endswith("\tPER\tPROP")]
        hits += [bool(mentions(untokenised(name), cast)) for name in names]
    return f"{sum(hits) / len(hits):.1%} of {len(hits)}"


def agreement(one: Path, other: Path) -> str:
    """The share of rows, and of mentions, whose commonest alias (accents aside) both casts have."""
    casts = [propose_cast(read_book(path).body) for path in (one, other)]
    aliases = [set(map(spelling, "|".join(cast.aliases).split("|"))) for cast in casts]
    rows = pd.concat(
        cast.assign(both=cast.aliases.str.split("|").str[0].map(spelling).isin(known))
        for cast, known in zip(casts, reversed(aliases), strict=True)
    )
    weighted = rows.mentions[rows.both].sum() / rows.mentions.sum()
    return f"{rows.both.mean():.0%} of rows, {weighted:.1%} of mentions"


if __name__ == "__main__":
    if not (texts_folder() / "pg203.txt").exists():
        raise SystemExit("This needs the 64 books: run `portrayal fetch american`, or set PORTRAYAL_TEXTS.")
    print(against_the_shipped_cast().to_string())
    if not (SHARED / "formats").is_dir():
        print("Skipped LitBank and the other formats: they need ../shared, which the project does not ship.")
    else:
        print("LitBank name recall:", litbank_recall())
        files = table("books.csv").set_index("book").file
        for name, book in FORMATS.items():
            print(
                f"{book} as {Path(name).suffix}:",
                agreement(SHARED / "formats" / name, texts_folder() / files[book]),
            )
