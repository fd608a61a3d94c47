import itertools
import json
import shutil
import socket
import sys
from contextlib import nullcontext
from pathlib import Path

import nbformat
import pytest
from jupyter_client.connect import LocalPortCache
from nbformat.v4 import new_code_cell, new_notebook

from helpers import run as runner
from helpers.messages import Refusal
from helpers.paths import DATA
from helpers.run import run

SAVE = "import json, pathlib, sys\npathlib.Path(figures, {!r}).write_text(json.dumps({}))"


def write(path, code, declared="", **metadata):
    values = new_code_cell(
        f'corpus = "american"\nfigures = ""\nseed = 0\n{declared}', metadata={"tags": ["parameters"]}
    )
    metadata["kernelspec"] = {"name": "python3", "display_name": "Python", "language": "python"}
    nbformat.write(new_notebook(cells=[values, new_code_cell(code)], metadata=metadata), path)


def saved(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


@pytest.fixture
def notebooks(tmp_path, monkeypatch):
    folder, home = tmp_path / "shipped", tmp_path / "my {own} földer"
    folder.mkdir()
    home.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setattr(runner, "NOTEBOOKS", folder)
    monkeypatch.setattr(runner, "prepare", lambda corpus, parameters: [])
    write(
        folder / "00_first.ipynb",
        SAVE.format("a", "[corpus, seed, full, columns]"),
        "full = True\ncolumns = {}",
    )
    second = SAVE.format(
        "b", "[sys.executable, 'full' in dir(), bool(get_ipython().kernel.parent.curve_secretkey)]"
    )
    write(folder / "01_second.ipynb", second, portrayal={"needs": "books"})
    return folder


def test_each_corpus_gets_the_notebooks_and_parameters_that_suit_it(notebooks, tmp_path, monkeypatch, capfd):
    decoy = tmp_path / "jupyter" / "kernels" / "python3"
    decoy.mkdir(parents=True)
    (decoy / "kernel.json").write_text('{"argv": ["no-such-python"], "display_name": ""}', encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    Path("ipykernel.py").write_text("raise SystemExit", encoding="utf-8")
    prepared = []
    monkeypatch.setattr(
        runner, "prepare", lambda corpus, values: prepared.append((corpus.name, values["seed"])) or []
    )
    mine = shutil.copytree(DATA / "sample", Path("sample")).resolve()
    before = {path: path.read_bytes() for path in notebooks.iterdir()}

    published = run(["paper", "./sample", mine], "out", parameters={"seed": "3", "full": "no"})

    assert {name: [path.name for path in paths] for name, paths in published.items()} == {
        "paper": ["a"],
        "sample-own": ["a", "b"],
    }
    assert saved("out/figures/paper/a") == ["paper", 3, False, {}]
    assert saved("out/figures/sample-own/a")[0] == str(mine)
    assert saved("out/figures/sample-own/b") == [sys.executable, False, True]
    assert prepared == [("paper", 3), ("sample-own", 3)]
    assert [path.name for path in Path("out/runs/paper").glob("[!.]*")] == ["00_first.ipynb"]
    assert before == {path: path.read_bytes() for path in notebooks.iterdir()}
    assert not Path("out/notebooks").exists()
    progress = capfd.readouterr().err.splitlines()
    assert len(progress) == 4
    assert "01_second.ipynb skipped" in progress[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"parameters": {"sede": "3"}}, "Did you mean 'seed'"),
        ({"parameters": {"seed": "3.5"}}, "'seed' must be a whole number"),
        ({"parameters": {"full": "perhaps"}}, "true or false"),
        ({"parameters": {"columns": "text"}}, "dictionary"),
        ({"parameters": {"corpus": "paper"}}, "set by the run"),
        ({"only": "00,42"}, "Unknown notebook '42'"),
        ({"corpora": ["sample", "papre"]}, "Did you mean 'paper'"),
        ({"corpora": ["a/novels", "b/Novels"]}, "both write figures/Novels"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(notebooks, arguments, message):
    for folder in ("a/novels", "b/Novels"):
        shutil.copytree(DATA / "sample", folder)
    with pytest.raises(Refusal, match=message):
        run(**{"corpora": ["sample"], "out": "out"} | arguments)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("typed", "default", "value"),
    [
        *((word, True, False) for word in ("false", "False", "no", "0", False)),
        ("yes", False, True),
        ("2", 0.5, 2.0),
        ("007", "", "007"),
        ({"text": "Excerpt"}, {}, {"text": "Excerpt"}),
        ('{"text": "Excerpt"}', {}, {"text": "Excerpt"}),
    ],
)
def test_a_value_takes_the_type_of_the_default(typed, default, value):
    converted = runner._convert("name", typed, default)
    assert (converted, type(converted)) == (value, type(value))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise KeyError('lost')", "KeyError: 'lost'"),
        ("import ipywidgets\nwith ipywidgets.Output():\n    1 / 0", "ZeroDivisionError: division by zero"),
        ("import os\nos._exit(1)", "Kernel died"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_all_figures_as_they_were(notebooks, code, message):
    write(notebooks / "01_second.ipynb", code, portrayal={"needs": "books"})
    earlier = Path("figures/paper/a")
    earlier.parent.mkdir(parents=True)
    earlier.write_bytes(b"earlier")
    with pytest.raises(Refusal, match=f"01_second.ipynb failed on sample: {message}") as refusal:
        run(["paper", "sample"])
    _, where = str(refusal.value).splitlines()
    assert Path(where.split(" copy is ")[1]).is_file()
    assert [path.read_bytes() for path in Path("figures").glob("*/*")] == [b"earlier"]
    assert not list(Path("runs").glob("*/*.part"))


def test_a_widgets_output_is_kept_but_never_echoed_since_an_echo_can_hide_the_cells_reply(notebooks):
    path = notebooks / "00_first.ipynb"
    write(path, "import ipywidgets\nwith (box := ipywidgets.Output()):\n    print(6 * 7)")
    notebook = nbformat.read(path, 4)
    notebook.cells.append(new_code_cell(SAVE.format("a", "box.outputs")))
    nbformat.write(notebook, path)
    run(["sample"], only="00")
    assert saved("figures/sample/a") == []
    assert '"42\\n"' in json.dumps(saved("runs/sample/00_first.ipynb")["metadata"]["widgets"])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no socket files")
def test_a_kernel_needs_no_port(notebooks):
    write(notebooks / "00_first.ipynb", SAVE.format("a", "get_ipython().kernel.parent.transport"))
    run(["sample"], only="00")
    assert saved("figures/sample/a") == "ipc"


@pytest.mark.parametrize("times", [1, 99])
def test_a_kernel_whose_port_was_taken_is_started_again_but_not_for_ever(notebooks, monkeypatch, times):
    (deep := Path("d" * 100).resolve()).mkdir()  # too deep for socket files
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    find, starts = LocalPortCache.find_available_port, itertools.count()
    with socket.create_server(("127.0.0.1", 0)) as taken:

        def port(cache, ip):
            start, channel = divmod(next(starts), 5)
            found = find(cache, ip) if channel or start >= times else taken.getsockname()[1]
            cache.currently_used_ports.add(found)
            return found

        monkeypatch.setattr(LocalPortCache, "find_available_port", port)
        with nullcontext() if times == 1 else pytest.raises(Refusal, match="Kernel died"):
            assert run(["sample"], only="00")["sample"]
    assert next(starts) == 5 * min(times + 1, 3)


def test_a_failure_stops_a_notebook_that_would_never_end(notebooks):
    write(notebooks / "00_first.ipynb", "raise ValueError")
    write(notebooks / "01_second.ipynb", "import threading\nthreading.Event().wait()")
    with pytest.raises(Refusal, match="00_first"):
        run(["sample"])


def test_the_users_edits_are_executed_and_never_overwritten(notebooks, monkeypatch, caplog):
    monkeypatch.setattr(runner, "INSTALLED", True)
    run(["sample"])
    Path("figures/sample/notes.txt").write_bytes(b"mine")
    write("notebooks/00_first.ipynb", SAVE.format("a", "'edited'"))
    edited = Path("notebooks/00_first.ipynb").read_bytes()
    Path("runs/sample/00_first.ipynb").write_bytes(b"annotated")
    write(notebooks / "01_second.ipynb", "'a newer release'")

    for _ in range(2):
        run(["sample"], only=[0])

    assert saved("figures/sample/a") == "edited"
    assert sorted(path.name for path in Path("figures/sample").iterdir()) == ["a", "b", "notes.txt"]
    assert Path("notebooks/00_first.ipynb").read_bytes() == edited
    assert b"a newer release" in Path("notebooks/01_second.ipynb").read_bytes()
    assert [path.read_bytes() for path in Path("runs/sample").glob("*-edited-*")] == [b"annotated"]
    assert "kept as 00_first-edited-1.ipynb" in caplog.text
