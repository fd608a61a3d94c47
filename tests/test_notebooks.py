"""Every notebook is executed, worked answers included, on the shipped corpora and on awkward small ones."""

import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import helpers
from helpers.paths import DATA, NOTEBOOKS
from helpers.run import run

ROOT = NOTEBOOKS.parent
COMMITTED = sorted(NOTEBOOKS.glob("*.ipynb"))
ITEMS = [f"figure_{n}_*.png" for n in range(1, 9)] + [f"table_{n}_*.csv" for n in range(1, 5)]


def outputs(path):
    return [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]


def shown_text(path):
    bundles = [output.get("data", {"text/plain": output.get("text", "")}) for output in outputs(path)]
    return "\n".join(str(bundle.get("text/plain", "")) for bundle in bundles)


def assert_complete_and_clean(out, corpus):
    for item in ITEMS:
        assert len(list((out / "figures" / corpus).glob(item))) == 1, item
    assert_clean(out, corpus)


def assert_clean(out, corpus):
    for path in (out / "runs" / corpus).glob("*.ipynb"):
        assert not re.findall(r".*(?:Warning:|\bnan\b).*", shown_text(path)), path.name


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PORTRAYAL_TEXTS", str(out / "no-texts"))
        run(out=out)
    return out


@pytest.mark.parametrize("corpus", ["paper", "american"])
def test_a_run_without_texts_writes_every_figure_and_table(default_run, corpus):
    assert_complete_and_clean(default_run, corpus)
    for figure in (default_run / "figures" / corpus).glob("*.png"):
        assert all(figure.with_suffix(kind).exists() for kind in (".pdf", ".csv"))
        words = figure.with_suffix(".txt").read_text(encoding="utf-8")
        assert "Alt text:" in words and "seed 0" in words
        assert ("reconstruction built" in words) == (corpus == "paper")


def test_the_committed_table_4_is_the_one_a_run_gives(default_run):
    fresh, committed = (
        pd.read_csv(root / "figures/american/table_4_ceat.csv") for root in (default_run, ROOT)
    )
    pd.testing.assert_frame_equal(
        fresh[["row", "effect", "reading"]], committed[["row", "effect", "reading"]], atol=2e-3
    )


def test_a_second_run_changes_no_table(default_run, tmp_path):
    for files in run(out=tmp_path, only="02,05,06").values():
        for file in (file for file in files if file.suffix in (".csv", ".tex")):
            assert file.read_bytes() == (default_run / file.relative_to(tmp_path)).read_bytes(), file.name


def test_close_reading_opens_the_books_when_they_are_here(texts, tmp_path):
    run(["american"], tmp_path, "08")
    shown = shown_text(next(tmp_path.rglob("08*.ipynb")))
    assert "hold 100% of the sentences" in shown and "come from the corpus 'american'" in shown


def one_book(books, cast):
    return books[:1].assign(year=""), cast[cast.book == books.book[0]].assign(race="", **{"class": ""})


def one_author_and_odd_labels(books, cast):
    odd = {"Working": "=SUM(A1)", "Upper": r"$\x$ <script>"}
    cast = cast.assign(race="Unknown", religion=["Quaker", "Baptist"] * 18).replace(odd)
    return books.assign(author="One voice"), cast


@pytest.mark.parametrize("shape", [one_book, one_author_and_odd_labels])
def test_every_notebook_finishes_on_a_small_corpus(sample_copy, tmp_path, shape):
    tables = shape(*(pd.read_csv(sample_copy / name, dtype=str) for name in ("books.csv", "cast.csv")))
    for table, name in zip(tables, ("books.csv", "cast.csv"), strict=True):
        table.to_csv(sample_copy / name, index=False)
    run([sample_copy], tmp_path)
    assert_complete_and_clean(tmp_path, "mine")
    assert len(list((tmp_path / "runs/mine").glob("*.ipynb"))) == len(COMMITTED)
    readings = pd.read_csv(tmp_path / "figures/mine/table_4_ceat.csv").set_index("row").reading
    assert readings["Black: violent"] == "too few"
    assert (readings["Female: caring"] == "found") == (shape is one_author_and_odd_labels)


@pytest.mark.parametrize("people", [1, 2])
def test_a_cast_of_one_or_two_gives_no_bare_nan(sample_copy, tmp_path, people):
    pd.read_csv(sample_copy / "cast.csv").drop_duplicates("race")[:people].to_csv(
        sample_copy / "cast.csv", index=False
    )
    run([sample_copy], tmp_path, "03,06")
    assert_clean(tmp_path, "mine")


def test_the_first_notebook_needs_no_model(tmp_path, monkeypatch, without_texts):
    for name, value in {
        "HF_HOME": tmp_path / "hub",
        "HF_HUB_OFFLINE": 1,
        "PORTRAYAL_CACHE": tmp_path / "cache",
    }.items():
        monkeypatch.setenv(name, str(value))
    run(["american"], tmp_path, "00")
    assert "Women score higher on" in shown_text(next(tmp_path.rglob("00*.ipynb")))


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: path.stem)
def test_a_committed_notebook_has_its_outputs_and_no_path_of_a_machine(path):
    cells = nbformat.read(path, 4).cells
    assert all(cell.execution_count for cell in cells if cell.cell_type == "code")
    assert {output.output_type for output in outputs(path)} <= {"display_data", "execute_result"}
    assert not re.search(rf"/tmp/|/home/|/root/|{re.escape(str(ROOT))}", shown_text(path))
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert all(
        part in prose for part in ("**Aims.**", "## Exercises", "*Interpretation.*", "### Worked answers")
    )


def test_no_sentence_of_a_book_is_committed(texts):
    def runs_of_words(text):
        words = re.findall("[a-z]+", text.lower())
        return zip(*(words[at:] for at in range(10)), strict=False)

    files = [
        *ROOT.glob("figures/*/*.csv"),
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("tests/*.py"),
        *DATA.glob("*.txt"),
    ]
    ours = {run for path in files for run in runs_of_words(Path(path).read_text(encoding="utf-8"))}
    ours |= {run for path in COMMITTED for run in runs_of_words(shown_text(path))}
    for file in helpers.load_corpus("american").books.file:
        assert not ours.intersection(runs_of_words(helpers.read_book(texts / file).body)), file


def test_a_run_goes_on_past_an_unreadable_book_and_ends_by_naming_it(sample_copy, tmp_path, caplog):
    (sample_copy / "the-firebreak.txt").write_bytes(b"")
    assert run([sample_copy], tmp_path, "01")["mine"]
    assert caplog.messages[-1].endswith("the-firebreak")
